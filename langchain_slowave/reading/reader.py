"""The reader: a small model of our own that tags each sentence in the context of its message."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..encoding.bases import FITTED, Base
from ..encoding.networks import BaseNetwork
from ..encoding.tokenizer import load_tokenizer
from ..text.sentences import Span, is_run_on
from .tags import IS_FOREIGN, LASTS, OF_OTHERS, OF_REPLIES, STARTS_SENTENCE, Tag
from .tokens import Tokens, framed, tokens_of

_WINDOW_TOKENS = 192
"""A longer message is read in windows, each between the message's first and last sentence."""
_EDGE_TOKENS = _WINDOW_TOKENS // 6
_LEAST_PIECE_TOKENS = 4
_ONE_BREATH_CHARS = 100
"""A cut may bend a fact, so a line this short is cut only to keep out what would mislead."""
_MISLEADS = [Tag.PRIVATE, Tag.TEMPORARY, Tag.NOT_THEIRS]


class Tagged(NamedTuple):
    """A sentence, or a part of one that runs on, with the chance of each tag."""

    start: int
    end: int
    tags: Array
    is_foreign: bool = False


class Reader:
    def __init__(self, base: Base, weights: Path, tokenizer: Path) -> None:
        with (FITTED / f"{base.name}.npz").open("rb") as file:
            fitted = dict(np.load(file))
        self._network, self._tokenizer = (
            BaseNetwork(base, weights, fitted),
            load_tokenizer(tokenizer),
        )
        self._head = np.ascontiguousarray(fitted["head"].T, np.float32)
        self._bias = fitted["head.bias"].astype(np.float32)
        # A turn's request is read as a cue, and a moment later as a memory.
        self._outputs = lru_cache(maxsize=32)(self._run)

    def read(
        self, text: str, spans: Sequence[Span], *, is_reply: bool, question: str | None
    ) -> list[list[Tagged]]:
        """For each sentence, its parts. `question` is what the assistant had just asked."""
        sentences = [self._tokens(text, *span) for span in spans]
        possible, read = OF_REPLIES if is_reply else OF_OTHERS, []
        for window in _windows(sentences):
            before = [_as_context(sentences[0])] * (window[0] > 0)
            after = [_as_context(sentences[-1])] * (window[-1] < len(spans) - 1)
            own = [*before, *(sentences[at] for at in window), *after]
            joined = Tokens(
                *([x for part in parts for x in part] for parts in zip(*own, strict=True))
            )
            tokens = framed(self._tokenizer, joined, is_reply=is_reply, question=question)
            outputs, starts = self._outputs(tuple(tokens.ids)), np.array(tokens.starts)
            for start, end in (spans[at] for at in window):
                inside = (start <= starts) & (starts < end)
                read.append(_parts(text, (start, end), outputs[inside], starts[inside], possible))
        return read

    def _tokens(self, text: str, start: int, end: int) -> Tokens:
        ending = "\n" * text[end : end + 3].lstrip(" \r").startswith("\n")
        ids, starts = tokens_of(self._tokenizer, text[start:end] + ending, start)
        return Tokens(ids[:_WINDOW_TOKENS], starts[:_WINDOW_TOKENS])

    def _run(self, ids: tuple[int, ...]) -> Array:
        outputs: Array = np.einsum("td,od->to", self._network(ids), self._head) + self._bias
        return outputs


def _windows(sentences: list[Tokens]) -> Iterator[range]:
    first = size = 0
    for at, sentence in enumerate(sentences):
        if size + len(sentence.ids) > _WINDOW_TOKENS:
            yield range(first, at)
            first, size = at, 0
        size += len(sentence.ids)
    yield range(first, len(sentences))


def _as_context(sentence: Tokens) -> Tokens:
    ids = sentence.ids[:_EDGE_TOKENS]
    return Tokens(ids, [-1] * len(ids))


def _parts(text: str, span: Span, outputs: Array, starts: Array, possible: slice) -> list[Tagged]:
    """Dictation and hasty typing run sentences together. They are parted only where it matters."""
    if not len(outputs):  # It is made of characters that the tokenizer drops.
        return [Tagged(*span, np.eye(len(Tag))[Tag.SOCIAL])]
    cuts = [0]
    if is_run_on(text[slice(*span)]):
        begins = (outputs[:, STARTS_SENTENCE] > 0) & (np.diff(starts, prepend=-1) > 0)
        for at in begins[: 1 - _LEAST_PIECE_TOKENS].nonzero()[0].tolist():
            cuts += [at] * (at - cuts[-1] >= _LEAST_PIECE_TOKENS)
    pieces = list(pairwise([*cuts, len(outputs)]))
    if pieces[1:]:
        read = {piece: _tags(outputs[slice(*piece)], possible) for piece in pieces}
        lasting = max(read.values(), key=lambda tags: tags[LASTS].sum())
        is_harmless = all(tags[_MISLEADS].sum() < 0.5 for tags in read.values())
        if span[1] - span[0] <= _ONE_BREATH_CHARS and is_harmless and _fate(lasting) == 0:
            return [Tagged(*span, lasting, bool(outputs[:, IS_FOREIGN].sum() > 0))]
        # What is said around a private matter, in one breath, may give it away too.
        fates = {piece: _fate(tags) for piece, tags in read.items()}
        if set(fates.values()) == {1, 2}:
            private = max(read.values(), key=lambda tags: tags[Tag.PRIVATE])
            return [Tagged(*span, private, bool(outputs[:, IS_FOREIGN].sum() > 0))]
        runs = groupby(pieces, fates.get)
        pieces = [(run[0][0], run[-1][1]) for run in (list(run) for _, run in runs)]
    bounds = [span[0], *(int(starts[first]) for first, _ in pieces[1:]), span[1]]
    return [
        Tagged(
            start,
            start + len(text[start:end].rstrip()),
            _tags(outputs[first:last], possible),
            bool(outputs[first:last, IS_FOREIGN].sum() > 0),
        )
        for (first, last), (start, end) in zip(pieces, pairwise(bounds), strict=True)
    ]


def _tags(outputs: Array, possible: slice) -> Array:
    tags, odds = np.zeros(len(Tag)), np.exp(outputs[:, possible].mean(axis=0))
    tags[possible] = odds / odds.sum()
    return tags


def _fate(tags: Array) -> int:
    lasts, private = tags[LASTS].sum(), tags[Tag.PRIVATE]
    return int(np.argmax([lasts, private, 1 - lasts - private]))
