"""What every row shares: real text, cues that never repeat, filled stores, and a stopwatch."""

import random
import re
import shutil
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.datasets import load_public_sets
from benchmarks.people import SETS, load_people, turns_of
from langchain_slowave import Slowave

from .stopwatch import elapsed_ms

SCOPE = "bench:speed"
RUNS = 100


class Exchange(NamedTuple):
    thread: str
    said: str
    reply: str


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    against: str
    theirs: float
    unit: str = "ms"

    def __str__(self) -> str:
        ours, theirs = (f"{_figure(value)} {self.unit}" for value in (self.ours, self.theirs))
        return (
            f"| {self.what} | {ours} | {self.against}: {theirs} | {self.ours / self.theirs:.2f} |"
        )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


class Bench:
    def __init__(self, data: Path, work: Path, scratch: Path, mem0_python: Path | None) -> None:
        self.work, self.scratch, self.mem0_python = work, scratch, mem0_python
        self.people = load_people(data / SETS["LongMemEval"])
        items = (
            item for dataset in load_public_sets(data) for s in dataset.scopes for item in s.items
        )
        pieces = (re.split(r"(?<=[.?!])\s+|\n+", item.text) for item in items)
        sentences = sorted({s for piece in pieces for s in piece if 30 <= len(s) <= 400})
        random.Random(0).shuffle(sentences)
        # The cues are questions from inside the conversations, on which nothing was fitted.
        self._cues = iter([s for s in sentences if s.endswith("?") and len(s) <= 120])
        statements = [s for s in sentences if not s.endswith("?")]
        self._spare, self._statements = iter(statements[:15_000]), statements[15_000:]
        self._folders = 0

    def cue(self) -> str:
        return next(self._cues)

    def cues(self, count: int = RUNS) -> list[str]:
        return [self.cue() for _ in range(count)]

    def exchanges(self, people: slice) -> list[Exchange]:
        """What these LongMemEval people said, each with its reply and the name of its thread."""
        return [
            Exchange(f"{person} {number}", "\n".join(said), reply)
            for person in range(len(self.people))[people]
            for number, conversation in enumerate(self.people[person]["conversations"])
            for said, reply in turns_of(conversation)
            if reply
        ]

    def new_texts(self, count: int) -> list[str]:
        """Text that no store holds yet."""
        return [next(self._spare) for _ in range(count)]

    def texts(self, size: int) -> list[str]:
        """A store's text. The largest store holds each sentence on several dates."""
        return [self._statements[n % len(self._statements)] for n in range(size)]

    def folder(self) -> Path:
        self._folders += 1
        return self.scratch / str(self._folders)

    def fill(self, memory: Slowave, size: int, scope: str = SCOPE) -> None:
        start = datetime(2024, 1, 1, tzinfo=UTC)
        items = [
            {"content": text, "occurred_at": start + timedelta(minutes=n)}
            for n, text in enumerate(self.texts(size))
        ]
        memory.remember_many(items, scope=scope)

    def store(self, size: int) -> Path:
        """A fresh copy of a store with so many memories in one scope."""

        def build(folder: Path) -> None:
            with Slowave(folder) as memory:
                self.fill(memory, size)

        return self.copy_of(f"slowave-{size}", build)

    def copy_of(self, name: str, build: Callable[[Path], None]) -> Path:
        if not (self.work / name).exists():
            build(unfinished := self.folder())
            shutil.move(unfinished, self.work / name)
        return shutil.copytree(self.work / name, self.folder())

    def medians(self, *actions: Callable[[str], object], runs: int = RUNS) -> list[float]:
        """The actions take turns, so that a noisy moment hits them all."""
        rounds = [[elapsed_ms(action, self.cue()) for action in actions] for _ in range(runs + 3)]
        return list(map(statistics.median, zip(*rounds[3:], strict=True)))
