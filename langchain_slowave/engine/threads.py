"""A recorded conversation and its one summary."""

from bisect import insort
from dataclasses import dataclass, field
from textwrap import shorten

from ..core.records import Memory

_QUOTE_CHARS = 160


@dataclass(slots=True)
class Thread:
    messages: list[Memory] = field(default_factory=list)
    summary: Memory | None = None

    def add(self, message: Memory) -> None:
        if self.messages and message.created_at < self.messages[-1].created_at:
            insort(self.messages, message, key=lambda other: other.created_at)
        else:
            self.messages.append(message)

    def refresh_summary(self) -> None:
        """Quote the current messages, so that a corrected or forgotten one leaves the summary."""
        if self.summary is None:
            return
        latest: list[Memory] = []
        for message in reversed(self.messages):
            if not message.retired:
                latest.insert(0, message)
                if message.role == "human" or len(latest) == 2:
                    break
        text = " ".join(map(_quote, latest))
        opening = next((message for message in self.messages if not message.retired), None)
        if opening is not None and opening is not latest[0]:
            text += f" Began with {_quote(opening)}"
        self.summary.content = text
        if latest:
            self.summary.occurred_at = latest[-1].when
            self.summary.session_id = latest[-1].session_id


def opening_of(text: str, most_chars: int) -> str:
    """The text if it fits, else its start, cut at a word where it has words."""
    if len(text) <= most_chars:
        return text
    whole_words = shorten(text[: most_chars * 2], most_chars, placeholder="…")
    return whole_words if len(whole_words) > most_chars // 2 else f"{text[: most_chars - 1]}…"


def _quote(message: Memory) -> str:
    speaker = "User" if message.role == "human" else "Assistant"
    return f"{speaker}: {opening_of(message.content, _QUOTE_CHARS)}"
