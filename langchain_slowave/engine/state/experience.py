"""What a scope's work records add up to. It is worked out when it is first needed."""

from collections.abc import Callable

from ...core.records import Work
from ...work.tasks import TaskIndex
from ...work.workarounds import Workarounds

_MOST_TASKS = 2000
"""Only so many of the latest are read when a scope is loaded."""


class Experience:
    def __init__(self) -> None:
        self.records: dict[str | None, Work] = {}
        """By session."""
        self.latest: Work | None = None
        self.workarounds, self.tasks = Workarounds(), TaskIndex()
        self._waiting: list[Work] = []
        self._tries: dict[str, Work] = {}

    def add(self, work: Work) -> None:
        self.records[work.session_id] = work
        self._waiting.append(work)

    def catch_up(self, texts_of: Callable[[Work], tuple[str, str]]) -> None:
        """`texts_of` gives what was asked and what came of it."""
        waiting, self._waiting = sorted(self._waiting, key=lambda work: work.created_at), []
        for work in waiting[-_MOST_TASKS:]:
            self.workarounds.add(work)
            self.tasks.add(work, *texts_of(work))
            self.latest = self._tries[work.previous or work.id] = work

    def is_last_try(self, work: Work) -> bool:
        """Whether no later turn took up the same request."""
        return self._tries[work.previous or work.id] is work
