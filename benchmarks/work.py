"""What an agent is told from its earlier work, beside vector search over whole transcripts.

python -m benchmarks.work DATA_DIR [--projects NAME ...] [--no-peer]
"""

import argparse
import json
import lzma
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean, median

import numpy as np
import time_machine
from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from langchain_slowave import OnnxEmbeddings, Slowave, SlowaveCommitNode, SlowaveNode

from .people import holds

_START, _BETWEEN_TASKS = datetime(2026, 1, 5, tzinfo=UTC), timedelta(hours=8)
_CHUNK_CHARS, _MOST_FILES = 500, 10
_FILE = re.compile(r"[\w.-]+/[\w-]+\.[a-z]{1,4}\b(?![/.]\w)")

Blocks = tuple[list[str], list[str]]
"""Those of a project's tasks, and those of its later requests."""


def messages_of(task: dict) -> Iterator[BaseMessage]:
    for number, step in enumerate(task["steps"]):
        call = {"name": step["tool"], "args": step["args"], "id": str(number)}
        status = "error" if step["failed"] and step["tool"] != "shell" else "success"
        yield AIMessage("", tool_calls=[call])
        yield ToolMessage(step["result"], tool_call_id=str(number), status=status)
    yield AIMessage(task["reply"], id="reply")


def run_turn(memory: Slowave, scope: str, thread: str, text: str, task: dict | None = None) -> str:
    config = {"configurable": {"thread_id": thread}}
    state = {"messages": [HumanMessage(text, id="request")]}
    state |= SlowaveNode(memory, scope=scope).invoke(state, config)
    if task:
        state["messages"] += messages_of(task)
        SlowaveCommitNode(memory).invoke(state, config)
    return state["memory"]["prompt"]


def our_blocks(memory: Slowave, project: dict) -> Blocks:
    scope, at_work = f"project:{project['name']}", []
    for number, task in enumerate(project["tasks"]):
        with time_machine.travel(now := _START + number * _BETWEEN_TASKS):
            at_work.append(run_turn(memory, scope, task["id"], task["task"], task))
    with time_machine.travel(now + timedelta(days=1)):
        requests = enumerate(project["requests"])
        return at_work, [run_turn(memory, scope, f"request {n}", r["text"]) for n, r in requests]


def vector_blocks(encoder: Embeddings, project: dict, size: int) -> Blocks:
    """The nearest pieces of earlier transcripts that fit, each under its task's first line."""
    lines, vectors, at_work = [], [], []

    def block_for(text: str) -> str:
        block = ""
        for nearest in np.argsort(-np.array(vectors) @ encoder.embed_query(text)) if lines else ():
            block += lines[nearest] if len(block) + len(lines[nearest]) <= size else ""
        return block

    for task in project["tasks"]:
        at_work.append(block_for(task["task"]) if task["repeats"] else "")
        steps = (f"{json.dumps(step['args'])} {step['result']}" for step in task["steps"])
        text = " ".join(" ".join([task["task"], *steps, task["reply"]]).split())
        pieces = [text[at : at + _CHUNK_CHARS] for at in range(0, len(text), _CHUNK_CHARS)]
        lines += [f"[{_title(task)[:90]}] {piece}\n" for piece in pieces]
        vectors += list(np.array(encoder.embed_documents(pieces), np.float32))
    return at_work, [block_for(request["text"]) for request in project["requests"]]


def marks(project: dict, blocks: Blocks) -> Iterator[tuple[str, float]]:
    for task, block in zip(project["tasks"], blocks[0], strict=True):
        for repeat in task["repeats"]:
            lines = (line for line in block.splitlines() if _names(line, repeat["failed"]))
            yield "Warned", any(_names(line, one) for line in lines for one in repeat["worked"])
    titles = {task["id"]: re.sub(r"[\W_]", "", _title(task))[:40] for task in project["tasks"]}
    for request, block in zip(project["requests"], blocks[1], strict=True):
        yield "Related task", holds(block, [titles[one] for one in request["related"]])
        named = list(dict.fromkeys(_FILE.findall(block)))[:_MOST_FILES]
        if request["files"]:
            yield "Right file", any("/".join(f.split("/")[-2:]) in named for f in request["files"])
        yield "Size", len(block)


def cost_of_a_long_turn(memory: Slowave) -> tuple[float, int]:
    """The CPU seconds and the exported bytes that 200 calls with 50 kB of output each add."""
    output = "Traceback (most recent call last):\n" + "some line of output\n" * 2500
    steps = [
        {
            "tool": "shell",
            "args": {"command": f"runner{n} --flag{n} tests/unit_{n}/test_{n}.py"},
            "result": f"{output}ValueError: case {n}\nExit code: {n % 2}",
            "failed": False,
        }
        for n in range(200)
    ]
    seconds, sizes = defaultdict(list), {}
    for number in range(14):
        scope, task = f"cost:{number}", {"steps": steps * (number % 2), "reply": "Done."}
        began = time.process_time()
        run_turn(memory, scope, "thread", "Run every test.", task)
        seconds[number % 2].append(time.process_time() - began)
        sizes[number % 2] = sum(len(line.encode()) for line in memory.export(scope=scope))
    return median(seconds[1]) - median(seconds[0]), sizes[1] - sizes[0]


def _title(task: dict) -> str:
    return task["task"].strip().partition("\n")[0]


def _names(line: str, command: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(command)}(?!\w)", line))


def _row(name: str, found: list[tuple[str, float]]) -> str:
    names = "Warned", "Related task", "Right file", "Size"
    columns = ([value for figure, value in found if figure == name] for name in names)
    return f"| {name} | {' | '.join(f'{fmean(c):.2f}' if c else '' for c in columns)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--projects", nargs="*")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    projects = json.loads(lzma.decompress((options.data / "projects.json.xz").read_bytes()))
    projects = [p for p in projects if not options.projects or p["name"] in options.projects]
    encoder, ours, peers = OnnxEmbeddings(), [], []
    print("| | Warned | Related task | Right file | Size |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Slowave(folder, embeddings=encoder) as memory:
        for project in projects:
            found = list(marks(project, blocks := our_blocks(memory, project)))
            print(_row(project["name"], found), flush=True)
            ours += found
            if not options.no_peer:
                size = round(fmean(map(len, blocks[1])))
                peers += marks(project, vector_blocks(encoder, project, size))
        print(_row("All", ours), _row("Vector search", peers), sep="\n")
        print(
            "A turn of 200 calls adds {:.3f} s and {:,} bytes.".format(*cost_of_a_long_turn(memory))
        )


if __name__ == "__main__":
    main()
