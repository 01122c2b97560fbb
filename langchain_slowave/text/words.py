"""Splits text in any language into terms: stems, identifiers and character pairs."""

import re
import unicodedata
import zlib
from functools import lru_cache
from typing import NamedTuple

import regex
import Stemmer

from . import english, languages

# Spaces do not mark where the words of these scripts end.
_UNSPACED = (
    r"[\p{L}\p{M}]&&[\p{Line_Break=SA}\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}]"
)
_UNSPACED = rf"[{_UNSPACED}--\p{{Inherited}}]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}--\p{{Variation_Selector}}]"
_RUN = rf"{_LETTER}{{1,64}}"
_WORD = regex.compile(rf"(?V1)({_UNSPACED}+)|{_RUN}(?:(?:[\-./:@'’]|_{{1,2}}){_RUN}){{0,15}}")
_PART = regex.compile(rf"(?V1){_RUN}")
_CAMEL_PART = regex.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_IDENTIFIER = re.compile(r"\w[_./@]+\w\w|[a-z]{2}[A-Z]|[^\W\d]-?\d|\d-\d")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
"""Latin and Cyrillic accents, and the vowel points of Hebrew and Arabic, are often left out."""
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_RUSSIAN_ENDING = re.compile(
    r"(?<=\w\w\w)(?:[аяиы]ми|[ое]го|[ое]му|[аяиы]х|[аяоеиы]м|[ое]в|[аяеи]ть|[аяи]?[еиую]т|[еи]шь"
    r"|[аяеи]л[аио]?|[аеиоуыьюя]{1,2})(?:с[яь])?$"
)
# A sign, a decimal point and a symbol change what a text says; other punctuation does not.
_WORD_OR_SYMBOL = regex.compile(
    rf"(?V1){_UNSPACED}|(?:(?<![\w\-])[\-−](?=\d))?(?:\d+(?:[.,:/]\d+)+|{_LETTER}+(?:['’]{_LETTER}+)*)"
    r"|[+<=>%$¢-¥₠-₿\u2600-\u27bf\U0001f300-\U0001faff]|(?<=\w)#"
)

_STOP_WORDS = frozenset(f"{english.STOP_WORDS} {languages.STOP_WORDS}".split())

_LONGEST_CACHED = 40
"""Text with no spaces, such as Chinese, is one long word that never comes again."""

LEAST_COPIED_WORDS = 3
"""A shorter text, like "yes" or "Postgres", turns up in places where it is no copy."""


class Term(NamedTuple):
    stem: str
    start: int
    end: int
    is_identifier: bool = False


def find_terms(text: str) -> list[Term]:
    """Every term in order. An identifier gives itself and then its parts."""
    terms: list[Term] = []
    for match in _WORD.finditer(text):
        start, end = match.span()
        if match[1]:
            pairs = range(start, max(end - 1, start + 1))
            terms += [Term(text[at : min(at + 2, end)], at, min(at + 2, end)) for at in pairs]
        else:
            for stem, first, last, is_identifier in _terms_of_word(match[0]):
                terms.append(Term(stem, start + first, start + last, is_identifier))
    return terms


def stems_of(text: str) -> set[str]:
    stems: set[str] = set()
    for word in set(text.split()):
        stems.update(
            _stems_in(word) if len(word) <= _LONGEST_CACHED else _stems_in.__wrapped__(word)
        )
    return stems


def term_key(stem: str) -> int:
    return zlib.crc32(stem.encode())


def find_words(text: str) -> list[Term]:
    """Every word as it stands, with only its case and apostrophes taken out."""
    return [Term(_plain(match[0]), *match.span()) for match in _WORD_OR_SYMBOL.finditer(text)]


def wording(text: str) -> str:
    """Equal for the same words in the same order, whatever the case, spacing and punctuation."""
    return _plain(" ".join(_WORD_OR_SYMBOL.findall(text)) or text.strip())


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text.casefold()).replace("'", "").replace("’", "")


@lru_cache(maxsize=1 << 15)
def _stems_in(word: str) -> tuple[str, ...]:
    return tuple(term.stem for term in find_terms(word))


@lru_cache(maxsize=1 << 15)
def _terms_of_word(word: str) -> tuple[Term, ...]:
    if word.lower().endswith(english.NEGATED_ENDINGS):
        return ()
    word = english.CLITIC.sub("", word)
    parts = list(_PART.finditer(word))
    whole = []
    if _IDENTIFIER.search(word):
        whole = [Term(fold(word), 0, len(word), is_identifier=True)]
        if word.isascii():
            parts = list(_CAMEL_PART.finditer(word))
    kept = [
        part
        for part in parts
        if fold(part[0]) not in _STOP_WORDS or part[0] in english.ABBREVIATIONS
    ]
    return (*whole, *(Term(_stem(fold(part[0])), *part.span()) for part in kept))


def fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold()))


def _stem(word: str) -> str:
    if _CYRILLIC.match(word):
        return _RUSSIAN_ENDING.sub("", word)
    # A stemmer must not be shared between threads, and one with no cache is cheap to make.
    return str(Stemmer.Stemmer(english.STEMMER, 0).stemWord(word)) or word
