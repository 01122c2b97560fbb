"""Import: every line is checked first, then what the store lacks is written in batches."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any, cast

from ...core.errors import InvalidInputError, UnavailableError
from ...core.fields import fields_where
from ...core.ids import digest
from ...core.records import Assessment, Entry, Erasure, Memory
from ...core.requests import Claim, Source
from ...core.results import ImportReport, Progress
from ...core.scopes import check_scope
from ...work.workarounds import WORKAROUND_PREFIX
from ..batches import batches, entry_chars
from ..changes import retirement
from ..state.scope_state import ClaimKey, ScopeState
from ..statements import Named
from ..verbs.remember import remember_many
from ..workspace import Workspace
from .checked_lines import CheckedLines
from .json_lines import Line, naming_line, read_lines

_IMPORTED = Source(source_kind="import")


def import_(
    workspace: Workspace,
    source: str | PathLike[str] | Iterable[str] | Iterable[bytes],
    *,
    scope: str | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    if scope is not None:
        check_scope(scope)
    with closing(CheckedLines()) as checked_lines:
        lines = _file_lines(Path(source)) if isinstance(source, str | PathLike) else source
        _fill(checked_lines, lines, scope)
        report = ImportReport(added=0, skipped=0, scopes=checked_lines.scopes(), conflicts=[])
        for name in report.scopes:
            _ScopeImport(workspace, name, checked_lines).check_references()
        try:
            for name in report.scopes:
                for lines_read, added, conflicts in _ScopeImport(
                    workspace, name, checked_lines
                ).write():
                    report.added += added
                    report.skipped += lines_read - added
                    report.conflicts += conflicts
                    if progress is not None:
                        progress(name, report.added + report.skipped, checked_lines.count)
        except UnavailableError as error:
            raise UnavailableError(
                f"{str(error).rstrip('.')}. {report.added:,} lines were stored. Import the file "
                "again for the rest; that adds no duplicates."
            ) from error
    return report


def _file_lines(path: Path) -> Iterator[bytes]:
    try:
        with path.expanduser().open("rb") as file:
            yield from file
    except OSError as error:
        raise InvalidInputError(f"Cannot read {str(path)[:200]!r}: {error.strerror}") from None


def _fill(
    checked_lines: CheckedLines, source: Iterable[str] | Iterable[bytes], target: str | None
) -> None:
    first_origin = None
    for line in read_lines(source):
        with naming_line(line.number):
            origin = line.scope or target
            if origin is None:
                raise InvalidInputError("names no scope. Give one with --scope (scope= in Python).")
            first_origin = first_origin or origin
            if target is not None and origin != first_origin:
                raise InvalidInputError(
                    f"belongs to {origin!r} and earlier lines to {first_origin!r}, so importing "
                    "into one scope would merge them. Leave out --scope, or split the file."
                )
            try:
                checked_lines.add(target or origin, line)
            except sqlite3.OperationalError as error:
                raise UnavailableError(f"Cannot write a temporary file: {error}") from None


class _ScopeImport:
    def __init__(self, workspace: Workspace, scope: str, checked_lines: CheckedLines) -> None:
        self._workspace = workspace
        self._scope = scope
        self._lines = checked_lines

    def check_references(self) -> None:
        """A new claim may only link to, or replace, a memory of the scope or of the file."""
        for line in self._lines.claims(self._scope):
            claim = cast(Claim, line.item)
            for memory_id in filter(None, [*claim.links, claim.replaces]):
                in_file = self._lines.scope_holding(memory_id) == self._scope
                if in_file and memory_id.startswith("sch_"):
                    continue
                with self._workspace.state(self._scope) as state, naming_line(line.number):
                    if memory_id not in state.memories:
                        raise InvalidInputError(f"{self._scope!r} has no memory {memory_id!r}")

    def write(self) -> Iterator[tuple[int, int, list[str]]]:
        """For each batch: how many lines it had, how many were added, and the conflicts."""
        workspace, chars = self._workspace, attrgetter("chars")
        with workspace.state(self._scope) as state:
            erasures = (entry for entry in state.entries.values() if isinstance(entry, Erasure))
            erased = {target for erasure in erasures for target in erasure.targets}

        def write_entries(batch: list[Line]) -> tuple[int, list[str]]:
            return workspace.write(self._scope, lambda state: self._plan(state, batch, erased))

        for batch in batches(self._lines.entries(self._scope), chars):
            yield len(batch), *write_entries(batch)
        while clashes := workspace.write(self._scope, _settling_keys):
            yield 0, 0, clashes
        for batch in batches(self._lines.claims(self._scope), chars):
            yield len(batch), self._remember(batch), []

    def _plan(
        self, state: ScopeState, batch: list[Line], erased: set[str]
    ) -> tuple[list[Entry], tuple[int, list[str]]]:
        new: dict[str, Entry] = {}
        conflicts = []
        for line in batch:
            entry = cast(Entry, line.item)
            renamed = {} if line.scope == self._scope else self._own_ids(state, entry)
            entry = replace(entry, **renamed)
            if (held := state.entries.get(entry.id) or new.get(entry.id)) is not None:
                if entry.content not in ("", held.content) and not getattr(
                    held, "is_thread_summary", False
                ):
                    conflicts.append(
                        f"line {line.number}: {self._scope} holds {entry.id} with other text, "
                        "which was kept"
                    )
            elif entry.id in erased:
                conflicts.append(f"line {line.number}: {entry.id} was forgotten, and stays so")
            elif not _is_recorded(state, entry):
                new[entry.id] = entry
        return list(new.values()), (len(new), conflicts)

    def _remember(self, batch: list[Line]) -> int:
        """Unlike `remember`, this leaves a claim alone that is done, expired or retired."""
        new: dict[ClaimKey | str, Claim] = {}
        with self._workspace.state(self._scope) as state:
            for line in batch:
                claim = cast(Claim, line.item)
                key = claim.content, claim.type or "fact", claim.occurred_at
                if not (state.under(claim.key) if claim.key else state.claims(key)):
                    new.setdefault(
                        claim.key or key, claim.model_copy(update=self._own_ids(state, claim))
                    )
        stored = remember_many(
            self._workspace, new.values(), scope=self._scope, session_id=None, source=_IMPORTED
        )
        return sum(result.disposition == "created" for result in stored)

    def _own_ids(self, state: ScopeState, item: Entry | Claim) -> dict[str, Any]:
        """The item's ids as this scope knows them, since no two scopes may share one.

        They follow from the old ones, so links hold and a second import finds the first.
        """

        def own(entry_id: str) -> str:
            prefix = entry_id.partition("_")[0]
            # A workaround's id follows from its words, in any scope.
            is_derived = entry_id.startswith(WORKAROUND_PREFIX)
            if prefix not in ("sch", "proc") or entry_id in state.entries or is_derived:
                return entry_id
            return f"{prefix}_{int(digest(self._scope, entry_id), 16) % 10**18}"

        if isinstance(item, Assessment) and item.shared:
            return {}
        return {
            name: tuple(map(own, ids)) if isinstance(ids, tuple) else own(ids)
            for name in fields_where(Memory if isinstance(item, Claim) else type(item), "refers")
            if (ids := getattr(item, name, None))
        }


def _settling_keys(state: ScopeState) -> tuple[list[Entry], list[str]]:
    """A key stays with the live claim that had it first. Later ones give it up, and retire."""
    holders: dict[str, Memory] = {}
    rivals: list[Memory] = []
    for claim in (one for one in state.memories.values() if one.key and not one.item):
        if (holder := holders.get(claim.key or "")) is None and not claim.retired:
            holders[claim.key or ""] = claim
        elif holder and not (claim.retired and state.under(claim.key or "") is holder):
            rivals.append(claim)
    entries: list[Entry] = []
    conflicts = []
    for claim in next(batches(rivals, entry_chars), []):
        holder = holders[claim.key or ""]
        entries.append(replace(cast(Memory, state.entries[claim.id]), key=None))
        entries += [] if claim.retired else [retirement(state, Named(claim), holder.id)]
        conflicts.append(f"{holder.id} keeps the key {claim.key!r}, so {claim.id} is history")
    return entries, conflicts


def _is_recorded(state: ScopeState, entry: Entry) -> bool:
    """Whether the scope holds this store item, or this part of a thread, under another id."""
    if isinstance(entry, Memory) and entry.item:
        return state.under(entry.key or "", entry.namespace) is not None
    if not isinstance(entry, Memory) or entry.thread_id is None:
        return False
    if entry.is_thread_summary:
        thread = state.threads.get(entry.thread_id)
        return thread is not None and thread.summary_id is not None
    return entry.message_key in state.messages or entry.message_key in state.forgotten_keys
