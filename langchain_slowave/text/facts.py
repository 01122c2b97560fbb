"""Finds where a text states a fact, given that it is known to. It never decides that it does.

A claim is seldom worded as the sentence that it was learned from, and that sentence may say other
things too. This picks out the words that carry the claim, so that the rest can stay.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from operator import contains
from typing import NamedTuple, Self

from . import english
from .frames import QUESTION_MARK
from .sentences import Span, split_sentences
from .words import LEAST_COPIED_WORDS, Term, find_terms, find_words, stems_of, term_key

FORGOTTEN = "[forgotten]"

_THAT = "dass daß что що że že hogy että"
"""These languages put a comma before "that", where it parts no two statements."""
_CLAUSE_END = re.compile(
    rf"[,;:]\s++(?!(?:{_THAT.replace(' ', '|')})\b)|[，、；：]|\s[-–—]+\s"
    rf"|\s(?={english.JOINING_WORD}\s)",
    re.I,
)
# "Anna's" and "d'Anna" name Anna, but "don't" names no Don and "O'Neil" no Neil.
_APOSTROPHE = re.compile(r"(?<!^O)['’ʼ](?![tT]$)")
_LIGHT = stems_of(f"{english.LIGHT_WORDS} {_THAT}")
_UNSAID = stems_of(FORGOTTEN)
_STOPS = ".!?。！？ \n"
_STEM_LETTERS = 5
"""Enough to tell words apart, and few enough for "allergy" to meet "allergic"."""
_LEAST_OF_FACT, _LEAST_OF_CLAUSE = 1 / 3, 1 / 2
"""A clause states the fact if it holds this much of it, or is this much made of it."""
_LONG_WORD = 7
"""A word this long is rare enough to mean the same thing wherever it is in one message."""
_MOST_ASKING_WORDS = 2
"""More telling words than "please forget" has may be another statement."""
ALL_BITS, SHADOW_BITS, MOST_SHADOW_WORDS = 0xFFFFFFFF, 0xFFFF, 200

Keys = tuple[int, ...]


class Word(NamedTuple):
    key: int
    weight: int
    """Longer words and names tell more."""
    is_name: bool
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Fact:
    """A text's telling words, and all its words in order, as hashes."""

    words: tuple[Word, ...]
    wording: Keys
    key_words: frozenset[int]
    """Any of these gives the fact away: its names, its longest other word and its last."""
    bits: int = ALL_BITS
    """The part of each hash that is kept."""

    @classmethod
    def of(cls, text: str) -> Self:
        words = {word.key: word._replace(start=0, end=0) for word in _words(text, ALL_BITS)}
        telling = [word for word in words.values() if word.weight > 1] or list(words.values())
        plain = sorted((word for word in telling if not word.is_name), key=lambda word: word.weight)
        long = [word for word in plain[-1:] if word.weight >= _LONG_WORD or plain == telling]
        chosen = [*long, *telling[-1:], *(word for word in telling if word.is_name)]
        return cls((*words.values(),), wording_keys(text), frozenset(word.key for word in chosen))

    def blurred(self) -> "Fact":
        words = (w._replace(key=w.key & SHADOW_BITS) for w in self.words[:MOST_SHADOW_WORDS])
        key_words = frozenset(blurred(sorted(self.key_words)))
        return Fact(tuple(words), blurred(self.wording), key_words, SHADOW_BITS)

    @property
    def is_short(self) -> bool:
        return len(self.wording) < LEAST_COPIED_WORDS

    @property
    def telling(self) -> Keys:
        return tuple(word.key for word in self.words if word.weight > 1)

    def is_told_by(self, keys: set[int]) -> bool:
        """Whether they are half of its key words or, if it has none, all of its words."""
        if self.key_words:
            return 2 * len(keys & self.key_words) >= len(self.key_words)
        return bool(self.words) and keys.issuperset(word.key for word in self.words)

    def locate(self, text: str, *, is_request: bool = False) -> list[Span]:
        """The words of a linked text that state this fact, or ask about it.

        A request to forget need not name the fact at all, so there a clause has to be plain.
        """
        clauses = [_Clause(text, *span, self) for span in split_clauses(text)]
        if is_request and clauses[1:]:
            clauses = [clause for clause in clauses if clause.is_plainly_about_it]
        lacking = {word.key: word.weight for word in self.words}
        chosen: list[_Clause] = []
        while clauses and lacking:
            best = max(clauses, key=lambda clause: clause.in_order(lacking))
            if not best.states(lacking):
                break
            chosen.append(best)
            clauses.remove(best)
            lacking = {key: weight for key, weight in lacking.items() if key not in best.keys}
        turning = {clause.key_word for clause in chosen if not is_request}
        chosen += [clause for clause in clauses if clause.keys & turning and clause.is_same_matter]
        return sorted(span for clause in chosen for span in clause.spans(is_request))

    def quotes_in(self, text: str) -> list[Span]:
        """Where the text has exactly its words, with or without an ending such as "'s"."""
        words, size = find_words(text), len(self.wording)
        forms = [_forms(text[word.start : word.end], self.bits) for word in words]
        starts = range(len(words) - size + 1) if size else ()
        found = (at for at in starts if self.wording[0] in forms[at])
        found = (at for at in found if all(map(contains, forms[at : at + size], self.wording)))
        return [(words[at].start, words[at + size - 1].end) for at in found]


