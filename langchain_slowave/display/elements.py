"""The two ways in which anything gets into HTML or SVG."""

from html import escape

from .text import visible


def escaped(text: str) -> str:
    return escape(visible(text))


def element(tag: str, *children: str, **attributes: object) -> str:
    """Children are markup already, so text goes through `escaped` first."""
    pairs = (
        f' {name.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for name, value in attributes.items()
    )
    return f"<{tag}{''.join(pairs)}>{''.join(children)}</{tag}>"
