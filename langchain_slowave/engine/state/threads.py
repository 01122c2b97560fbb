"""A recorded conversation and its one summary."""

from bisect import insort
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ...core.records import Memory
from ...text.shortening import opening_of

_QUOTE_CHARS = 160


@dataclass(slots=True)
class Thread:
    messages: list[Memory] = field(default_factory=list)
    """Oldest first, as they were recorded."""
    summary_id: str | None = None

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
        if not latest:
            return replace(summary, content="")
        text = " ".join(map(_quote, latest))
        opening = next(filter(is_quotable, self.messages))
        if opening is not latest[0]:
            text += f" Began with {_quote(opening)}"
        last = latest[-1]
        return replace(summary, content=text, occurred_at=last.when, session_id=last.session_id)


def _quote(message: Memory) -> str:
    speaker = "User" if message.role == "human" else "Assistant"
    return f"{speaker}: {opening_of(message.content, _QUOTE_CHARS)}"
