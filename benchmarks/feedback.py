"""What feedback is worth: true feedback on half of LoCoMo's questions, and recall on both halves.

python -m benchmarks.feedback DATA_DIR
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from langchain_core.embeddings import Embeddings

from langchain_slowave import Slowave

from .datasets import Dataset, locomo_claims, locomo_turns, recall
from .recall import Positions, ask, write


def give_feedback(memory: Slowave, dataset: Dataset, positions: Positions) -> list[bool]:
    """Assess all that every second question retrieves. Returns which questions those were."""
    assessed = []
    for number, scope in enumerate(dataset.scopes):
        for at, question in enumerate(scope.questions):
            assessed.append(at % 2 == 0)
            if not assessed[-1]:
                continue
            found = memory.activate(question.text, scope=f"set:{number}", limit=dataset.k)
            verdicts = []
            for one in found.memories:
                is_gold = positions[number][one.memory_id] in question.gold
                verdict = "used" if is_gold else "irrelevant"
                verdicts.append({"memory_id": one.memory_id, "assessment": verdict})
            if verdicts:
                memory.feedback(found.retrieval_id, scope=f"set:{number}", memory_feedback=verdicts)
    return assessed


def measure(dataset: Dataset, embeddings: Embeddings | None = None) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, Slowave(folder, embeddings=embeddings) as memory:
        positions = write(memory, dataset)
        before = ask(memory, dataset, positions)[0]
        assessed = give_feedback(memory, dataset, positions)
        after = ask(memory, dataset, positions)[0]
    for name, wanted in (("with feedback", True), ("the other half", False)):
        half = [at for at, was in enumerate(assessed) if was == wanted]
        questions = [dataset.questions[at] for at in half]
        old, new = (
            recall(questions, [run[at] for at in half], dataset.k) for run in (before, after)
        )
        yield f"| {dataset.name} | {name} | {old:.3f} | {new:.3f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public evaluation sets")
    folder = parser.parse_args().data
    print("| Set | Questions | Recall@10 before | After |\n|---|---|---|---|")
    for dataset in (locomo_turns(folder), locomo_claims(folder)):
        print(*measure(dataset), sep="\n")


if __name__ == "__main__":
    main()
