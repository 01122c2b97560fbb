"""Reads JSON Lines into claims and entries, and says what is wrong with a line that is neither."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ...core.errors import InvalidInputError
from ...core.records import Entry
from ...core.requests import Claim
from ...core.scopes import check_scope
from ...core.validation import is_blank, parse
from .entry_checks import read_entry

_ONE_PER_LINE = 'Each line must be one JSON object, like {"content": "..."}'
_NOT_UTF8 = (
    "is not UTF-8 text. Save the file as UTF-8, not as UTF-16 or a Windows code page, and "
    "unpack it if it is compressed."
)


@dataclass(slots=True)
class Line:
    number: int
    scope: str | None
    """The scope that the line itself names."""
    item: Claim | Entry
    chars: int


@contextmanager
def naming_line(number: int) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"line {number}: {error}") from None


def read_lines(source: Iterable[str] | Iterable[bytes]) -> Iterator[Line]:
    for number, raw in enumerate(chain.from_iterable(map(_split, source)), start=1):
        with naming_line(number):
            text = _decode(raw).strip()
            if not text:
                continue
            fields = _parse_object(text)
            scope = fields.pop("scope", None)
            scope = None if is_blank(scope) else check_scope(scope)
            item = read_entry(fields) if "kind" in fields else _read_claim(fields)
        yield Line(number, scope, item, len(text))


def _split(raw: object) -> Iterable[object]:
    """A binary file ends its lines at LF alone."""
    return raw.splitlines() or [raw] if isinstance(raw, bytes) else [raw]


def _decode(raw: object) -> str:
    if isinstance(raw, str):
        return raw.removeprefix("\ufeff")
    if not isinstance(raw, bytes):
        raise InvalidInputError(f"must be a line of JSON text, not {type(raw).__name__}")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInputError(_NOT_UTF8) from None


def _parse_object(text: str) -> dict[str, Any]:
    if text.startswith("["):
        raise InvalidInputError(
            f"starts a JSON array. {_ONE_PER_LINE}; `jq -c '.[]'` converts an array."
        )
    if "\x00" in text[:2]:
        raise InvalidInputError(_NOT_UTF8)
    if not text.startswith("{"):
        raise InvalidInputError(
            f"is not a JSON object. {_ONE_PER_LINE}; CSV, YAML and plain text are not read."
        )
    try:
        fields: dict[str, Any] = json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"{_syntax_problem(error)}. {_ONE_PER_LINE}.") from None
    except (ValueError, RecursionError):
        raise InvalidInputError("holds a number too long or a nesting too deep to read") from None
    return fields


def _syntax_problem(error: json.JSONDecodeError) -> str:
    if error.doc == "{":
        return "starts indented JSON, which `jq -c .` converts"
    if error.pos >= len(error.doc) or error.msg.startswith("Unterminated"):
        return "ends in the middle of its JSON, as if cut short or broken over several lines"
    if error.msg == "Extra data":
        return f"has more after its JSON object, from column {error.pos + 1}"
    return f"is not valid JSON at column {error.pos + 1} ({error.msg.removesuffix(' at')})"


def _read_claim(fields: dict[str, Any]) -> Claim:
    if unknown := [name for name in fields if name not in Claim.model_fields]:
        raise InvalidInputError(
            f"has the unknown field {unknown[0][:40]!r}. A claim has scope, "
            f'{", ".join(Claim.model_fields)}; put other data under "metadata".'
        )
    return parse(Claim, fields)
