"""How far a sentence is a standing statement, and how far it announces a change.

A standing statement is a fact, preference, rule or event, as against a request or a thank-you.
Both scores are ridge regressions, which `training/fit.py` fits and writes to `standing.json`.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..encoding.base import Vectors
from ..text import english
from ..text.frames import QUESTION_MARK

STANDS = 0.35
"""From this score up, a sentence is worth showing whatever the request."""

_WORD = re.compile(r"[\w']+|[?!:]")
_PLAINLY_ENGLISH = frozenset(english.ONLY_ENGLISH.split())
_DIGIT = re.compile(r"\d")
_LONG_CHARS = 150
_FAMILIAR = 0.45
"""The fitted words decide alone once they are this share of a sentence's words."""
_UNDECIDED = 0.6
"""What a sentence in another language gets, unless it asks or is only a word or two."""
_SHORT_BYTES = 16


def phrases_of(sentence: str) -> tuple[list[str], list[str]]:
    """Its words, and its pairs of words. The first and the last word also pair with the edges."""
    words = _WORD.findall(sentence.lower().replace("’", "'"))
    return words, [f"{first} {second}" for first, second in pairwise(["^", *words, "$"])]


def signs_of(sentence: str) -> list[float]:
    return [
        bool(QUESTION_MARK.search(sentence[-2:])),
        min(len(sentence), _LONG_CHARS) / _LONG_CHARS,
        bool(_DIGIT.search(sentence)),
        bool(english.FIRST_PERSON.search(sentence)),
        bool(english.CHANGE_OR_RULE.search(sentence)),
        1,
    ]


@cache
def _fits() -> list[dict[str, Any]]:
    fits: list[dict[str, Any]] = json.loads(
        files(__package__).joinpath("standing.json").read_bytes()
    )
    return fits


class StandingScore:
    """An embedder with a fit of its own adds its vector to the words. Any other has words alone."""

    def __init__(self, is_embedder: Callable[[str, int], bool]) -> None:
        *particular, general = _fits()
        ours = (fit for fit in particular if is_embedder(fit["fingerprint"], fit["dimension"]))
        fit = next(ours, general)
        self._phrases: dict[str, list[float]] = fit["phrases"]
        self._signs = np.array(fit["signs"])
        self._vector = np.array(fit["vector"]).reshape(-1, 2)
        self._other_languages = np.array(fit.get("other_languages", ()))

    def __call__(self, sentence: str, vector: Vectors) -> Array:
        """The standing score and the change score, each from 0 to 1."""
        words, pairs = phrases_of(sentence)
        signs = signs_of(sentence)
        known = [self._phrases[one] for one in {*words, *pairs} if one in self._phrases]
        scores = signs @ self._signs + np.sum(known, axis=0)
        scores += np.einsum("d,ds->s", vector[: len(self._vector)], self._vector)
        if (trust := self._familiarity(sentence, words)) < 1:
            scores = trust * scores + (1 - trust) * self._unfamiliar(sentence, vector, signs[0])
        clipped: Array = np.clip(scores, 0, 1)
        return clipped

    def _familiarity(self, sentence: str, words: list[str]) -> float:
        """From 0 to 1: how far the sentence is in the language that the fit was made on."""
        if sentence.isascii() and not _PLAINLY_ENGLISH.isdisjoint(words):
            return 1
        letters = [word for word in words if word[0].isalpha()]
        known = sum(word in self._phrases for word in letters if len(word) > 2 or len(letters) < 3)
        return min(known / max(len(letters), 1) / _FAMILIAR, 1)

    def _unfamiliar(self, sentence: str, vector: Vectors, asks: float) -> Array:
        if len(self._other_languages):
            by_vector: Array = np.einsum("d,ds->s", np.r_[vector, asks, 1], self._other_languages)
            return by_vector
        length = min(len(sentence.encode()) / _SHORT_BYTES, 1)
        return np.array([_UNDECIDED * length * (1 - asks / 2), 0])
