"""Shortens text for a summary or a listing."""

from textwrap import shorten


def opening_of(text: str, most_chars: int) -> str:
    """The text if it fits, else its start, cut at a word where it has words."""
    if len(text) <= most_chars:
        return text
    whole_words = shorten(text[: most_chars * 2], most_chars, placeholder="…")
    return whole_words if len(whole_words) > most_chars // 2 else f"{text[: most_chars - 1]}…"
