"""Scope templates such as `user:{user_id}`, filled so that different values never collide."""

import re
from collections.abc import Callable
from string import Formatter
from uuid import UUID

from ..core.errors import InvalidInputError
from ..core.scopes import check_scope
from ..core.validation import is_blank
from .run import Run


class MissingValueError(InvalidInputError):
    """The run does not give a value that the scope needs."""


class ScopeTemplate:
    def __init__(self, template: str) -> None:
        self._template = template
        self.names: list[str] = []
        self._literals = [""]
        try:
            parts = list(Formatter().parse(template))
        except ValueError as error:
            raise self._malformed(f"{error}; write a literal brace twice") from None
        for literal, name, format_spec, conversion in parts:
            self._literals[-1] += literal
            if name is None:
                continue
            if format_spec or conversion or not re.fullmatch(r"(?!\d)[\w-]+(\.[\w-]+)*", name):
                raise self._malformed("a placeholder is a name, like {user_id} or {state.user_id}")
            self.names.append(name)
            self._literals.append("")
        # Nothing can be mistaken for the end of the last value, so it needs no separator.
        self._separators = [*map(self._separator_in, self._literals[1:-1]), None]
        check_scope("x:x".join(self._literals))

    def fill(self, run: Run) -> str:
        return self.fill_from(run.value_of)

    def fill_from(self, value_of: Callable[[str], object]) -> str:
        scope = self._literals[0]
        for place, name in enumerate(self.names):
            scope += _escaped(self._value(name, value_of(name)), self._separators[place])
            scope += self._literals[place + 1]
        return check_scope(scope)

    def could_give(self, scope: str) -> bool:
        return bool(re.fullmatch(".+".join(map(re.escape, self._literals)), scope, re.DOTALL))

    def _value(self, name: str, value: object) -> str:
        path = name.split(".")
        if path[0] == "state" and path[1:]:
            remedy = f"Put {path[1]!r} in the graph's state."
        else:
            remedy = (
                f"Pass context={{{path[0]!r}: ...}} or "
                f"config={{'configurable': {{{path[0]!r}: ...}}}}; "
                f"graph state is read only for {{state.{name}}}."
            )
        problem = f"scope {self._template!r} needs {name!r}, which is"
        if value is None:
            raise MissingValueError(f"{problem} missing. {remedy}")
        if is_blank(value):
            raise InvalidInputError(f"{problem} blank. {remedy}")
        if isinstance(value, bool) or not isinstance(value, str | int | UUID):
            kind = type(value).__name__
            raise InvalidInputError(f"{problem} a {kind}, not text, an integer or a UUID.")
        return str(value)

    def _separator_in(self, literal: str) -> str:
        for character in literal:
            if not character.isalnum() and character != "%":
                return character
        raise self._malformed("put a separator such as '/' between two placeholders")

    def _malformed(self, cause: str) -> InvalidInputError:
        return InvalidInputError(f"scope template {self._template!r} is malformed: {cause}")


def _escaped(value: str, separator: str | None) -> str:
    """Keep ("a/b", "c") and ("a", "b/c") apart in `{org}/{user}`."""
    if separator is None:
        return value
    code = "".join(f"%{byte:02X}" for byte in separator.encode())
    return value.replace("%", "%25").replace(separator, code)
