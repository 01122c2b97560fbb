"""What every row shares: real text, cues that never repeat, filled stores, and a stopwatch."""

import random
import re
import shutil
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import chromadb
from langchain_chroma import Chroma

from benchmarks.datasets import load_public_sets
from langchain_slowave import OnnxEmbeddings, Slowave

from .stopwatch import elapsed_ms

SCOPE = "bench:speed"
RUNS = 100


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    against: str = ""
    theirs: float | None = None
    most_ratio: float | None = None
    unit: str = "ms"

    def __str__(self) -> str:
        cells = [self.what, f"{_figure(self.ours)} {self.unit}", "", "", ""]
        if self.theirs is not None:
            ratio = self.ours / self.theirs
            cells[2:4] = f"{self.against}: {_figure(self.theirs)} {self.unit}", f"{ratio:.2f}"
            if self.most_ratio is not None:
                cells[4] = f"{self.most_ratio:.3g}" + " (missed)" * (ratio > self.most_ratio)
        return f"| {' | '.join(cells)} |"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


class Bench:
    def __init__(self, data: Path, work: Path, scratch: Path, mem0_python: Path | None) -> None:
        self.work, self.scratch, self.mem0_python = work, scratch, mem0_python
        self.embeddings = OnnxEmbeddings()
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

    def langchain_chroma(self, size: int) -> Chroma:
        def build(folder: Path) -> None:
            with local_client(folder) as client:
                add_in_bulk(self.vector_store(client), self.texts(size))

        return self.vector_store(local_client(self.copy_of(f"chroma-{size}", build)))

    def vector_store(self, client) -> Chroma:
        return Chroma(client=client, embedding_function=self.embeddings)

    def copy_of(self, name: str, build: Callable[[Path], None]) -> Path:
        if not (self.work / name).exists():
            build(unfinished := self.folder())
            shutil.move(unfinished, self.work / name)
        return shutil.copytree(self.work / name, self.folder())

    def times(self, *actions: Callable[[str], object], runs: int = RUNS) -> list[list[float]]:
        """Each action's times. They take turns, so that a noisy moment hits them all."""
        rounds = [[elapsed_ms(action, self.cue()) for action in actions] for _ in range(runs + 3)]
        return [list(column) for column in zip(*rounds[3:], strict=True)]

    def medians(self, *actions: Callable[[str], object], runs: int = RUNS) -> list[float]:
        return list(map(statistics.median, self.times(*actions, runs=runs)))


def local_client(folder: Path):
    return chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))


def add_in_bulk(store: Chroma, texts: list[str]) -> None:
    for start in range(0, len(texts), 5000):
        store.add_texts(texts[start : start + 5000])


def activator(memory: Slowave, scope: str = SCOPE) -> Callable[[str], object]:
    return lambda cue: memory.activate(cue, scope=scope)
