"""What runs before the model is called, at every size."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import psutil

from langchain_slowave import Slowave

from .bench import SCOPE, Bench, Row
from .chats import BareEncoder, NodeChat
from .peers import mem0_search
from .stopwatch import elapsed_ms


def recalling(bench: Bench) -> Iterator[Row]:
    with Slowave(bench.store(10_000)) as memory:
        ours, bare = bench.medians(
            lambda cue: memory.activate(cue, scope=SCOPE), BareEncoder().embed_query, runs=300
        )
    yield Row("`activate` among 10,000 memories", ours, "the bare encoder", bare)
    for size in (500, 10_000) if bench.mem0_python else ():
        with (
            Slowave(bench.store(size)) as memory,
            mem0_search(bench.mem0_python, bench.texts(size)) as time_search,
        ):
            chat = NodeChat(memory, SCOPE)
            rounds = [
                (elapsed_ms(chat.before_the_model, cue, cue), time_search(cue))
                for cue in bench.cues(200)
            ]
        ours, theirs = map(median, zip(*rounds, strict=True))
        yield Row(
            f"All that runs before the model, {size:,} memories", ours, "Mem0's search", theirs
        )


def resident(bench: Bench) -> Iterator[Row]:
    figures = []
    for size in (10_000, 500):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures.append(pool.submit(_megabytes, bench.store(size), bench.cue()).result())
    yield Row("A worker's memory with 10,000 loaded", figures[0], "with 500", figures[1], "MB")


def _megabytes(folder: Path, cue: str) -> float:
    with Slowave(folder) as memory:
        memory.activate(cue, scope=SCOPE)
        return psutil.Process().memory_info().rss / 2**20
