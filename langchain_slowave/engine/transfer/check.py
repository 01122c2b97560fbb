"""`check`: finding and repairing damage in a store."""

from collections.abc import Iterator

from ...core.errors import IncompatibleStoreError, UnavailableError
from ...core.results import HealthReport, Progress
from ..state.view import ScopeView
from ..verbs.scopes import scopes
from ..workspace import Workspace


def check(
    workspace: Workspace, *, repair: bool = True, progress: Progress | None = None
) -> HealthReport:
    store, names = workspace.store, scopes(workspace)
    store.open_shared_collections()
    report = HealthReport(scopes=len(names), memories=0, problems=[], repaired=[])
    for done, scope in enumerate(names, start=1):
        try:
            with workspace.cache.borrow([scope]) as (view,):
                for finding, is_repaired in _findings(workspace, view, repair):
                    (report.repaired if is_repaired else report.problems).append(
                        f"{scope}: {finding}"
                    )
            with workspace.state(scope) as state:
                report.memories += state.count
        except (IncompatibleStoreError, UnavailableError) as error:
            report.problems.append(f"{scope}: {error}")
        if progress is not None:
            progress(scope, done, len(names))
    if repair:
        try:
            with store.backend.erasing():
                pass
        except IncompatibleStoreError as error:
            report.problems.append(f"the store: {error}")
    return report


def _findings(workspace: Workspace, view: ScopeView, repair: bool) -> Iterator[tuple[str, bool]]:
    """Each fault, and whether it has been repaired."""
    view.catch_up()
    if (transactions := view.log.transactions) is None:
        return
    lost, unreached = transactions.unread_records()
    if unreached:
        if repair:
            with view.using_log():
                view.log.recover(unreached)
            lost, _ = transactions.unread_records()
        yield f"{len(unreached)} records that lay past a gap in its log", repair
    if lost:
        if repair:
            transactions.discard(lost)
        yield f"{len(lost)} records of a write that never completed", repair
    if not transactions.vectors_are_right():
        is_rebuilt = repair and workspace.store.backend.rebuild_index(transactions.name)
        yield "the vector index did not match the records", is_rebuilt
