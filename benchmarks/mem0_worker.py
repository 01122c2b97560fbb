"""Runs Mem0 on Chroma, in an environment of its own: `python mem0_worker.py JOB.npz`.

The job holds texts and their vectors, so Mem0 searches with the same encoder as the others.
The last line printed is each question's ranking, as JSON.
"""

import json
import os
import sys
import tempfile

import numpy as np
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import FakeListChatModel


def open_mem0(folder: str, collection: str, embeddings: Embeddings):
    os.environ.update(MEM0_TELEMETRY="False", ANONYMIZED_TELEMETRY="False", MEM0_DIR=folder)
    from mem0 import Memory

    store = {"collection_name": collection, "path": f"{folder}/chroma"}
    return Memory.from_config(
        {
            "vector_store": {"provider": "chroma", "config": store},
            "embedder": {"provider": "langchain", "config": {"model": embeddings}},
            # It insists on a chat model, which `infer=False` never calls.
            "llm": {"provider": "langchain", "config": {"model": FakeListChatModel(responses=[])}},
            "history_db_path": ":memory:",
        }
    )


def main(folder: str) -> None:
    job = np.load(sys.argv[1])
    texts, scopes, k = json.loads(job["plan"].tobytes())
    vectors = dict(zip(texts, job["vectors"], strict=True))

    class Given(Embeddings):
        def embed_query(self, text: str) -> list[float]:
            return vectors[text.strip()].tolist()

        def embed_documents(self, texts: list[str]) -> list[list[float]]:
            return list(map(self.embed_query, texts))

    rankings = []
    for number, (documents, questions) in enumerate(scopes):
        memory = open_mem0(folder, f"scope{number}", Given())
        for at, text in enumerate(documents):
            memory.add(text, user_id="user", infer=False, metadata={"at": at})
        for question in questions:
            found = memory.search(question, filters={"user_id": "user"}, top_k=k, threshold=0.0)
            rankings.append([one["metadata"]["at"] for one in found["results"]])
    print(json.dumps(rankings))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
