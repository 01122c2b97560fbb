"""Argument types that show providers a strict schema and accept what models really send."""

import json
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, WithJsonSchema, model_validator

from ...core.validation import AnyCase, is_blank

T = TypeVar("T")


def _parsed(value: object) -> object:
    """JSON text for a list or an object, as that value. Anything else is left as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def _is_left_out(value: object) -> bool:
    # Under strict mode a model may fill in an object that it means to omit.
    if isinstance(value, dict):
        return all(is_blank(item) or item == [] for item in value.values())
    return is_blank(value)


def _as_list(value: object) -> object:
    parsed = _parsed(value)
    items = parsed if isinstance(parsed, list | tuple) else [value]
    return [item for item in items if not is_blank(item)]


def _as_choices(value: object) -> object:
    parsed = _parsed(value)
    return _as_list(parsed.split(",") if isinstance(parsed, str) else parsed)


def _as_object(value: object) -> object:
    value = _parsed(value)
    if not isinstance(value, list):
        return value
    if not all(isinstance(pair, dict) and pair.keys() == {"key", "value"} for pair in value):
        raise ValueError("must be an object, or a list of {key, value}")
    grouped: dict[str, list[object]] = {}
    for pair in value:
        grouped.setdefault(str(pair["key"]), []).append(pair["value"])
    return {key: values if values[1:] else values[0] for key, values in grouped.items()}


# Strict mode would turn a free-form object into one that accepts only {}.
_PAIRS_SCHEMA = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"key": {"type": "string"}, "value": {"type": "string"}},
        "required": ["key", "value"],
    },
}

Choice: TypeAlias = Annotated[T, AnyCase]
Choices: TypeAlias = Annotated[list[Choice[T]], BeforeValidator(_as_choices)]
Many: TypeAlias = Annotated[list[T], BeforeValidator(_as_list)]
Pairs: TypeAlias = Annotated[
    dict[str, Any], BeforeValidator(_as_object), WithJsonSchema(_PAIRS_SCHEMA)
]


def _trim(schema: dict[str, Any]) -> None:
    """LangChain leaves the titles in a nested object, and closes it itself in strict mode."""
    schema.pop("additionalProperties", None)
    for one in (schema, *schema["properties"].values()):
        one.pop("title", None)


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, json_schema_extra=_trim)

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, value: object) -> object:
        value = _parsed(value)
        if not isinstance(value, dict):
            return value
        return {name: item for name, item in value.items() if not _is_left_out(item)}

    def given(self, *, without: set[str] | None = None) -> dict[str, Any]:
        """The arguments that were sent, as keywords for the engine."""
        return self.model_dump(exclude_unset=True, exclude=without)