def blurred(keys: Sequence[int]) -> Keys:
    return tuple(key & SHADOW_BITS for key in keys[:MOST_SHADOW_WORDS])


def wording_keys(text: str, bits: int = ALL_BITS) -> Keys:
    return tuple(term_key(word.stem) & bits for word in find_words(text))


def telling_keys(text: str, bits: int = ALL_BITS) -> list[int]:
    return [word.key for word in _words(text, bits)]


def whole_spans(text: str) -> Callable[[Span, bool], bool]:
    """A test of whether a span is whole clauses or, if asked, whole sentences."""
    edges: dict[bool, set[int]] = {False: set(), True: set()}
    for is_sentence, split in ((False, split_clauses), (True, split_sentences)):
        for start, end in split(text):
            if words := find_words(text[start:end]):
                own = words[0].start, words[_is_joined(words)].start, words[-1].end
                edges[is_sentence].update(start + edge for edge in own)
    return lambda span, sentences: edges[sentences].issuperset(span)


def split_clauses(text: str) -> list[Span]:
    spans = []
    for start, end in split_sentences(text):
        cuts = [start, *(match.end() for match in _CLAUSE_END.finditer(text, start, end)), end]
        spans += [(first, last) for first, last in pairwise(cuts) if first < last]
    return spans


def cut(text: str, spans: Iterable[Span]) -> str:
    """The text with a mark in place of each span."""
    pieces: list[str] = []
    at = 0
    for start, stop in sorted(spans):
        # The full stop stays, so that the mark does not join the next sentence.
        end = start + len(text[start:stop].rstrip(_STOPS))
        if start >= at and (not pieces or text[at:start].strip()):
            pieces += [text[at:start], FORGOTTEN]
        at = max(at, end)
    return "".join([*pieces, text[at:]])


def tidied(text: str) -> str:
    """Without the sentences of which only a mark is left."""
    sentences = (text[start:end] for start, end in split_sentences(text))
    return "".join(s for s in sentences if FORGOTTEN not in s or stems_of(s) - _UNSAID).strip()


@lru_cache(maxsize=1 << 15)
def _forms(word: str, bits: int) -> Keys:
    return wording_keys(f"{word} {_APOSTROPHE.sub(' ', word)}", bits)


def _is_joined(words: list[Term]) -> bool:
    return len(words) > 1 and bool(re.fullmatch(english.JOINING_WORD, words[0].stem))


