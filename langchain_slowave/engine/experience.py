"""Reads a scope's experience: the workarounds that hold, and what each task was about."""

from collections import defaultdict
from collections.abc import Collection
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
    if not (name and name.startswith("proc_")):
        return False
    return name in state.entries or any(one.id == name for one in experience_of(state).workarounds)


def without_procedures(state: ScopeState, ids: Collection[str]) -> dict[str, Work | None]:
    """What becomes of the entries that hold them."""
    fates: dict[str, Work | None] = {one: None for one in ids if one in state.entries}
    ones = [one for one in experience_of(state).workarounds if one.id in ids] if ids else []
    for work, at in (place for one in ones for place in one.shown_by):
        work = fates.get(work.id) or work
        names = "failed", "errors", "fixes", "examples"
        rest = {n: (*getattr(work, n)[:at], "", *getattr(work, n)[at + 1 :]) for n in names}
        fates[work.id] = replace(work, **rest)  # type: ignore[arg-type]
    return fates


def exchange_of(state: ScopeState, work: Work) -> tuple[Memory | None, Memory | None]:
    """The request, and the summary or the reply that ended its turn."""
    # A request whose run failed is taken up again by the thread's next turn.
    sessions = [work.session_id or "", *state.sessions_of.get(work.previous or "", ())]
    turns = map(state.written_in, sessions[: None if work.is_unfinished else 1])
    replies = (one for turn in turns for one in turn if one.role == "ai")
    ending = state.commit_of(sessions[0]) or next(replies, None)
    return state.memories.get(work.previous or ""), ending


def _texts_of(state: ScopeState, work: Work) -> tuple[str, str]:
    request, ending = exchange_of(state, work)
    return request.content if request else work.goal or "", ending.content if ending else ""
