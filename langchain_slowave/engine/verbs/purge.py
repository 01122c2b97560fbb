"""`purge`: erasing a whole scope."""

from ...core.scopes import scope_key
from ...core.validation import Scope, checked
from ..workspace import Workspace


@checked
def purge(workspace: Workspace, scope: Scope) -> None:
    store = workspace.store
    # First, so that a turn which is in flight finds its session gone and records nothing.
    store.bookkeeping.end_sessions(scope_key(scope))
    with store.backend.erasing():
        store.catalog.drop_scope(scope)
    workspace.cache.evict(scope)
    store.bookkeeping.wipe(scope_key(scope))
