"""`SlowaveStore` beside LangGraph's own stores, on one encoder. Run nothing else meanwhile.

python -m benchmarks.store DATA_DIR [--namespaces]
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psutil
from langgraph.store.base import BaseStore, PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore

from langchain_slowave import OnnxEmbeddings, Slowave, SlowaveStore

from .datasets import load_public_sets, recall
from .speed.bench import Bench

NAMESPACE = ("memories", "ana")
NAMES = ("SlowaveStore", "InMemoryStore", "SqliteStore")


@contextmanager
def stores(folder: Path) -> Iterator[list[BaseStore]]:
    index = {"embed": OnnxEmbeddings(), "dims": 384, "fields": ["text"]}
    with (
        Slowave(folder) as memory,
        SqliteStore.from_conn_string(f"{folder}.sqlite3", index=index) as sqlite,
    ):
        sqlite.setup()
        yield [SlowaveStore(memory, index={"fields": ["text"]}), InMemoryStore(index=index), sqlite]


def fill(store: BaseStore, namespace: tuple[str, ...], texts: list[str]) -> None:
    puts = [PutOp(namespace, str(n), {"text": text, "n": n}) for n, text in enumerate(texts)]
    # InMemoryStore refuses a batch that holds one text twice.
    size = 500 if len(set(texts)) == len(texts) else 1
    for start in range(0, len(puts), size):
        store.batch(puts[start : start + size])


def recall_on_claims(bench: Bench, data: Path) -> Iterator[float]:
    (claims,) = (one for one in load_public_sets(data) if one.name == "LoCoMo claims")
    with stores(bench.folder()) as all_stores:
        for store in all_stores:
            rankings = []
            for number, scope in enumerate(claims.scopes):
                fill(store, namespace := ("memories", str(number)), [i.text for i in scope.items])
                for question in scope.questions:
                    found = store.search(namespace, query=question.text, limit=claims.k)
                    rankings.append([int(item.key) for item in found])
            yield recall(claims.questions, rankings, claims.k)


def timings(bench: Bench, size: int) -> Iterator[tuple[str, list[float]]]:
    keys = count(size)
    operations = {
        "search": lambda store, cue: store.search(NAMESPACE, query=cue),
        "search with a filter": lambda store, cue: store.search(
            NAMESPACE, query=cue, filter={"n": {"$gte": size // 2}}
        ),
        "get": lambda store, cue: store.get(NAMESPACE, str(len(cue))),
        "put": lambda store, cue: store.put(NAMESPACE, str(next(keys)), {"text": cue, "n": 0}),
        "overwrite": lambda store, cue: store.put(NAMESPACE, "1", {"text": cue, "n": 0}),
    }
    with stores(bench.folder()) as all_stores:
        for store in all_stores:
            fill(store, NAMESPACE, bench.texts(size))
        for name, run in operations.items():
            actions = (lambda cue, run=run, store=store: run(store, cue) for store in all_stores)
            yield f"{name} at {size:,}, ms", bench.medians(*actions, runs=20)


def many_namespaces(bench: Bench) -> None:
    with Slowave(folder := bench.folder()) as memory:
        store, process = SlowaveStore(memory), psutil.Process()
        for number in range(1000):
            fill(store, ("memories", str(number)), bench.new_texts(2))
    with Slowave(folder) as memory:
        for which in ("first", "second"):
            began = time.perf_counter()
            SlowaveStore(memory).search(("memories",), query=bench.cue())
            print(
                f"The {which} search over 1,000 namespaces: {time.perf_counter() - began:.1f} s, "
                f"{process.memory_info().rss / 2**20:,.0f} MB, {process.num_fds()} file handles"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public evaluation sets")
    parser.add_argument("--namespaces", action="store_true", help="search 1,000 of them instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.data, Path(scratch), Path(scratch), None)
        if options.namespaces:
            many_namespaces(bench)
            return
        print("| |", " | ".join(NAMES), "|\n" + "|---" * 4 + "|")
        rows = [("Recall@10 on LoCoMo claims", list(recall_on_claims(bench, options.data)))]
        for name, figures in (*rows, *timings(bench, 500), *timings(bench, 10_000)):
            print(f"| {name} |", " | ".join(f"{one:.3g}" for one in figures), "|")


if __name__ == "__main__":
    main()
