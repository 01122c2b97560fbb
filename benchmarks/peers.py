"""Other ways to search the same texts with the same encoder. Each gives a ranking per question."""

import json
import math
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from langchain_core.embeddings import Embeddings
from langgraph.store.memory import InMemoryStore

from langchain_slowave.text.words import find_terms

from .datasets import Dataset, Scope

Rankings = list[list[int]]


class PlainEmbeddings(Embeddings):
    """An encoder with its token vectors hidden. Each text is encoded once for all peers."""

    def __init__(self, encoder: Embeddings) -> None:
        self._encoder = encoder
        self._vectors: dict[str, np.ndarray] = {}

    def embed_query(self, text: str) -> list[float]:
        if text not in self._vectors:
            self._vectors[text] = np.array(self._encoder.embed_query(text), np.float32)
        return self._vectors[text].tolist()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(map(self.embed_query, texts))


def vector_search(dataset: Dataset, embeddings: Embeddings, bm25_share: float = 0.0) -> Rankings:
    """Exact cosine search, mixed with BM25 after scaling each to the range 0 to 1."""
    rankings = []
    for scope in dataset.scopes:
        documents, questions = _texts(scope)
        vectors = np.array(embeddings.embed_documents(documents))
        stems = [Counter(term.stem for term in find_terms(text)) for text in documents]
        for question in questions:
            scores = (1 - bm25_share) * _scaled(vectors @ embeddings.embed_query(question))
            if bm25_share:
                scores += bm25_share * _scaled(_bm25(stems, question))
            rankings.append(np.argsort(-scores)[: dataset.k].tolist())
    return rankings


def langgraph_store(dataset: Dataset, embeddings: Embeddings) -> Rankings:
    rankings = []
    index = {"embed": embeddings, "dims": len(embeddings.embed_query("size")), "fields": ["text"]}
    for scope in dataset.scopes:
        documents, questions = _texts(scope)
        store = InMemoryStore(index=index)
        for at, text in enumerate(documents):
            store.put(("memories",), str(at), {"text": text})
        for question in questions:
            found = store.search(("memories",), query=question, limit=dataset.k)
            rankings.append([int(item.key) for item in found])
    return rankings


def mem0(dataset: Dataset, embeddings: Embeddings, python: Path) -> Rankings:
    scopes = [_texts(scope) for scope in dataset.scopes]
    texts = sorted({text.strip() for scope in scopes for some in scope for text in some})
    plan = np.frombuffer(json.dumps([texts, scopes, dataset.k]).encode(), np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder) / "job.npz"
        np.savez(job, plan=plan, vectors=np.array(embeddings.embed_documents(texts), np.float32))
        # -P keeps this folder's modules from shadowing Mem0's imports.
        command = [python, "-P", Path(__file__).with_name("mem0_worker.py"), job]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def _texts(scope: Scope) -> tuple[list[str], list[str]]:
    return [item.document for item in scope.items], [one.text for one in scope.questions]


def _bm25(documents: list[Counter], question: str, k1: float = 1.2, b: float = 0.75) -> np.ndarray:
    lengths = np.array([document.total() for document in documents])
    damping = k1 * (1 - b + b * lengths / lengths.mean())
    scores = np.zeros(len(documents))
    for stem in {term.stem for term in find_terms(question)}:
        counts = np.array([document[stem] for document in documents])
        holders = np.count_nonzero(counts)
        idf = math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
        scores += idf * counts * (k1 + 1) / (counts + damping)
    return scores


def _scaled(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.min()) / (np.ptp(scores) or 1)
