"""`purge`: erasing a whole scope."""

from ...core.scopes import scope_key
from ...core.validation import Scope, checked
from ..workspace import Workspace


@checked
def purge(workspace: Workspace, scope: Scope) -> None:
    store = workspace.store
    with store.backend.erasing():
        store.catalog.drop_scope(scope)
    workspace.cache.evict(scope)
    store.bookkeeping.wipe(scope_key(scope))
