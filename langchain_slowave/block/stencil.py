"""A block without its stored text: where each quotation came from, and a check of it.

That is all that is kept in order to repeat a block, so erasing a memory leaves no copy behind.
"""

import zlib
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, TypeAlias

from ..core.records import BaseEntry
from .quotes import Parts, Quote, as_json

Stencil: TypeAlias = list[Any]
"""Plain JSON: our own words, and a list for each quotation."""
Versions: TypeAlias = Callable[[str], Iterable[BaseEntry]]
"""Gives whatever may hold a field of the entry with this id, now or at an earlier time."""

_GAP = as_json("[forgotten]")


def stencil_of(parts: Parts) -> Stencil:
    stencil: Stencil = []
    for is_quote, run in groupby(parts, lambda part: isinstance(part, Quote)):
        pieces: list[Any] = list(run)
        if is_quote:
            stencil += [[_check(as_json(quote.value)), *quote[1:]] for quote in pieces]
        else:
            stencil.append("".join(pieces))
    return stencil


def fill(stencil: Stencil, versions: Versions) -> tuple[str, int]:
    """The text, and how many of its quotations have been erased or changed."""
    pieces = [part if isinstance(part, str) else _read(versions, *part) for part in stencil]
    return "".join([piece or _GAP for piece in pieces]), pieces.count(None)


def _read(
    versions: Versions, check: int, entry_id: str, field: str, spans: list[Any], most_chars: int
) -> str | None:
    for entry in versions(entry_id):
        text = as_json(Quote.of(entry, [(a, b) for a, b in spans], most_chars, field).value)
        if _check(text) == check:
            return text
    return None


def _check(text: str) -> int:
    return zlib.crc32(text.encode())
