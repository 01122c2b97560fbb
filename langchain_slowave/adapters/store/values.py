"""A store's put, checked and turned into what the engine keeps."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from langgraph.store.base import PutOp, get_text_at_path

from ...core.errors import InvalidInputError
from ...core.limits import MAX_ITEM_NAME_CHARS, MAX_TEXT_CHARS
from ...core.records import check_value_size
from ...core.validation import clean_text
from ...engine.items.writing import Put
from ...text.values import value_text

_LONGEST_TTL_MINUTES = 1000 * 365 * 24 * 60


def as_put(op: PutOp, default_fields: Sequence[str] | None) -> Put:
    namespace, key = tuple(op.namespace), str(op.key)
    if op.value is None:
        return Put(namespace, key, None)
    name = "".join([*namespace, key])
    if not namespace or len(name) > MAX_ITEM_NAME_CHARS or clean_text(name) != name:
        raise InvalidInputError(
            f"An item needs a namespace. With its key, that may have {MAX_ITEM_NAME_CHARS:,} "
            "characters, and no NUL or lone surrogate."
        )
    if op.ttl is not None and not 0 <= op.ttl <= _LONGEST_TTL_MINUTES:
        raise InvalidInputError("ttl must be a number of minutes from 0 up, or None")
    value, as_json = _exact_json(op.value)
    fields = default_fields if op.index is None else op.index
    text = "" if fields is False else _indexed_text(value, fields)
    return Put(namespace, key, as_json, clean_text(text[:MAX_TEXT_CHARS]), op.ttl)


def _exact_json(value: object) -> tuple[dict[str, Any], str]:
    if not isinstance(value, Mapping):
        raise InvalidInputError(f"value must be a dict, not {type(value).__name__}")
    try:
        text = json.dumps(dict(value), ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"value must hold only JSON values ({error})") from None
    # A lone surrogate becomes its JSON escape.
    text = text.encode(errors="backslashreplace").decode()
    check_value_size(text)
    if (again := json.loads(text)) != dict(value):
        raise InvalidInputError(
            "value would not come back the same from JSON. Use lists for tuples, and text as keys."
        )
    return again, text


def _indexed_text(value: dict[str, Any], fields: Sequence[str] | None) -> str:
    if fields is None or "$" in fields:
        return value_text(value)
    texts = (_readable(text) for path in fields for text in get_text_at_path(value, path))
    return "; ".join(filter(None, texts))


def _readable(text: str) -> str:
    """LangGraph gives a field that is an object or a list as JSON."""
    with suppress(ValueError):
        return value_text(json.loads(text) if text.startswith(("{", "[")) else text)
    return text
