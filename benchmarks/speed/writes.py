"""Writing, and the rest of the engine's verbs."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from langchain_slowave import Slowave

from .bench import RUNS, SCOPE, Bench, Row, add_in_bulk, local_client
from .peers import time_mem0
from .stopwatch import elapsed_ms

BULK = 2000


def single(bench: Bench) -> Iterator[Row]:
    for size in (500, 10_000):
        vectors = bench.langchain_chroma(size)
        with Slowave(bench.store(size)) as memory:
            memory.activate(bench.cue(), scope=SCOPE)
            rounds = [
                (elapsed_ms(memory.remember, ours, scope=SCOPE), elapsed_ms(vectors.add_texts, [b]))
                for ours, b in zip(bench.new_texts(RUNS), bench.new_texts(RUNS), strict=True)
            ]
        ours, theirs = map(median, zip(*rounds, strict=True))
        yield Row(f"`remember`, {size:,} memories", ours, "langchain-chroma", theirs, 1.25)


def bulk(bench: Bench) -> Iterator[Row]:
    def claims() -> list[dict]:
        return [{"content": text} for text in bench.new_texts(BULK)]

    with local_client(bench.folder()) as client:
        theirs = elapsed_ms(add_in_bulk, bench.vector_store(client), bench.new_texts(BULK)) / BULK
    with Slowave(bench.folder()) as memory:
        memory.warm_up()
        lines = list(map(json.dumps, claims()))
        ways = {
            "`remember_many`": elapsed_ms(memory.remember_many, claims(), scope="bulk:a") / BULK,
            "`import`": elapsed_ms(memory.import_, lines, scope="bulk:b") / BULK,
        }
    python = bench.mem0_python
    # Chroma's cost for an add climbs for a thousand writes and then resets.
    mem0 = python and time_mem0(python, bench.texts(1), [], bench.new_texts(1000))["add"]
    for name, ours in ways.items():
        yield Row(f"{name}, per claim", ours, "langchain-chroma in bulk", theirs, 1 / 0.7)
        if mem0:
            yield Row(f"{name}, per claim", ours, "Mem0", mem0, 1 / 4)


def growth(bench: Bench) -> Iterator[Row]:
    small, large = _verbs(bench, 1000), _verbs(bench, 10_000)
    for name in small:
        yield Row(f"{name}, 10,000", large[name], "at 1,000", small[name])
    yield Row("`langchain-slowave --help`", _command("--help"), "the limit", 300, 1)


def _verbs(bench: Bench, size: int) -> dict[str, float]:
    folder = bench.store(size)
    feedbacks, commits = [], []
    times = {
        "`langchain-slowave list`": _command("list", "--path", folder, "--scope", SCOPE),
        "`langchain-slowave activate`": _command(
            "activate", bench.cue(), "--path", folder, "--scope", SCOPE
        ),
    }
    with Slowave(folder) as memory:
        (times["`recall`"],) = bench.medians(lambda cue: memory.recall(cue, scope=SCOPE))
        stored = [item.memory_id for item in memory.memories(scope=SCOPE, limit=5)]
        for text in bench.new_texts(30):
            found = memory.activate(bench.cue(), scope=SCOPE)
            used = [{"memory_id": m.memory_id, "assessment": "used"} for m in found.memories[:2]]
            feedbacks.append(
                elapsed_ms(memory.feedback, found.retrieval_id, scope=SCOPE, memory_feedback=used)
            )
            ending = {"scope": SCOPE, "outcome": "success", "outcome_summary": text}
            commits.append(elapsed_ms(memory.commit, found.session_id, **ending))
        times["`feedback`"], times["`commit`"] = median(feedbacks), median(commits)
        times["`export`"] = elapsed_ms(lambda: list(memory.export(scope=SCOPE)))
        times["`forget`"] = median(elapsed_ms(memory.forget, i, scope=SCOPE) for i in stored)
        times["`purge`"] = elapsed_ms(memory.purge, SCOPE)
    return times


def _command(*arguments: object) -> float:
    command = [Path(sys.executable).with_name("langchain-slowave"), *arguments]
    return median(
        elapsed_ms(subprocess.run, command, check=True, capture_output=True) for _ in range(3)
    )
