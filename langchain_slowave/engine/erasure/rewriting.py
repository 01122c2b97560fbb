"""Supersedes more entries than fit one transaction, at a cost in proportion to their number."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...core.records import Entry, Erasure, Memory
from ...reading.statements import trace_source
from ..state.scope_state import is_searched
from ..workspace import Workspace


def try_rewrite(
    workspace: Workspace,
    scope: str,
    steps: Sequence[Sequence[Entry]],
    seen: Mapping[str, Entry],
    coming: Mapping[str, Entry | None],
) -> bool:
    """Write each step, until one finds that an entry of its own is no longer as it was seen.

    It has a log of its own, since a loaded scope builds its tables afresh after each such write.
    """

    def find(memory_id: str) -> Memory | None:
        entry = coming.get(memory_id, seen.get(memory_id))
        return entry if isinstance(entry, Memory) else None

    log, held = workspace.store.log(scope), dict[str, Entry]()

    def catch_up() -> None:
        restarted, entries = log.read_new()
        if restarted:
            held.clear()
        for entry in entries:
            held[entry.id] = entry
            for target in entry.targets if isinstance(entry, Erasure) else ():
                held.pop(target, None)

    for step in steps:
        catch_up()
        workspace.embedder.require_match(log.header)
        sources = {e.id: trace_source(e, find) for e in step if is_searched(e) and not e.trace}
        traces = dict(zip(sources, workspace.embedder.traces([*sources.values()]), strict=True))
        traced = [replace(e, trace=traces.get(e.id, e.trace)) for e in step]
        with workspace.store.backend.exclusive():
            while True:
                catch_up()
                if not held or any(held.get(e.id) != seen.get(e.id) for e in step):
                    return False
                if log.try_append(traced):
                    break
            log.sweep()
    return True
