"""Fits the linear maps that turn a request's vector into what it is about and what it needs."""

import random
from collections import defaultdict
from pathlib import Path

import numpy as np

from langchain_slowave import OnnxEmbeddings
from langchain_slowave.activation.needs import Needs
from langchain_slowave.encoding import unit
from langchain_slowave.encoding.bases import ENGLISH, Base
from langchain_slowave.engine.embedder import Embedder

from .examples import load_messages

SHRINKAGE, SENTENCES_PER_LANGUAGE = 1.0, 120


def fit_needs(base: Base) -> dict[str, np.ndarray]:
    encoder = OnnxEmbeddings() if base is ENGLISH else OnnxEmbeddings(base.name)
    kinds = [
        [[row[3:] for row in kind.splitlines() if row.startswith(mark)] for mark in ("S: ", "R: ")]
        for file in sorted(Path(__file__).parent.glob("needs/*.txt"))
        for kind in file.read_text("utf-8").strip().split("\n\n")
    ]
    texts = [[text for kind in kinds for text in kind[side]] for side in (0, 1)]
    stated, asked = (np.array(encoder.embed_documents(some)) for some in texts)
    means = [stated.mean(axis=0), *([] if base is ENGLISH else _language_means(encoder))]
    maps = {"common": np.linalg.qr(np.transpose(means))[0].T}
    about = Needs(base, maps).about
    own = np.split(stated, np.cumsum([len(facts) for facts, _ in kinds])[:-1])
    needed = unit(np.array([one.mean(axis=0) for one in own]))
    maps["need"] = _ridge(about(asked), needed.repeat([len(r) for _, r in kinds], axis=0))
    if base is not ENGLISH:
        in_english = OnnxEmbeddings().embed_documents([*texts[0], *texts[1]])
        maps["english"] = _ridge(about(np.r_[stated, asked]), np.array(in_english))
    header = Embedder(encoder).header
    known_by = {name: np.array(getattr(header, name)) for name in ("fingerprint", "dimension")}
    return {name: one.astype(np.float16) for name, one in maps.items()} | known_by


def _language_means(encoder: OnnxEmbeddings) -> list[np.ndarray]:
    said, chance = defaultdict(list), random.Random(0)
    for message in load_messages():
        said[message.language] += [row.text for row in message.rows]
    some = (chance.sample(one, min(len(one), SENTENCES_PER_LANGUAGE)) for one in said.values())
    return [np.mean(encoder.embed_documents(one), axis=0) for one in some]


def _ridge(vectors: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    given = np.c_[unit(vectors), np.ones(len(vectors))]
    return np.linalg.solve(given.T @ given + SHRINKAGE * np.eye(given.shape[1]), given.T @ wanted).T
