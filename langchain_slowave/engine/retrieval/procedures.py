"""Choosing procedures: found by relevance, ordered by their record."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...activation import Query
from ...activation.ranking import Ranking
from ...core.records import Assessment, Procedure, Retirement
from ...core.results import RecalledProcedure
from ...text.words import wording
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
    events = (
        event
        for state in (view.state for view in holders)
        for procedure in state.procedures.values()
        for event in state.history.get(procedure.id, ())
    )
    hidden = query.exclude | {event.target for event in events if isinstance(event, Retirement)}
    ranking = Ranking(indexes, replace(query, limit=_CANDIDATES, feedback=None, exclude=hidden))
    by_age = sorted((hit.entry for hit in ranking.hits), key=lambda entry: entry.created_at)
    newest = {wording(one.goal or ""): one.id for one in by_age if one.outcome == "success"}

    def worth(procedure: RecalledProcedure) -> float:
        """A later success with the same goal takes the lead."""
        ids = [one.id for one in by_age]
        lead = ids.index(newest.get(wording(procedure.goal), procedure.procedure_id))
        return _record(procedure) - (lead > ids.index(procedure.procedure_id))

    candidates = [
        (hit.score, _recalled(hit.entry, holders[hit.origin], views[0]))
        for hit in ranking.hits
        if isinstance(hit.entry, Procedure)
    ]
    candidates.sort(key=lambda pair: -pair[0] * (0.5 + worth(pair[1])))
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
    return sorted(chosen, key=lambda procedure: -worth(procedure)), more


def effects_of(procedure_id: str, holder: ScopeView, caller: ScopeView) -> dict[str, Any]:
    events = (e for view in {holder, caller} for e in view.state.history.get(procedure_id, ()))
    effects = [e.effect for e in events if isinstance(e, Assessment) and e.verdict == "used"]
    return {effect: effects.count(effect) for effect in ("helped", "harmed")}


def _record(procedure: RecalledProcedure) -> float:
    """The estimated chance that it helps."""
    trials = procedure.helped + procedure.harmed + 2
    return (procedure.helped + _FIRST_TRIAL[procedure.outcome] + 0.5) / trials


def _method(procedure: RecalledProcedure) -> object:
    return procedure.goal, procedure.summary, procedure.steps, procedure.caveats, procedure.outcome


def _recalled(procedure: Procedure, holder: ScopeView, caller: ScopeView) -> RecalledProcedure:
    return RecalledProcedure(
        procedure_id=procedure.id,
        goal=procedure.goal,
        summary=procedure.summary,
        context=procedure.context,
        steps=list(procedure.steps),
        outcome=procedure.outcome,
        outcome_summary=procedure.outcome_summary,
        caveats=list(procedure.caveats),
        origin_scope=None if holder is caller else holder.scope,
        **effects_of(procedure.id, holder, caller),
    )
