"""`begin_turn`: a briefing, an activation and the lines of a block, from one reading of a scope."""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, cast

from pydantic import BeforeValidator, NonNegativeInt

from ...block.block import Block
from ...block.offers import Offer
from ...block.quotes import text_of
from ...block.value import Valued
from ...core.records import Procedure
from ...core.requests import TurnCue
from ...core.results import Briefing, RecalledProcedure, Turn
from ...core.validation import AnyCase, OptionalLabel, OptionalText, Scope, ThreadId, checked
from ...core.vocabulary import DocumentName, Mode
from ...storage.sessions.note import Wipes
from ..ledger import Ledger
from ..presenting import as_line
from ..recording.branches import find_branch
from ..recording.history import read_history, request_uuid
from ..retrieval.briefing import Briefer
from ..retrieval.lines import (
    line_offers,
    rule_offers,
    standing_offers,
    task_offers,
    value_for_block,
)
from ..retrieval.search import Search, searching
from ..sessions import note_agent, wipes_of
from ..state.view import ScopeView
from ..workspace import Workspace
from .activate import Opening, conversation_of, scope_warnings


@checked
def begin_turn(
    workspace: Workspace,
    task: OptionalText,
    *,
    scope: Scope,
    messages: Sequence[Any],
    tools: frozenset[str],
    thread_id: ThreadId | None,
    follows: OptionalLabel,
    other_branches: tuple[datetime, datetime] | None,
    has_siblings: bool,
    mode: Annotated[Mode, AnyCase],
    include_documents: Sequence[Annotated[DocumentName, AnyCase]] | None,
    profile_chars: NonNegativeInt,
    most_chars: NonNegativeInt,
    agent: OptionalLabel,
    shared_scopes: Sequence[Scope],
    cue: Annotated[TurnCue, BeforeValidator(lambda cue: cue or {})],
) -> Turn:
    new_block = partial(Block, tools=tools, profile_chars=profile_chars, most_chars=most_chars)
    if task is None:
        wipes, now = wipes_of(workspace, scope), datetime.now(cue.timezone or UTC)
        with workspace.reading(scope, shared_scopes, traced=True) as views:
            briefer = Briefer(workspace, views, mode, agent, thread_id)
            note_agent(workspace, scope, agent)
            block, briefing = new_block(now), briefer.briefing(include_documents)
            _fill(block, briefer, briefing, [], [], standing_offers(briefer, profile_chars))
            return _turn(workspace, views, wipes, block, briefing, now)
    conversation = conversation_of(scope, cue.continuity_id, thread_id or request_uuid(messages))
    with searching(
        workspace,
        task,
        scope,
        shared_scopes,
        limit=cue.limit,
        goal=cue.initial_goal,
        context=cue.task_context,
        previous_turn=cue.previous_turn,
        speaker=cue.speaker,
        zone=cue.timezone,
        opens_session=True,
    ) as search:
        state, thread = search.views[0].state, thread_id or conversation
        history = read_history(state, thread, messages)
        branch = find_branch(
            state,
            thread,
            follows,
            other_branches=other_branches,
            has_siblings=has_siblings,
            visible=history.visible,
            request=history.request,
            edited=history.edited,
        )
        hidden = history.visible.union(branch.abandoned)
        search = search.narrowed(hidden, visible=history.wordings)
        briefer = Briefer(workspace, search.views, mode, agent, thread, hidden=hidden)
        valued = value_for_block(search, profile_chars)
        briefing = briefer.briefing(include_documents, valued=valued)
        opening = Opening(workspace, search, conversation, cue.continuity_id is None, agent)
        block, found = new_block(search.query.now), opening.found()
        lines = line_offers(search, briefer, valued)
        tasks = _fill(block, briefer, briefing, found.procedures, valued, lines)
        tasks += _add_work(block, search, found.procedures)
        offered = [*block.rules, *block.offers, *tasks]
        start = vars(branch) | {"task": task, "speaker": cue.speaker}
        activation = opening.activation(found, cue.initial_goal, cue.task_context, offered, **start)
        if found.more_available:
            block.note_more()
        if found.memories or found.procedures:
            block.note_retrieval(activation.retrieval_id)
        turn = _turn(workspace, search.views, search.wipes, block, briefing, search.query.now)
        turn.activation = activation
        return turn


def _fill(
    block: Block,
    briefer: Briefer,
    briefing: Briefing,
    procedures: Sequence[RecalledProcedure],
    valued: Sequence[Valued],
    lines: Iterable[Offer],
) -> list[Offer]:
    """Returns the tasks."""
    views = briefer.views
    block.add_rules(*rule_offers(briefer, valued, block.most_chars))
    states = {None: views[0].state} | {view.scope: view.state for view in views[1:]}
    for warning in scope_warnings(views[0]):
        if warning.scope in states:
            block.add_warning(warning.message)
    documents = ChainMap(*(view.state.documents for view in views))
    block.add_documents([documents[name] for name in briefing.documents])
    for one in (one for one in procedures if not one.tasks):
        procedure = cast(Procedure, states[one.origin_scope].entries[one.procedure_id])
        block.add_procedure(procedure, one.helped, one.harmed)
    tasks = {task.memory_id: task for task in task_offers(briefer, valued)}
    for task in tasks.values():
        block.add_task(task)
    block.fill(line for line in lines if line.memory_id not in tasks)
    return list(tasks.values())


def _add_work(block: Block, search: Search, procedures: Sequence[RecalledProcedure]) -> list[Offer]:
    """It comes last, and beyond the profile's room, so that it pushes out no fact."""
    for procedure, line in search.workarounds:
        if procedure in procedures:
            block.add_workaround(procedure.procedure_id, procedure.tasks or 0, line)
    for task in search.tasks:
        block.add_task(task.offer)
    return [task.offer for task in search.tasks]


def _turn(
    workspace: Workspace,
    views: Sequence[ScopeView],
    wipes: Wipes,
    block: Block,
    briefing: Briefing,
    now: datetime,
) -> Turn:
    return Turn(
        activation=None,
        briefing=briefing,
        now=now,
        prompt=text_of(block.whole().parts),
        rules_omitted=block.rules_omitted,
        ledger=Ledger(workspace, [view.scope for view in views], wipes, block),
        list_lines=lambda rules: list(map(as_line, block.rules if rules else block.offers)),
    )
