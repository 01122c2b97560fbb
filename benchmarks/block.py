"""What the model reads on a real turn, beside vector search at the same size.

python -m benchmarks.block DATA_DIR [SET ...] [--embeddings MODEL]
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import time_machine
from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import OnnxEmbeddings, Slowave, SlowaveCommitNode, SlowaveNode

from .peers import PlainEmbeddings
from .people import load_sets, moment, score, turns_of

SIZES = (3000, 1500)


def replay(memory: Slowave, person: dict, scope: str) -> None:
    recall, commit = SlowaveNode(memory, scope=scope), SlowaveCommitNode(memory)
    for number, conversation in enumerate(person["conversations"]):
        config, state = {"configurable": {"thread_id": f"chat {number}"}}, {"messages": []}
        history = state["messages"]
        with time_machine.travel(moment(conversation["at"])):
            for said, reply in turns_of(conversation):
                for text in said:
                    history.append(HumanMessage(text, id=str(len(history))))
                state |= recall.invoke(state, config)
                if reply is not None:
                    history.append(AIMessage(reply, id=str(len(history))))
                state |= commit.invoke(state, config)


def our_blocks(memory: Slowave, person: dict, scope: str, size: int) -> Iterator[str]:
    # The default budget leaves room for rules and documents, and these people have none.
    options = {} if size == SIZES[0] else {"max_prompt_chars": size}
    recall = SlowaveNode(memory, scope=scope, **options)
    with time_machine.travel(moment(person["asked_at"])):
        for number, request in enumerate(person["requests"]):
            config = {"configurable": {"thread_id": f"request {number}"}}
            state = recall.invoke({"messages": [HumanMessage(request["text"])]}, config)
            yield state["memory"]["prompt"]


def vector_blocks(embeddings: Embeddings, person: dict, roles: tuple[str, ...]) -> list[list[str]]:
    """For each size and request, the nearest messages that fit, each whole and with its date."""
    messages = [
        (conversation["at"][:10], message)
        for conversation in person["conversations"]
        for message in conversation["messages"]
        if message["role"] in roles
    ]
    vectors = np.array(embeddings.embed_documents([message["content"] for _, message in messages]))
    lines = [f"[{day}] {json.dumps(m['content'], ensure_ascii=False)}\n" for day, m in messages]
    cues = (embeddings.embed_query(request["text"]) for request in person["requests"])
    orders = [np.argsort(-vectors @ cue) for cue in cues]

    def filled(order: np.ndarray, size: int) -> str:
        block = ""
        for nearest in order:
            block += lines[nearest] if len(block) + len(lines[nearest]) <= size else ""
        return block

    return [[filled(order, size) for order in orders] for size in SIZES]


def measure(people: list[dict], encoder: OnnxEmbeddings) -> Iterator[tuple[str, list[str]]]:
    scoped = [(person, f"person:{number}") for number, person in enumerate(people)]
    with tempfile.TemporaryDirectory() as folder, Slowave(folder, embeddings=encoder) as memory:
        memory.warm_up(multilingual=True)
        for pair in scoped:
            replay(memory, *pair)
        for size in SIZES:
            blocks = [block for pair in scoped for block in our_blocks(memory, *pair, size)]
            yield f"langchain-slowave, {size:,}", blocks
    plain = PlainEmbeddings(encoder)
    for name, roles in (("all messages", ("user", "assistant")), ("the user's", ("user",))):
        by_size = zip(*(vector_blocks(plain, person, roles) for person in people), strict=True)
        for size, blocks in zip(SIZES, by_size, strict=True):
            yield f"Vector search of {name}, {size:,}", list(chain(*blocks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of evaluation sets")
    parser.add_argument("sets", nargs="*", help="the default is all")
    parser.add_argument("--embeddings", help="multilingual, or an ONNX model's hub id or folder")
    options = parser.parse_args()
    encoder, sets = OnnxEmbeddings(*filter(None, [options.embeddings])), load_sets(options.data)
    for name in options.sets or sets:
        for number, (row, blocks) in enumerate(measure(sets[name], encoder)):
            figures = score(sets[name], blocks)
            if not number:
                print(f"\n| {name} |", " | ".join(figures), "|\n|---" + "|---" * len(figures) + "|")
            cells = (f"{value:,.0f}" if value > 1 else f"{value:.3f}" for value in figures.values())
            print(f"| {row} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
