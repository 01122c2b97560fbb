"""A JSON value as text that a model, and the encoder, can read."""

from typing import Any

_PLAIN_NAMES = frozenset({"content", "text", "memory", "data", "value", "fact"})
"""Fields that hold the thing itself, whose names would add nothing."""


def value_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(value_text, value)))
    if not isinstance(value, dict):
        return "" if value is None else str(value).strip()
    if value.keys() == {"kind", "content"}:  # LangMem's envelope, where kind names a class.
        return value_text(value["content"])
    texts = ((name, value_text(field)) for name, field in value.items())
    return "; ".join(
        text if name in _PLAIN_NAMES else f"{name.replace('_', ' ')}: {text}"
        for name, text in texts
        if text
    )
