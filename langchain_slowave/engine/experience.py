"""Reads a scope's experience: the workarounds that hold, and what each task was about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..core.records import Memory, Retirement, Work
from ..work.workarounds import Workaround
from .state.experience import Experience
from .state.scope_state import ScopeState


def experience_of(state: ScopeState) -> Experience:
    state.experience.catch_up(partial(_texts_of, state))
    return state.experience


def workarounds_in(state: ScopeState) -> dict[str, list[Workaround]]:
    """By procedure id, the most needed first. One that was retired has to be learned anew."""
    found = defaultdict(list)
    for one in experience_of(state).workarounds:
        for event in state.history.get(one.id, ()):
            if isinstance(event, Retirement):
                later = [place for place in one.shown_by if place[0].created_at > event.created_at]
                one = replace(one, shown_by=later)
        if one.holds and one.shown_by:
            found[one.id].append(one)
    return {key: sorted(ones, key=lambda one: -len(one.shown_by)) for key, ones in found.items()}


def is_procedure(state: ScopeState, name: str | None) -> bool:
    """Whether the id is that of a committed procedure or of a workaround."""
    ids = (one.id for one in experience_of(state).workarounds)
    return bool(name and name.startswith("proc_") and (name in state.entries or name in ids))


def without_procedure(state: ScopeState, procedure_id: str) -> dict[str, Work | None]:
    """What becomes of the entries that hold it."""
    if procedure_id in state.entries:
        return {procedure_id: None}
    fates: dict[str, Work | None] = {}
    ones = (one for one in experience_of(state).workarounds if one.id == procedure_id)
    for work, at in (place for one in ones for place in one.shown_by):
        work = fates.get(work.id) or work
        names = "failed", "errors", "fixes", "examples"
        rest = {n: (*getattr(work, n)[:at], "", *getattr(work, n)[at + 1 :]) for n in names}
        fates[work.id] = replace(work, **rest)  # type: ignore[arg-type]
    return fates


def exchange_of(state: ScopeState, work: Work) -> tuple[Memory | None, Memory | None]:
    """The request, and the summary or the reply that ended its turn."""
    session = work.session_id or ""
    replies: Sequence[Memory] = [one for one in state.written_in(session) if one.role == "ai"]
    ending = state.commit_of(session) or next(iter(replies), None)
    return state.memories.get(work.previous or ""), ending


def _texts_of(state: ScopeState, work: Work) -> tuple[str, str]:
    request, ending = exchange_of(state, work)
    return request.content if request else work.goal or "", ending.content if ending else ""
