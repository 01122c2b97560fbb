"""What earlier work offers a request: proven workarounds, and the tasks that were like it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...activation import Query
from ...block.offers import Offer
from ...block.quotes import Parts, text_of
from ...block.work import hint, task_line, workaround_line
from ...core.records import Memory
from ...core.results import RecalledProcedure
from ...reading.tags import Tag
from ...work.calls import Call
from ...work.tasks import Similar, telling_targets
from ...work.workarounds import PROVEN
from ..experience import exchange_of, experience_of, workarounds_in
from ..presenting import Held
from ..state.view import ScopeView
from .procedures import effects_of

_MOST_TASKS = 5
_LEAST_OF_THE_BEST = 0.25
_WORDS_IF_PRIVATE = 5


class Advice(NamedTuple):
    procedure: RecalledProcedure
    line: Parts


class Task(NamedTuple):
    offer: Offer
    similar: Similar


def proven_workarounds(views: Sequence[ScopeView], query: Query) -> list[Advice]:
    found: dict[str, Advice] = {}
    for view in views if query.types is None else ():
        for key, ones in workarounds_in(view.state).items():
            tasks = len({work.id for one in ones for work, _ in one.shown_by})
            effects = effects_of(key, view, views[0])
            if tasks < PROVEN or key in query.exclude or effects["harmed"] > effects["helped"]:
                continue
            (work, at), line = ones[0].shown_by[-1], workaround_line(ones)
            procedure = RecalledProcedure(
                procedure_id=key,
                goal=f"Avoid a known failure of {ones[0].failed}",
                summary=text_of(line),
                steps=[work.examples[at]],
                outcome="success",
                outcome_summary=f"Learned from the tool calls of {tasks} tasks.",
                caveats=[],
                tasks=tasks,
                origin_scope=None if view is views[0] else view.scope,
                **effects,
            )
            found.setdefault(key, Advice(procedure, line))
    return sorted(found.values(), key=lambda advice: -(advice.procedure.tasks or 0))


def hint_for(views: Sequence[ScopeView], failure: Call) -> Parts:
    """What to show beside an error. Here a fix that has worked once is worth a try."""
    groups = (ones for view in views for ones in workarounds_in(view.state).values())
    fitting = [one for ones in groups for one in ones if one.mends(failure)]
    fitting = [one for one in fitting if one.id not in views[0].state.stale_shared]
    best = max(reversed(fitting), key=lambda one: len(one.shown_by), default=None)
    return hint(best) if best else []


def similar_tasks(views: Sequence[ScopeView], query: Query, request: str) -> list[Task]:
    """Best first. If the scope's last turn was left unfinished, it leads for any request."""
    found: dict[str, tuple[Similar, ScopeView]] = {}
    for task, view in sorted(_candidates(views, query, request), key=lambda one: -one[0].score):
        best = next(iter(found.values()), (task,))[0].score
        if task.score >= _LEAST_OF_THE_BEST * best and len(found) < _MOST_TASKS:
            found.setdefault(task.work.id, (task, view))
    tasks, chosen = [], telling_targets([task for task, _ in found.values()], request)
    for (task, view), targets in zip(found.values(), chosen, strict=True):
        line = task_line(task.work, *exchange_of(view.state, task.work), targets)
        origin, span = None if view is views[0] else view.scope, (0, len(task.work.content))
        tasks.append(Task(Offer(task.work, origin, span, summary=line, is_relevant=True), task))
    return tasks


def _candidates(
    views: Sequence[ScopeView], query: Query, request: str
) -> Iterator[tuple[Similar, ScopeView]]:
    for view in views if query.types is None or "episode" in query.types else ():
        if (latest := (experience := experience_of(view.state)).latest) is None:
            continue
        similar = experience.tasks.similar(request, 3 * _MOST_TASKS)
        similar = [task for task in similar if experience.is_last_try(task.work)]
        is_open = view.state.latest_stated == latest.previous or query.cue.has(Tag.RESUMES)
        if latest.is_unfinished and is_open and view is views[0]:
            score = similar[0].score if similar else 1.0
            similar.insert(0, Similar(latest, score, {"unfinished": score}))
        yield from ((task, view) for task in similar if _may_show(view, query, task))


def _may_show(view: ScopeView, query: Query, task: Similar) -> bool:
    """A line has no room for a correction, and a private request needs more words in common."""
    state, when = view.state, task.work.when
    request, ending = exchange_of(state, task.work)
    parts: list[Memory] = list(filter(None, [state.memories[task.work.id], request, ending]))
    if any(m.retired or m.id in query.exclude or state.corrections_of(m) for m in parts):
        return False
    if task.work.is_unfinished and ending:
        return False
    if request and len(task.terms) < _WORDS_IF_PRIVATE and Held(request, state).is_private:
        return False
    is_wanted = query.only is None or task.work.id in query.only
    return is_wanted and (query.since or when) <= when <= (query.until or when)
