"""What the model reads on a real turn, beside vector search at the same size.

python -m benchmarks.block DATA_DIR [--embeddings MODEL] [--people FILE]
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import time_machine
from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import OnnxEmbeddings, Slowave, SlowaveCommitNode, SlowaveNode

from .peers import PlainEmbeddings
from .people import SETS, Figures, load_people, moment, score, turns_of, with_other_chats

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


def vector_blocks(
    embeddings: Embeddings, person: dict, roles: tuple[str, ...], size: int
) -> Iterator[str]:
    """The nearest messages that fit, each whole and with its date."""
    messages = [
        (conversation["at"][:10], message)
        for conversation in person["conversations"]
        for message in conversation["messages"]
        if message["role"] in roles
    ]
    vectors = np.array(embeddings.embed_documents([message["content"] for _, message in messages]))
    for request in person["requests"]:
        block = ""
        for nearest in np.argsort(-vectors @ embeddings.embed_query(request["text"])):
            day, message = messages[nearest]
            line = f"[{day}] {json.dumps(message['content'], ensure_ascii=False)}\n"
            block += line if len(block) + len(line) <= size else ""
        yield block


def measure(people: list[dict], encoder: OnnxEmbeddings) -> Iterator[tuple[str, Figures]]:
    requests = [request for person in people for request in person["requests"]]
    scoped = [(person, f"person:{number}") for number, person in enumerate(people)]
    with tempfile.TemporaryDirectory() as folder, Slowave(folder, embeddings=encoder) as memory:
        for pair in scoped:
            replay(memory, *pair)
        for size in SIZES:
            blocks = [block for pair in scoped for block in our_blocks(memory, *pair, size)]
            yield f"langchain-slowave, {size:,}", score(requests, blocks)
    plain = PlainEmbeddings(encoder)
    for name, roles in (("all messages", ("user", "assistant")), ("the user's", ("user",))):
        for size in SIZES:
            blocks = [one for person in people for one in vector_blocks(plain, person, roles, size)]
            yield f"Vector search of {name}, {size:,}", score(requests, blocks)


def load_sets(folder: Path) -> dict[str, list[dict]]:
    sets = {name: load_people(folder / file) for name, file in SETS.items()}
    crowded = list(map(with_other_chats, sets["Invented"], sets["LongMemEval"]))
    return sets | {"Invented, among other chats": crowded}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of evaluation sets")
    parser.add_argument("--embeddings", help="another ONNX model's hub id or folder")
    parser.add_argument("--people", type=Path, help="measure this one file instead")
    options = parser.parse_args()
    encoder = OnnxEmbeddings(*filter(None, [options.embeddings]))
    only = options.people and {options.people.stem: load_people(options.people)}
    print("| Set | Block | Found | Outdated alone | Size | With no needs |\n" + "|---" * 6 + "|")
    for name, people in (only or load_sets(options.data)).items():
        for row, figures in measure(people, encoder):
            cells = (
                "" if value is None else f"{value:,.0f}" if value > 1 else f"{value:.3f}"
                for value in vars(figures).values()
            )
            print(f"| {name} | {row} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
