"""Times Mem0 in its own environment. Run as a module, this file is the far end of that call."""

import json
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from statistics import mean, median

from .stopwatch import elapsed_ms


def time_mem0(python: Path, stored: list[str], cues: list[str], new: list[str]) -> dict[str, float]:
    """Milliseconds for its median `search` and its mean `add`."""
    done = subprocess.run(
        [python, "-m", __name__],
        input=json.dumps([stored, cues, new]),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def _measure(folder: str, stored: list[str], cues: list[str], new: list[str]) -> dict[str, float]:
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
    searches = [elapsed_ms(memory.search, c, filters={"user_id": "user"}, top_k=8) for c in cues]
    adds = [elapsed_ms(memory.add, text, user_id="user", infer=False) for text in new]
    return {"search": median(searches or [0]), "add": mean(adds or [0])}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(_measure(scratch, *json.load(sys.stdin))))
