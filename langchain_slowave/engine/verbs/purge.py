"""`purge`: erasing a whole scope."""

from ...core.scopes import scope_key
from ...core.validation import Scope, checked
from ..workspace import Workspace


@checked
def purge(workspace: Workspace, scope: Scope) -> None:
    store, key = workspace.store, scope_key(scope)
    # First, so that a turn which is in flight finds its session gone and records nothing.
    store.bookkeeping.end_sessions(key)
    if not store.catalog.has_scope(scope):
        store.bookkeeping.scrub()
        return
    with store.backend.erasing():
        store.catalog.drop_scope(scope)
        workspace.cache.evict(scope)
        store.bookkeeping.end_sessions(key)
        store.bookkeeping.scrub()
