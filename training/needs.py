"""Fits the map from a request's vector to that of the facts which it needs."""

from pathlib import Path

import numpy as np

from langchain_slowave import OnnxEmbeddings
from langchain_slowave.encoding import unit
from langchain_slowave.engine.embedder import Embedder

SHRINKAGE = 1.0


def fit_needs(encoder: OnnxEmbeddings) -> dict[str, np.ndarray]:
    requests, facts = [], []
    for file in sorted(Path(__file__).parent.glob("needs/*.txt")):
        for kind in file.read_text("utf-8").strip().split("\n\n"):
            rows = kind.splitlines()
            stated, asked = (
                encoder.embed_documents([row[3:] for row in rows if row.startswith(mark)])
                for mark in ("S: ", "R: ")
            )
            requests += asked
            facts += [unit(np.mean(stated, axis=0))] * len(asked)
    given = np.c_[requests, np.ones(len(requests))]
    matrix = np.linalg.solve(given.T @ given + SHRINKAGE * np.eye(given.shape[1]), given.T @ facts)
    header = Embedder(encoder).header
    known_by = {
        "fingerprint": np.array(header.fingerprint),
        "dimension": np.array(header.dimension),
    }
    return {"matrix": matrix.T.astype(np.float16), **known_by}
