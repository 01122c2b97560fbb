"""`reembed`: switching a store to another embedder."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from ...core.errors import UnavailableError
from ...core.header import Header
from ...core.ids import digest, new_id
from ...core.records import Entry, Memory, Seal, has_moved
from ...core.results import Progress
from ...reading.statements import trace_source
from ..batches import batches, entry_chars
from ..state.scope_state import is_searched
from ..workspace import Workspace


def reembed(workspace: Workspace, progress: Progress | None = None) -> int:
    catalog, embedder = workspace.store.catalog, workspace.embedder
    if (header := catalog.header()) is None:
        return 0
    is_ours = embedder.is_same_as(header.fingerprint, header.dimension)
    if header.switching and not is_ours:
        header.require_settled()
    if is_ours and not header.switching:
        return 0
    if header.switching:
        target = replace(header, switching=False)
    else:
        target = replace(embedder.header, generation=header.generation + 1)
        for scope in catalog.scopes(header.generation):
            _Move(workspace, scope, target, progress).copy()
        catalog.replace_header(replace(target, switching=True))
    for scope in catalog.scopes(target.generation - 1):
        _Move(workspace, scope, target, progress).finish()
    catalog.replace_header(target)
    with workspace.store.backend.erasing():
        return len(catalog.scopes(target.generation))


class _Move:
    """Copies one scope's log into the next generation, with new traces."""

    def __init__(
        self, workspace: Workspace, scope: str, target: Header, progress: Progress | None
    ) -> None:
        self._workspace = workspace
        self._target = target
        self._progress = partial(progress or (lambda *_: None), scope)
        self._old = workspace.store.log(scope, target.generation - 1)
        self._new = workspace.store.log(scope, target.generation)
        self._copied: set[str] = set()
        self._memories: dict[str, Memory] = {}
        self._sealed = False

    def copy(self) -> None:
        """Copy what the new log lacks."""
        restarted, entries = self._old.read_new()
        if self._old.transactions is None:
            return
        if restarted:
            self._open_new_log()
        self._sealed |= any(map(has_moved, entries))
        self._memories |= {entry.id: entry for entry in entries if isinstance(entry, Memory)}
        missing = [e for e in entries if not isinstance(e, Seal) and _mark(e) not in self._copied]
        done = 0
        for batch in batches(missing, entry_chars):
            sources = [trace_source(e, self._memories.get) for e in batch if is_searched(e)]
            traces = iter(self._workspace.embedder.traces(sources))
            traced = [replace(e, trace=next(traces)) if is_searched(e) else e for e in batch]
            if not self._new.try_append(traced):
                raise UnavailableError(
                    "A scope was purged or re-embedded by another worker meanwhile. Run it again."
                )
            done += len(batch)
            self._progress(done, len(missing))
        self._new.sweep()

    def finish(self) -> None:
        """Catch up, seal the old log so that nobody writes to it again, and delete it."""
        while not self._sealed:
            self.copy()
            if self._old.transactions is None:
                return
            seal = Seal(id=new_id("evt"), created_at=datetime.now(UTC))
            self._sealed = self._sealed or self._old.try_append([seal])
        self._old.drop()

    def _open_new_log(self) -> None:
        _, entries = self._new.read_new()
        staged = self._new.transactions
        # An abandoned run may have been for yet another embedder.
        if staged and not self._workspace.embedder.is_same_as(staged.fingerprint, staged.dimension):
            self._new.drop()
            staged = None
        if staged is None:
            self._new.create(self._target)
            _, entries = self._new.read_new()
        self._copied = set(map(_mark, entries))


def _mark(entry: Entry) -> str:
    """Tells one version of an entry from another, whatever embedded it."""
    return digest(repr(replace(entry, trace=b"")))
