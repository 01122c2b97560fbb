"""Stored text, as the block shows it. It is always a JSON string, so it can imitate nothing."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

from ..core.records import BaseEntry
from ..text.frames import excerpt
from ..text.sentences import Span
from ..text.shortening import opening_of

# JSON leaves these alone, yet they could start a line, close a tag or open a second block.
_UNSAFE = re.compile(r"[\x85\u2028\u2029]|<(?=\s*(/|recalled_memory))", re.IGNORECASE)
_AS_JSON = json.JSONEncoder(ensure_ascii=False).encode


class Quote(NamedTuple):
    """Part of an entry, which knows where it came from, so that it can be read there again."""

    value: Any
    entry_id: str
    field: str
    spans: Sequence[Span]
    most_chars: int

    @classmethod
    def of(
        cls,
        entry: BaseEntry,
        spans: Sequence[Span] = (),
        most_chars: int = 0,
        field: str = "content",
    ) -> Self:
        """With no spans it is the whole field, and with no limit it is not shortened."""
        value = getattr(entry, field, None)
        if isinstance(value, str):
            value = excerpt(value, spans) if spans else value
            value = opening_of(value, most_chars) if most_chars else value
        elif isinstance(value, tuple) and spans:  # The span picks one item.
            value = "".join(value[slice(*spans[0])])
        return cls(value, entry.id, field, spans, most_chars)


Parts: TypeAlias = list[str | Quote]
"""A piece of the block. Its plain strings are our own words, and never a user's."""


def as_json(value: object) -> str:
    quoted = _AS_JSON(value)
    if quoted.isascii() and "<" not in quoted:
        return quoted
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def text_of(parts: Iterable[str | Quote]) -> str:
    return "".join([part if isinstance(part, str) else as_json(part.value) for part in parts])


def joined(separator: str, pieces: Iterable[Parts]) -> Parts:
    return [part for piece in pieces for part in (separator, *piece)][1:]
