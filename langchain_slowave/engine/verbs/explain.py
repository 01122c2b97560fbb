"""`explain`: the numbers behind an activation."""

from collections.abc import Sequence

from ... import activation
from ...block.quotes import text_of
from ...block.value import Valued
from ...core.explanation import ExplainedStatement, Explanation
from ...core.limits import PROFILE_CHARS
from ...core.results import Line
from ...core.validation import (
    OptionalJson,
    OptionalLimit,
    OptionalText,
    Scope,
    Text,
    checked,
)
from ..presenting import offer_of, shown_fields, tag_name
from ..retrieval.lines import value_for_block
from ..retrieval.search import Search, searching
from ..workspace import Workspace

_MOST_STATEMENTS = 40
"""About as many as a block holds."""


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
        cue, memories, misses = activation.explain(search.ranking, search.present)
        profile = [_explained(search, one) for one in value_for_block(search, PROFILE_CHARS)]
        procedures = search.run().procedures
        tasks = [
            ExplainedStatement(
                memory_id=work.id, content=text_of(offer.summary or ()), value=score, terms=terms
            )
            for offer, (work, score, terms) in search.tasks
        ]
    return Explanation(
        task=task,
        scope=scope,
        cue=cue,
        memories=memories,
        near_misses=misses,
        profile=profile[:_MOST_STATEMENTS],
        tasks=tasks,
        procedures=procedures,
    )


def _explained(search: Search, valued: Valued) -> ExplainedStatement:
    offer = offer_of(search.held(valued.entry, valued.origin), valued.part)
    terms = {name: float(values[valued.place]) for name, values in valued.terms.items()}
    return ExplainedStatement(
        **shown_fields(Line, offer),
        tag=tag_name(valued.part.tag),
        value=valued.value,
        terms={name: value for name, value in terms.items() if value},
    )
