"""Matches the cue against chosen rows, word by word."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, compare, ranges, starts_of, weighted
from ..core.weights import Weights
from ..index.scope_index import ScopeIndex
from ..index.tables import Table
from ..reading.names import SUBJECT
from ..text.dates import Period
from .fitted_cue import FittedCue

_SAME_WORD = 0.7
"""The very same word is this much nearer than its context alone makes it."""
_LEAST_SPAN = 0.3
"""Keeps a word that nothing matches well from counting in full for its closest row."""
_UNRELATED_ROWS = 5
"""They stand for the unrelated memories that a small scope does not have yet."""
_USUAL = 0.4
"""This share of the mean similarity counts for nothing, since every candidate has it."""
_CHANCE_SIGNS = 0.05
"""The closest of a row's words shares this many more signs with any word, by chance."""

_VAGUER = 7
"""A row that speaks of a period so much longer than the cue's, such as a year, is no match."""
_YEAR_DAYS = 365.2425
_DAYS_TOLD_AFTER = 5.0
"""An event is often told some days after it, and seldom before."""


class Match(NamedTuple):
    """Each array has an entry for each row matched."""

    rows: Array
    similarity: Array
    """A column for each cue word, to its closest word in the row; then one for pooled vectors."""
    cosine: Array
    """Between the pooled vectors as they are, whatever else the scope holds."""
    subject: Array
    """The share of the row's subject that the cue names."""
    dated: Array

    def joined(self, other: "Match") -> "Match":
        return Match(*map(np.concatenate, zip(self, other, strict=True)))


class Scale(NamedTuple):
    """Turns similarity into activation, in the same way for every scope of a query."""

    usual: Array
    """For each entry of the cue, the similarity that counts for nothing."""
    spans: Array
    shares: Array
    """Each entry's weight in a score."""
    meaning: float
    best: float
    """The best row's match."""

    def activation(self, match: Match) -> Array:
        active: Array = np.maximum(match.similarity - self.usual, 0) / self.spans
        return active


def fit_scale(matches: list[Match], fitted: FittedCue, weights: Weights) -> Scale:
    similarity = np.concatenate([match.similarity for match in matches])
    mean = similarity.sum(axis=0) / (len(similarity) + _UNRELATED_ROWS)
    usual = _USUAL * mean
    usual[:-1] = (usual[:-1] + _CHANCE_SIGNS) * bool(fitted.signs.size)
    spans = np.maximum(similarity.max(axis=0) - usual, 0) + _LEAST_SPAN
    meaning = weights.meaning if fitted.signs.size else weights.meaning_without_tokens
    shares = np.append(fitted.shares * (1 - meaning), np.float32(meaning))
    best = float(weighted(np.maximum(similarity - usual, 0) / spans, shares).max())
    # Halfway to scaling the best match to 1, so a cue that fits nothing still scores low.
    root = max(best, 1e-6) ** 0.5
    return Scale(usual, spans, shares / root, meaning, best / root)


def match_rows(index: ScopeIndex, rows: Array, fitted: FittedCue) -> Match:
    similarity = np.empty((len(rows), len(fitted.keys) + 1), np.float32)
    similarity[:, :-1], named = match_words(index, index.rows, rows, fitted)
    # A passage is as close to the cue as its closest statement.
    cosines = match_meaning(index, index.statements_of(rows), fitted)
    starts = starts_of(index.rows["statements"][rows])
    similarity[:, -1], cosine = np.maximum.reduceat(cosines, starts, axis=1)
    subject = np.minimum(named / np.maximum(index.rows["subject_terms"][rows], 1), 1)
    return Match(rows, similarity, cosine, subject, date_match(index, rows, fitted))


def match_meaning(index: ScopeIndex, statements: Array, fitted: FittedCue) -> Array:
    """Two rows of cosines: without what the whole scope has in common, and with it."""
    dots = compare(index.statements["vector"][statements], fitted.vectors, "dot") * fitted.scales
    cosines: Array = dots.reshape(len(statements), 2, -1).max(axis=2).T
    scaled: Array = cosines * index.statements["scale"][statements]
    return scaled


def match_words(
    index: ScopeIndex, table: Table, chosen: Array, fitted: FittedCue
) -> tuple[Array, Array]:
    """For rows or statements: each cue word's closest word, and how many name the subject."""
    counts = table["terms"][chosen]
    terms, starts = ranges(table["first_term"][chosen], counts), starts_of(counts)
    distances, hits = term_distances(index, terms, fitted)
    closest = 1 - np.minimum.reduceat(distances, starts, axis=1).T / _unrelated(fitted)
    holders = starts.searchsorted(hits, side="right") - 1
    in_subject = index.terms["flags"][terms[hits]] & SUBJECT > 0
    return closest, np.bincount(holders[in_subject], minlength=len(chosen))


def term_distances(index: ScopeIndex, terms: Array, fitted: FittedCue) -> tuple[Array, Array]:
    """From each cue word to each term, in differing bits; and the terms that are cue words."""
    unrelated = _unrelated(fitted)
    if fitted.signs.size:
        distances = compare(fitted.signs, index.terms["signs"].take(terms, axis=0), "hamming")
        distances[~fitted.signs.any(axis=1)] = unrelated
    else:
        distances = np.full((len(fitted.keys), len(terms)), unrelated, np.float32)
    # Flat, because `nonzero` is many times slower in two dimensions.
    same = np.divmod(np.flatnonzero(fitted.keys[:, None] == index.terms["key"][terms]), len(terms))
    distances[same] = np.minimum(distances[same], unrelated / 2) * _SAME_WORD
    return distances, same[1]


def date_match(index: ScopeIndex, rows: Array | slice, fitted: FittedCue) -> Array:
    """From 0 to 1: whether a row is dated in, or speaks of, a period that the cue names."""
    if not fitted.periods:
        return np.zeros(len(index.rows["when"][rows]), np.float32)
    days = index.rows["day"][rows]
    first, last = index.rows["first_day"][rows], index.rows["last_day"][rows]
    match = np.zeros(len(days), np.float32)
    for period in fitted.periods:
        length = period.last - period.first
        begins = _days_after(first, period)
        is_as_precise = (last - first <= _VAGUER * (length + 1)) & (first > 0)
        match[is_as_precise & (begins <= length) & (begins + last - first >= 0)] = 1
        # "Book it for today" is not asking for whatever was stored today.
        if period.yearly or period.first < fitted.today:
            after = _days_after(days, period)
            outside = np.maximum(-after, (after - length) / _DAYS_TOLD_AFTER)
            np.maximum(match, np.exp(-np.maximum(outside, 0)), out=match, casting="same_kind")
    return match


def _days_after(days: Array, period: Period) -> Array:
    after: Array = days - period.first
    if period.yearly:
        after = after - np.rint(np.rint(after / _YEAR_DAYS) * _YEAR_DAYS)
    return after


def _unrelated(fitted: FittedCue) -> int:
    """Unrelated vectors differ in half of their signs."""
    return max(4 * int(fitted.signs.shape[1]), 1)
