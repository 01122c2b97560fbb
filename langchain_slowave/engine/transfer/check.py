"""`check`: finding and repairing damage in a store."""

from ...core.errors import IncompatibleStoreError, UnavailableError
from ...core.results import HealthReport, Progress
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
            with workspace.reading(scope) as (view,):
                report.memories += view.state.count
                transactions = view.log.transactions
            if transactions is not None and (strays := transactions.strays()):
                if repair:
                    with store.backend.erasing():
                        transactions.discard(strays)
                finding = f"{scope}: {len(strays)} records of a write that never completed"
                (report.repaired if repair else report.problems).append(finding)
            if transactions is not None and not transactions.vectors_are_right():
                rebuilt = repair and store.backend.rebuild_index(transactions.name)
                finding = f"{scope}: the vector index did not match the records"
                (report.repaired if rebuilt else report.problems).append(finding)
        except (IncompatibleStoreError, UnavailableError) as error:
            report.problems.append(f"{scope}: {error}")
        if progress is not None:
            progress(scope, done, len(names))
    if repair:
        store.backend.scrub_if_wanted()
    return report
