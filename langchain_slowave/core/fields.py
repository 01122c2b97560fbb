"""The rules of an entry's fields. Each is declared on the field, and read by the code it binds."""

from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, Literal

Rule = Literal["quotes", "refers", "revises", "internal"]


@dataclass(frozen=True)
class Rules:
    check: object = None
    """The checked type that an imported value must have, where the annotation is not enough."""
    quotes: bool = False
    """It is kept unasked and may quote a memory, so masking and forgetting both reach it."""
    refers: bool = False
    """It holds ids of entries, which change when a scope is copied under another name."""
    revises: bool = False
    """On a revision, it gives a new value for the memory's field of the same name."""
    internal: bool = False
    """It is neither exported nor imported."""


def ruled(default: object = MISSING, **rules: Any) -> Any:
    """A dataclass field with these `Rules`."""
    return field(default=default, metadata={Rules: Rules(**rules)})


def rules_of(record: type) -> dict[str, Rules]:
    return {one.name: one.metadata.get(Rules, Rules()) for one in fields(record)}


def fields_where(record: type, rule: Rule) -> tuple[str, ...]:
    return _fields_where(record, rule)


@cache
def _fields_where(record: type, rule: Rule) -> tuple[str, ...]:
    return tuple(name for name, rules in rules_of(record).items() if getattr(rules, rule))
