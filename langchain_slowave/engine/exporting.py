"""Export: a scope's log as JSON Lines, without the vectors. See docs/export.md."""

from base64 import b64encode
from collections.abc import Iterator

from ..core.records import Assessment, Entry, Erasure, Memory, Retirement, Revision, Seal
from ..core.values import Scope, checked
from ..storage.format import ENTRY
from .escaping import json_line
from .inspection import scopes
from .workspace import Engine


@checked
def export(self: Engine, scope: Scope | None = None) -> Iterator[str]:
    """One scope, or all of them, as lines of JSON that each end in a newline.

    Each scope is given as it stood when its first line was asked for.
    """
    return _lines(self, scope)


def _lines(engine: Engine, only: str | None) -> Iterator[str]:
    for scope in scopes(engine) if only is None else [only]:
        with engine.workspace.state(scope) as state:
            entries = dict(state.entries)
        for entry in filter(_is_exported, _targets_first(entries)):
            yield _line(scope, entry)


def _targets_first(entries: dict[str, Entry]) -> Iterator[Entry]:
    """An edited memory moves to the log's end, but an import must meet it before its events."""
    for entry_id in list(entries):
        entry = entries.pop(entry_id, None)
        if isinstance(entry, Revision | Retirement):
            targets = (entry.target, *getattr(entry, "copies", ()))
            yield from (entries.pop(target) for target in targets if target in entries)
        if entry is not None:
            yield entry


def _is_exported(entry: Entry) -> bool:
    return bool(entry.message_keys) if isinstance(entry, Erasure) else not isinstance(entry, Seal)


def _line(scope: str, entry: Entry) -> str:
    line = {"scope": scope, "kind": entry.kind, "id": entry.id}
    if isinstance(entry, Memory):
        line["type"] = entry.type
    line |= ENTRY.dump_python(
        entry, mode="json", exclude_defaults=True, exclude={"trace", "targets"}
    )
    if isinstance(entry, Assessment) and entry.trace:
        line["signature"] = b64encode(entry.trace).decode()
    return json_line(line)
