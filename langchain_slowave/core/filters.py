"""Filters on a JSON object, with the operators of LangGraph's store."""

import operator
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator

from .errors import InvalidInputError
from .validation import OptionalJson

_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}
_OPERATORS = ("$eq", "$ne", *_ORDERS)


def check_filter(conditions: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
    for wanted in (conditions or {}).values():
        if not _has_operators(wanted):
            check_filter(wanted if isinstance(wanted, Mapping) else None)
        elif unknown := [name for name in wanted if name not in _OPERATORS]:
            raise InvalidInputError(
                f"filter has the unknown operator {unknown[0]!r}. Use {', '.join(_OPERATORS)}."
            )
    return conditions or None


Filter = Annotated[OptionalJson, AfterValidator(check_filter)]


def passes(fields: Mapping[str, Any], conditions: Mapping[str, Any]) -> bool:
    return all(_fits(fields.get(name), wanted) for name, wanted in conditions.items())


def _fits(value: Any, wanted: Any) -> bool:
    if _has_operators(wanted):
        return all(_compares(value, name, other) for name, other in wanted.items())
    if isinstance(wanted, Mapping):
        return isinstance(value, Mapping) and passes(value, wanted)
    if isinstance(wanted, list | tuple):
        is_alike = isinstance(value, list) and len(value) == len(wanted)
        return is_alike and all(map(_fits, value, wanted))
    return bool(value == wanted)


def _has_operators(wanted: Any) -> bool:
    return isinstance(wanted, Mapping) and any(str(name).startswith("$") for name in wanted)


def _compares(value: Any, name: str, other: Any) -> bool:
    if name not in _ORDERS:
        return bool(value == other) == (name == "$eq")
    try:
        return _ORDERS[name](float(value), float(other))
    except (TypeError, ValueError, OverflowError):
        # Texts such as ISO dates have an order too. A missing value has none.
        return isinstance(value, str) and isinstance(other, str) and _ORDERS[name](value, other)
