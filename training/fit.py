"""Fits the standing and change scores to the model-labelled sentences in `sentences/`.

    python -m training.fit [--multilingual MODEL]

MODEL is the hub id or folder of the multilingual encoder that docs/encoders.md names. Without it,
that encoder's fit is kept as it is. A new fit needs a new `TRACE_VERSION`, as traces hold scores.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np

from langchain_slowave import OnnxEmbeddings
from langchain_slowave.activation.index import standing
from langchain_slowave.engine.embedder import Embedder

SENTENCES = Path(__file__).parent / "sentences"
FITS = Path(standing.__file__).with_name("standing.json")

# What each label should score as a standing statement, and as a change.
TARGETS = {
    "fact": (1, 0),
    "preference": (1, 0),
    "rule": (1, 0),
    "change": (1, 1),
    "event": (0.8, 0.3),
    "passing": (0, 0),
    "request": (0, 0),
    "social": (0, 0),
    "other": (0, 0),
}
LEAST_USES = 3
# Ridge shrinks every weight alike, so a feature's scale decides how far it is trusted.
PHRASE_SCALE, SHRINKAGE = 0.25, 2.0


def examples() -> tuple[list[str], np.ndarray]:
    files = sorted(SENTENCES.glob("*.tsv"))
    rows = [line.split("\t") for file in files for line in file.read_text("utf-8").splitlines()]
    return [sentence for _, sentence in rows], np.array([TARGETS[label] for label, _ in rows])


def ridge(name: str, features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    inverse = np.linalg.inv(features.T @ features + SHRINKAGE * np.eye(features.shape[1]))
    weights = inverse @ features.T @ targets
    leverage = ((features @ inverse) * features).sum(axis=1, keepdims=True)
    left_out = targets - (targets - features @ weights) / (1 - leverage)
    right = ((left_out[:, 0] > 0.5) == (targets[:, 0] > 0.5)).mean()
    print(f"{name}: {right:.1%} of {len(targets):,} sentences are sorted right when left out")
    return weights


def fit(sentences: list[str], targets: np.ndarray, encoder: OnnxEmbeddings | None = None) -> dict:
    """On phrases and signs, and on the encoder's vectors if there is one."""
    held = [{*words, *pairs} for words, pairs in map(standing.phrases_of, sentences)]
    uses = Counter(phrase for phrases in held for phrase in phrases)
    known = sorted(phrase for phrase, count in uses.items() if count >= LEAST_USES)
    by_phrase = np.array([[one in phrases for one in known] for phrases in held])
    signs = np.array(list(map(standing.signs_of, sentences)))
    vectors = np.array(encoder.embed_documents(sentences)) if encoder else np.empty((len(held), 0))
    features = np.c_[PHRASE_SCALE * by_phrase, signs, vectors]
    weights = ridge(encoder.name if encoder else "Any embedder", features, targets)
    for_phrases, for_signs, for_vector = np.split(weights, np.cumsum([len(known), signs.shape[1]]))
    fitted = {
        "phrases": dict(zip(known, rounded(PHRASE_SCALE * for_phrases), strict=True)),
        "signs": rounded(for_signs),
        "vector": rounded(for_vector),
    }
    if encoder:
        header = Embedder(encoder).header
        fitted |= {"fingerprint": header.fingerprint, "dimension": header.dimension}
    return fitted


def fit_multilingual(sentences: list[str], targets: np.ndarray, encoder: OnnxEmbeddings) -> dict:
    """Its vectors carry over to other languages, where the English phrases are of no use."""
    asks = [standing.signs_of(sentence)[0] for sentence in sentences]
    features = np.c_[encoder.embed_documents(sentences), asks, np.ones(len(asks))]
    by_vector = rounded(ridge("Its vectors alone", features, targets))
    return fit(sentences, targets, encoder) | {"other_languages": by_vector}


def rounded(weights: np.ndarray) -> list:
    return weights.round(3).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--multilingual", metavar="MODEL")
    model = parser.parse_args().multilingual
    labelled = examples()
    if model:
        multilingual = [fit_multilingual(*labelled, OnnxEmbeddings(model))]
    else:
        multilingual = [one for one in json.loads(FITS.read_bytes()) if "other_languages" in one]
    fits = [fit(*labelled, OnnxEmbeddings()), *multilingual, fit(*labelled)]
    FITS.write_text(json.dumps(fits, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    main()
