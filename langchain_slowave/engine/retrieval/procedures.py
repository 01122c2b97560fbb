"""Choosing procedures: found by relevance, ordered by their record."""

from collections.abc import Sequence
from dataclasses import replace

from ...activation import Query
from ...activation.ranking import Ranking
from ...core.records import Assessment, Procedure
from ...core.results import RecalledProcedure
from ..state.view import ScopeView

MOST_PROCEDURES = 3
BUDGET_CHARS = 8000

_CANDIDATES = 12
# How a procedure's own session ended counts as one trial, and an even chance as another.
_FIRST_TRIAL = {"success": 1.0, "partial": 0.6, "unknown": 0.5, "failure": 0.0}


def choose_procedures(
    views: Sequence[ScopeView], query: Query, *, stretch: bool
) -> tuple[list[RecalledProcedure], bool]:
    """Those that fit, and whether any was left out. `stretch` admits one past the budget."""
    holders = [view for view in views if view.state.procedures]
    if not holders or query.types is not None:
        return [], False
    indexes = [view.state.index(Procedure) for view in holders]
    ranking = Ranking(indexes, replace(query, limit=_CANDIDATES, feedback=None))
    candidates = [
        (hit.score, _recalled(hit.entry, holders[hit.origin], views[0]))
        for hit in ranking.hits
        if isinstance(hit.entry, Procedure)
    ]
    candidates.sort(key=lambda pair: -pair[0] * (0.5 + _record(pair[1])))
    chosen: list[RecalledProcedure] = []
    room, more = BUDGET_CHARS, ranking.more
    for _, procedure in candidates:
        if any(_method(procedure) == _method(other) for other in chosen):
            continue
        size = len(procedure.model_dump_json(exclude_none=True))
        if len(chosen) < MOST_PROCEDURES and (size <= room or (stretch and not chosen)):
            chosen.append(procedure)
            room -= size
        else:
            more = True
    return sorted(chosen, key=lambda procedure: -_record(procedure)), more


def _record(procedure: RecalledProcedure) -> float:
    """The estimated chance that it helps."""
    trials = procedure.helped + procedure.harmed + 2
    return (procedure.helped + _FIRST_TRIAL[procedure.outcome] + 0.5) / trials


def _method(procedure: RecalledProcedure) -> object:
    return procedure.goal, procedure.summary, procedure.steps, procedure.caveats, procedure.outcome


def _recalled(procedure: Procedure, holder: ScopeView, caller: ScopeView) -> RecalledProcedure:
    effects = [
        event.effect
        for view in {holder, caller}
        for event in view.state.history.get(procedure.id, ())
        if isinstance(event, Assessment) and event.verdict == "used"
    ]
    return RecalledProcedure(
        procedure_id=procedure.id,
        goal=procedure.goal,
        summary=procedure.summary,
        context=procedure.context,
        steps=list(procedure.steps),
        outcome=procedure.outcome,
        outcome_summary=procedure.outcome_summary,
        caveats=list(procedure.caveats),
        helped=effects.count("helped"),
        harmed=effects.count("harmed"),
        origin_scope=None if holder is caller else holder.scope,
    )