def _words(text: str, bits: int, offset: int = 0) -> Iterator[Word]:
    for term in find_terms(text):
        spelled = text[term.start : term.end]
        is_exact = term.is_identifier or not spelled.isalpha()
        is_name = is_exact or (spelled[0].isupper() and (term.start > 0 or spelled.isupper()))
        if term.stem not in _UNSAID:
            key = term_key(term.stem if is_exact else term.stem[:_STEM_LETTERS]) & bits
            weight = 1 if term.stem in _LIGHT else max(len(spelled), 2) * (1 + is_name)
            yield Word(key, weight, is_name, offset + term.start, offset + term.end)


class _Clause:
    def __init__(self, text: str, start: int, end: int, fact: Fact) -> None:
        self._text, self._start, self._fact = text[start:end], start, fact
        self._words = list(_words(self._text, fact.bits, start))
        self._places = {word.key: place for place, word in enumerate(fact.words)}
        self._shared = [word for word in self._words if word.key in self._places]
        self.keys = {word.key for word in self._shared}

    @property
    def key_word(self) -> int:
        """Of the fact's words that it has, the last name, or else a long word, or else the last."""
        own = [word for word in reversed(self._fact.words) if word.key in self.keys]
        return max(
            own, key=lambda w: (w.is_name, w.weight * (w.weight >= _LONG_WORD), w.weight > 1)
        ).key

    @property
    def is_same_matter(self) -> bool:
        """Whether it asks, or else names nobody whom the fact does not."""
        others = (word for word in self._words if word.key not in self._places)
        people = english.OTHER_PEOPLE.findall(self._text)
        strangers = (self.keys.isdisjoint(telling_keys(one, self._fact.bits)) for one in people)
        is_about_others = any(word.is_name for word in others) or any(strangers)
        order = [self._places[word.key] for word in self._shared if word.is_name]
        is_turned_round = order != sorted(order)
        return bool(QUESTION_MARK.search(self._text)) or not (is_about_others or is_turned_round)

    @property
    def is_plainly_about_it(self) -> bool:
        """Whether it has two of the fact's words or most of its weight, and no one else in it."""
        weights = [word.weight * (1 if word.key in self.keys else -1) for word in self._fact.words]
        return (len(self.keys) > 1 or sum(weights) > 0) and self.is_same_matter

    def in_order(self, lacking: dict[int, int]) -> tuple[int, float]:
        """The weight of the fact that it holds in the fact's own order, then how little else."""
        best: dict[int, int] = {}
        for word in self._shared:
            if word.key in lacking:
                place = self._places[word.key]
                before = max((weight for at, weight in best.items() if at < place), default=0)
                best[place] = max(best.get(place, 0), before + lacking[word.key])
        return max(best.values(), default=0), len(self._shared) / max(len(self._words), 1)

    def states(self, lacking: dict[int, int]) -> bool:
        new = {word.key: word for word in self._shared if word.key in lacking}
        weight = sum(lacking[key] for key in new)
        if weight <= len(new) < sum(lacking.values()) or not new:  # Only light words.
            return False
        return (
            any(word.is_name for word in new.values())
            or weight >= _LEAST_OF_FACT * sum(word.weight for word in self._fact.words)
            or sum(w.weight for w in new.values())
            >= _LEAST_OF_CLAUSE * sum(w.weight for w in self._words)
        )

    def spans(self, is_request: bool) -> list[Span]:
        """All of it if it says nothing else, and otherwise each run of the fact's words."""
        others = [word for word in self._words if word.key not in self.keys and word.weight > 1]
        asking = [word for word in others if is_request and word.start < self._shared[0].start]
        if others == asking[:_MOST_ASKING_WORDS]:
            words = find_words(self._text)
            return [(self._start + words[_is_joined(words)].start, self._start + words[-1].end)]
        runs = ([*run] for ours, run in groupby(self._words, lambda w: w.key in self.keys) if ours)
        telling = (run for run in runs if any(word.weight > 1 for word in run))
        return [(run[0].start, max(word.end for word in run)) for run in telling]
