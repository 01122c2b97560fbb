"""`explain`: the numbers behind an activation."""

from collections.abc import Sequence

from ... import activation
from ...core.explanation import Explanation
from ...core.validation import (
    OptionalJson,
    OptionalLimit,
    OptionalText,
    Scope,
    Text,
    checked,
)
from ..search import searching
from ..workspace import Workspace


@checked
def explain(
    workspace: Workspace,
    task: Text,
    *,
    scope: Scope,
    initial_goal: OptionalText,
    task_context: OptionalJson,
    limit: OptionalLimit,
    shared_scopes: Sequence[Scope],
) -> Explanation:
    with searching(
        workspace,
        task,
        scope,
        shared_scopes,
        limit=limit,
        goal=initial_goal,
        context=task_context,
    ) as search:
        cue, memories, misses = activation.explain(search.indexes, search.query, search.present)
    return Explanation(task=task, scope=scope, cue=cue, memories=memories, near_misses=misses)
