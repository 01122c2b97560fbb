"""Retrieval recall through the public API, beside other stores on the same encoder.

python -m benchmarks.recall DATA_DIR [--mem0-python PATH]
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

from langchain_core.embeddings import Embeddings
from langchain_core.messages import HumanMessage

from langchain_slowave import Settings, Slowave, Weights
from langchain_slowave.encoding import OnnxEmbeddings

from . import peers
from .datasets import Dataset, load_public_sets, recall, task_set

NO_SEQUENCE = {"sequence": 0, "sequence_of_subject": 0, "reply": 0}
ABLATIONS = {
    "No spreading": NO_SEQUENCE
    | {"group": 0, "mention": 0, "shared_name": 0, "chain": 0, "later": 0},
    "First hop only": {"decay": 0},
    "No sequence links": NO_SEQUENCE,
    "No group links": {"group": 0},
    "No mention links": {"mention": 0},
    "No shared-name links": {"shared_name": 0},
    "No links to later statements": {"later": 0},
}

Positions = list[dict[str, int]]
"""For each scope, from a memory's id to its position among the scope's items."""


def write(memory: Slowave, dataset: Dataset) -> Positions:
    positions = []
    for number, scope in enumerate(dataset.scopes):
        name, written = f"set:{number}", []
        for thread, batch in enumerate(scope.batches):
            when = batch.occurred_at
            if not batch.items:
                continue
            if dataset.written_as == "messages":
                messages = [HumanMessage(item.text, name=item.speaker) for item in batch.items]
                written += memory.record_messages(
                    messages, scope=name, thread_id=str(thread), occurred_at=when
                )
            else:
                session = None
                if dataset.written_as == "session claims":
                    session = memory.activate("Take notes", scope=name).session_id
                claims = [{"content": item.text, "occurred_at": when} for item in batch.items]
                written += memory.remember_many(claims, scope=name, session_id=session)
        places = range(len(scope.items))
        positions.append({one.memory_id: at for at, one in zip(places, written, strict=True)})
    return positions


def ask(
    memory: Slowave, dataset: Dataset, positions: Positions
) -> tuple[peers.Rankings, list[int], list[float]]:
    """For each question: what came back, how much of it the cue found, and the seconds taken."""
    rankings, sizes, seconds = [], [], []
    for number, scope in enumerate(dataset.scopes):
        for question in scope.questions:
            started = time.perf_counter()
            found = memory.activate(question.text, scope=f"set:{number}", limit=dataset.k).memories
            seconds.append(time.perf_counter() - started)
            rankings.append([positions[number][one.memory_id] for one in found])
            sizes.append(sum(one.pathway != "context_reinstatement" for one in found))
    return rankings, sizes, seconds


def measure_ours(
    dataset: Dataset, embeddings: Embeddings, ablations: dict[str, dict[str, int]]
) -> Iterator[tuple[str, float]]:
    questions = dataset.questions
    with tempfile.TemporaryDirectory() as folder:
        with Slowave(folder, embeddings=embeddings) as memory:
            positions = write(memory, dataset)
            rankings, sizes, seconds = ask(memory, dataset, positions)
        yield "langchain-slowave", recall(questions, rankings, dataset.k)
        yield "Recall at 3", recall(questions, rankings, 3)
        for row, has_gold in (("Mean working set", True), ("Shown for an unrelated cue", False)):
            pairs = zip(sizes, questions, strict=True)
            if some := [size for size, one in pairs if bool(one.gold) == has_gold]:
                yield row, fmean(some)
        yield "Median activate, ms", 1000 * median(seconds)
        for row, changes in ablations.items():
            settings = Settings(weights=replace(Weights(), **changes))
            with Slowave(folder, embeddings=embeddings, settings=settings) as memory:
                yield row, recall(questions, ask(memory, dataset, positions)[0], dataset.k)


def measure_peers(
    dataset: Dataset, embeddings: Embeddings, mem0_python: Path | None
) -> Iterator[tuple[str, float]]:
    rankings = {
        "Vector + BM25": peers.vector_search(dataset, embeddings, bm25_share=0.5),
        "Vector search": peers.vector_search(dataset, embeddings),
        "LangGraph's store": peers.langgraph_store(dataset, embeddings),
    }
    if mem0_python:
        rankings["Mem0 on Chroma"] = peers.mem0(dataset, embeddings, mem0_python)
    for row, found in rankings.items():
        yield row, recall(dataset.questions, found, dataset.k)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public evaluation sets")
    parser.add_argument("--mem0-python", type=Path, help="a Python that has Mem0 installed")
    arguments = parser.parse_args()

    encoder = OnnxEmbeddings()
    columns = {}
    for dataset in [
        *load_public_sets(arguments.data),
        task_set(fitted=True),
        task_set(fitted=False),
    ]:
        plain = peers.PlainEmbeddings(encoder)
        column = dict(measure_ours(dataset, encoder, ABLATIONS))
        column["With a plain Embeddings"] = dict(measure_ours(dataset, plain, {}))[
            "langchain-slowave"
        ]
        column.update(measure_peers(dataset, plain, arguments.mem0_python))
        columns[f"{dataset.name} @{dataset.k}"] = column

    print("| |", " | ".join(columns), "|\n|" + "---|" * (len(columns) + 1))
    for row in column:
        cells = [f"{one[row]:.3f}" if row in one else "" for one in columns.values()]
        print(f"| {row} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
