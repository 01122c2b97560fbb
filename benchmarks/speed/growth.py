"""The calls that work through a whole scope, at a usual size and at ten times that."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from langchain_slowave import Slowave, backfill

from .bench import SCOPE, Bench, Row
from .stopwatch import elapsed_ms

FORMAT_1_COMMIT = "3960066"
_WRITE_FORMAT_1 = f"""
import json, sys
from langchain_slowave import Slowave
with Slowave(sys.argv[1]) as memory:
    memory.remember_many([{{"content": text}} for text in json.load(sys.stdin)], scope="{SCOPE}")
"""


def tenfold(bench: Bench) -> Iterator[Row]:
    usual, large = _costs(bench, 200), _costs(bench, 2000)
    for name, cost in large.items():
        yield Row(f"{name}, 2,000", cost, "200", usual[name])


def forgetting(bench: Bench) -> Iterator[Row]:
    """In CPU time, as most of the wait is the disk's."""
    usual, large = _forgetting_costs(bench, 3000), _forgetting_costs(bench, 30_000)
    for name, cost in large.items():
        yield Row(f"`forget_where` on 30,000 messages, {name}", cost, "3,000", usual[name])


def _forgetting_costs(bench: Bench, size: int) -> dict[str, float]:
    def build(folder: Path) -> None:
        texts = bench.texts(size)
        texts[::10] = (
            f"Quenby called about order {n}. {text}" for n, text in enumerate(texts[::10])
        )
        texts[size // 2] += " I keep a pangolin."
        messages = [(AIMessage if n % 2 else HumanMessage)(text) for n, text in enumerate(texts)]
        with Slowave(folder) as memory:
            for start in range(0, size, 100):
                memory.record_messages(messages[start : start + 100], scope=SCOPE, thread_id=start)

    costs = {}
    with Slowave(bench.copy_of(f"messages-{size}", build)) as memory:
        memory.activate(bench.cue(), scope=SCOPE)
        for name, word in {"one matching": "pangolin", "a tenth matching": "Quenby"}.items():
            start = time.process_time()
            assert memory.forget_where(scope=SCOPE, containing=word).changes
            costs[name] = (time.process_time() - start) * 1000
    return costs


def _costs(bench: Bench, size: int) -> dict[str, float]:
    texts = bench.texts(size)
    claims = [{"content": text, "metadata": {"n": n}} for n, text in enumerate(texts)]
    with Slowave(bench.folder()) as memory:
        memory.warm_up()
        costs = {"`remember_many`": elapsed_ms(memory.remember_many, claims, scope=SCOPE)}
        half = {"n": {"$gte": size // 2}}
        (costs["`recall` with a filter"],) = bench.medians(
            lambda cue: memory.recall(cue, scope=SCOPE, filter=half), runs=30
        )
        costs["`forget_where`"] = median(
            elapsed_ms(memory.forget_where, scope=SCOPE, containing=text) for text in texts[:5]
        )
        saver = _conversations(bench, size)
        costs["`backfill`"] = elapsed_ms(backfill, memory, saver, scope="user:moving")
    with Slowave(_format_1_store(bench, texts)) as memory:
        costs["The upgrade from format 1"] = elapsed_ms(memory.activate, bench.cue(), scope=SCOPE)
    return costs


def _conversations(bench: Bench, messages: int) -> InMemorySaver:
    exchanges = bench.exchanges(slice(None))[: messages // 2]
    replies = (AIMessage(one.reply) for one in exchanges)
    builder = StateGraph(MessagesState).add_node("answer", lambda _: {"messages": [next(replies)]})
    graph = builder.add_edge(START, "answer").compile(saver := InMemorySaver())
    for thread, said, _ in exchanges:
        graph.invoke({"messages": [said]}, {"configurable": {"thread_id": thread}})
    return saver


def _format_1_store(bench: Bench, texts: list[str]) -> Path:
    """Written by the release itself, from this repository's history."""
    (source := bench.folder()).mkdir()
    archive = subprocess.check_output(["git", "archive", FORMAT_1_COMMIT, "langchain_slowave"])
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    command = [sys.executable, "-c", _WRITE_FORMAT_1, folder := bench.folder()]
    subprocess.run(command, cwd=source, input=json.dumps(texts), text=True, check=True)
    assert json.loads((folder / "slowave.json").read_text()) == {"format": 1}
    return folder
