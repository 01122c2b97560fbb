"""Checked value types. Every way into the store validates with these."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import wraps
from typing import Annotated, Any, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    validate_call,
)
from pydantic_core import to_jsonable_python

from .errors import InvalidInputError
from .limits import MAX_JSON_BYTES, MAX_JSON_DEPTH, MAX_LABEL_CHARS, MAX_LIMIT, MAX_TEXT_CHARS
from .scopes import check_scope
from .vocabulary import MemoryType

R = TypeVar("R")
M = TypeVar("M", bound=BaseModel)

_SURROGATES = re.compile("[\ud800-\udfff]")
_MOST_PROBLEMS_SHOWN = 5
_EPOCH_SECONDS = 10**8, 10**11
"""From 1973 on. A year is less, and a time in milliseconds is more."""


def clean_text(text: str) -> str:
    """Replace the two things that Chroma cannot store: NUL and lone surrogates."""
    text = text.replace("\x00", "\ufffd")
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _text(most_chars: int) -> BeforeValidator:
    def check(value: object) -> str:
        if not isinstance(value, str):
            raise ValueError(f"must be text, not {type(value).__name__}")
        if len(value) > most_chars:
            raise ValueError(f"is past the limit of {most_chars:,} characters")
        if not value.replace("\x00", "").strip():
            raise ValueError("must not be blank")
        return clean_text(value)

    return BeforeValidator(check)


def between(low: int, high: int) -> AfterValidator:
    """A range check that stays out of the JSON schema, where some providers refuse it."""

    def check(value: int) -> int:
        if not low <= value <= high:
            raise ValueError(f"must be from {low} to {high}")
        return value

    return AfterValidator(check)


def _parse_moment(value: object) -> object:
    # pydantic alone would read "2023" as seconds since 1970.
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value.strip())
        except ValueError:
            raise ValueError(
                f"must be an ISO 8601 date like 2026-03-14 or 2026-03-14T09:30Z; got {value[:40]!r}"
            ) from None
    if not isinstance(value, date):
        raise ValueError(f"must be a datetime or ISO 8601 text, not {type(value).__name__}")
    return value


def _from_epoch(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if not _EPOCH_SECONDS[0] <= value < _EPOCH_SECONDS[1]:
        raise ValueError(f"as a number must be seconds since 1970, not milliseconds; got {value}")
    return datetime.fromtimestamp(value, UTC)


def _end_of_day(value: object) -> object:
    """As an upper bound, a date with no time includes that whole day."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = date.fromisoformat(value.strip())
    return datetime.combine(value, time.max) if type(value) is date else value


def _with_offset(moment: datetime) -> datetime:
    """The moment with the offset that it was given, so that its day stays the same."""
    offset = moment.utcoffset()
    if offset is None:
        return moment.replace(tzinfo=UTC)
    try:
        moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("is outside the years 1 to 9999") from None
    # ISO 8601 has no seconds in an offset, and some old local times do.
    return moment.astimezone(timezone(timedelta(minutes=offset // timedelta(minutes=1))))


def _parse_zone(value: object) -> tzinfo:
    if isinstance(value, tzinfo):
        return value
    try:
        if re.fullmatch(r"[+-]\d\d:?\d\d", name := str(value).strip()):
            return datetime.strptime(name, "%z").tzinfo or UTC
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"must be a time zone like 'Europe/Vienna' or '-07:00'; got {str(value)[:40]!r}"
        ) from None


def _small_json(value: object) -> object:
    if not isinstance(value, dict):
        raise ValueError(f"must be a JSON object, not {type(value).__name__}")
    too_large = ValueError(f"is past the limit of {MAX_JSON_BYTES // 1024} KiB as JSON")
    level: list[Any] = [value]
    for _ in range(MAX_JSON_DEPTH):
        if sum(map(len, level)) > MAX_JSON_BYTES:
            raise too_large
        children = (c for box in level for c in (box.values() if isinstance(box, dict) else box))
        level = [child for child in children if isinstance(child, dict | list | tuple)]
    if level:
        raise ValueError(f"is past the limit of {MAX_JSON_DEPTH} levels deep")
    try:
        encoded = json.dumps(
            value,
            allow_nan=False,
            ensure_ascii=False,
            separators=(",", ":"),
            default=to_jsonable_python,
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"must hold only JSON values, with no NaN or infinity ({error})") from None
    encoded = clean_text(encoded)
    if len(encoded.encode()) > MAX_JSON_BYTES:
        raise too_large
    return json.loads(encoded)


Text = Annotated[str, _text(MAX_TEXT_CHARS)]
Label = Annotated[str, _text(MAX_LABEL_CHARS)]
ThreadId = Annotated[
    Label, BeforeValidator(lambda value: str(value) if isinstance(value, int | UUID) else value)
]
Scope = Annotated[str, BeforeValidator(check_scope)]
Moment = Annotated[datetime, BeforeValidator(_parse_moment), AfterValidator(_with_offset)]
SmallJson = Annotated[dict[str, Any], BeforeValidator(_small_json)]
OneToFive = Annotated[int, between(1, 5)]
Limit = Annotated[int, between(1, MAX_LIMIT)]

# Markers for `Annotated`.
BlankIsNone = BeforeValidator(lambda value: None if is_blank(value) else value)
AnyCase = BeforeValidator(
    lambda value: re.sub(r"[ -]", "_", value.strip().lower()) if isinstance(value, str) else value
)

OptionalText = Annotated[Text | None, BlankIsNone]
OptionalLabel = Annotated[Label | None, BlankIsNone]
OptionalMoment = Annotated[Moment | None, BlankIsNone]
MessageTime = Annotated[OptionalMoment, BeforeValidator(_from_epoch)]
OptionalJson = Annotated[SmallJson | None, BlankIsNone]
OptionalZone = Annotated[Annotated[tzinfo, BeforeValidator(_parse_zone)] | None, BlankIsNone]
OptionalLimit = Annotated[Limit | None, BlankIsNone]
Until = Annotated[OptionalMoment, BeforeValidator(_end_of_day)]
MemoryTypes = Annotated[
    frozenset[Annotated[MemoryType, AnyCase]] | None,
    BeforeValidator(lambda types: [types] if isinstance(types, str) and types else types or None),
]


def describe_problems(error: ValidationError, positional_names: tuple[str, ...] = ()) -> str:
    """Name each bad field and its cause, without echoing the input."""
    problems = []
    for problem in error.errors(include_input=False)[:_MOST_PROBLEMS_SHOWN]:
        path = list(problem["loc"])
        if path and isinstance(path[0], int) and path[0] < len(positional_names):
            path[0] = positional_names[path[0]]
        field = ".".join(map(str, path))
        cause = problem["msg"].removeprefix("Value error, ")
        problems.append(cause if not field or cause.startswith(field) else f"{field}: {cause}")
    return "; ".join(problems)


def parse(model: type[M], value: object) -> M:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise InvalidInputError(describe_problems(error)) from None


def checked(function: Callable[..., R]) -> Callable[..., R]:
    """Turn any arguments into their annotated types, or raise `InvalidInputError`."""
    validated = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    names = function.__code__.co_varnames[: function.__code__.co_argcount]

    @wraps(function)
    def call(*args: object, **kwargs: object) -> R:
        try:
            return validated(*args, **kwargs)
        except ValidationError as error:
            raise InvalidInputError(describe_problems(error, names)) from None

    return call
