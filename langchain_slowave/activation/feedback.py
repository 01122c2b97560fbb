"""Feedback."""

from typing import Literal


class FeedbackTable:
    def __init__(self) -> None:
        self.votes: dict[str, int] = {}

    def add(self, memory_id: str, verdict: Literal["used", "irrelevant"], signature: bytes) -> None:
        self.votes[memory_id] = self.votes.get(memory_id, 0) + (1 if verdict == "used" else -1)
