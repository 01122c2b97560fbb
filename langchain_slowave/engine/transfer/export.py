"""Export: a scope's log as JSON Lines, without the vectors. See docs/export.md."""

from base64 import b64encode
from collections.abc import Iterator

from ...core.fields import fields_where
from ...core.records import Assessment, Entry, Erasure, Memory, Retirement, Revision, Seal
from ...core.validation import Scope, checked
from ...storage.format import ENTRY
from ...text.escaping import json_line
from ..verbs.scopes import scopes
from ..workspace import Workspace


@checked
def export(workspace: Workspace, scope: Scope | None) -> Iterator[str]:
    return _lines(workspace, scope)


def _lines(workspace: Workspace, only: str | None) -> Iterator[str]:
    for scope in scopes(workspace) if only is None else [only]:
        with workspace.state(scope) as state:
            entries = state.entries | state.memories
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
        entry,
        mode="json",
        exclude_defaults=True,
        exclude=set(fields_where(type(entry), "internal")),
    )
    if isinstance(entry, Assessment) and entry.trace:
        line["signature"] = b64encode(entry.trace).decode()
    return json_line(line)
