"""Makes stored text safe to show. Anyone who can talk to the agent may have written it."""

from datetime import datetime, time

from ..core.results import MemoryView
from ..text.escaping import CONTROLS
from ..text.shortening import opening_of


def visible(text: str) -> str:
    """Spell out every control character but line breaks and tabs."""
    return CONTROLS.sub(
        lambda match: match[0] if match[0] in "\n\t" else ascii(match[0])[1:-1],
        text.replace("\r\n", "\n"),
    )


def one_line(text: str, most_chars: int) -> str:
    return opening_of(" ".join(visible(text).split()), most_chars)


def said(memory: MemoryView) -> str:
    """A memory's text, led by who said it if it is a message."""
    speaker = memory.speaker or {"human": "User", "ai": "Assistant", None: None}[memory.role]
    return f"{speaker}: {memory.content}" if speaker else memory.content


def day(moment: datetime) -> str:
    return moment.date().isoformat()


def minute(moment: datetime) -> str:
    return day(moment) if moment.time() == time.min else f"{day(moment)} {moment:%H:%M %Z}"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
