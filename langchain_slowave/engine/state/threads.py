"""A recorded conversation and its one summary."""

from bisect import insort
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ...core.records import Memory
from ...text.shortening import opening_of

QUOTE_CHARS = 160


@dataclass(slots=True)
class Thread:
    messages: list[Memory] = field(default_factory=list)
    """Oldest first, as they were recorded."""
    summary_id: str | None = None
    quoted: list[tuple[str, Memory]] = field(default_factory=list)
    """The messages in its summary, each with the words that lead up to it."""

    def add(self, message: Memory) -> None:
        insort(self.messages, message, key=lambda other: other.created_at)

    def summarize(
        self, memories: Mapping[str, Memory], is_quotable: Callable[[Memory], bool]
    ) -> Memory | None:
        """Quote the current messages, so that a corrected or forgotten one leaves the summary."""
        if self.summary_id is None:
            return None
        summary = memories[self.summary_id]
        latest: list[Memory] = []
        for message in reversed(self.messages):
            if is_quotable(message):
                latest.insert(0, message)
                if message.role == "human" or len(latest) == 2:
                    break
        self.quoted = [(_speaker(message), message) for message in latest]
        if not latest:
            return replace(summary, content="")
        if (opening := next(filter(is_quotable, self.messages))) is not latest[0]:
            self.quoted.append((f"Began with {_speaker(opening)}", opening))
        quotes = (f"{lead}: {opening_of(one.content, QUOTE_CHARS)}" for lead, one in self.quoted)
        last, text = latest[-1], " ".join(quotes)
        return replace(summary, content=text, occurred_at=last.when, session_id=last.session_id)


def _speaker(message: Memory) -> str:
    return "User" if message.role == "human" else "Assistant"
