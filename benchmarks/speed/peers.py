"""Times Mem0 in its own environment. Run as a module, this file is the far end of that call."""

import json
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

from .stopwatch import elapsed_ms


@contextmanager
def mem0_search(python: Path, stored: list[str]) -> Iterator[Callable[[str], float]]:
    """Gives a function that says how many milliseconds a search for a cue took."""
    with subprocess.Popen([python, "-m", __name__], stdin=PIPE, stdout=PIPE, text=True) as worker:

        def ask(request: object) -> float:
            print(json.dumps(request), file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        ask(stored)
        yield ask


def _serve(folder: str, stored: list[str]) -> None:
    from benchmarks.mem0_worker import open_mem0
    from langchain_slowave import OnnxEmbeddings

    embeddings = OnnxEmbeddings()
    memory = open_mem0(folder, "speed", embeddings)
    # Adding 10,000 one by one takes minutes, so the rest copy the first one's record.
    first = memory.add(stored[0], user_id="user", infer=False)["results"][0]["id"]
    payload = memory.vector_store.get(first).payload
    for start in range(1, len(stored), 5000):
        texts = stored[start : start + 5000]
        memory.vector_store.insert(
            vectors=embeddings.embed_documents(texts),
            ids=[str(uuid.uuid4()) for _ in texts],
            payloads=[payload | {"data": text, "text_lemmatized": text} for text in texts],
        )
    print(0, flush=True)
    for cue in map(json.loads, sys.stdin):
        print(elapsed_ms(memory.search, cue, filters={"user_id": "user"}, top_k=8), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _serve(scratch, json.loads(sys.stdin.readline()))
