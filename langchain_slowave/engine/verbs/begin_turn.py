"""`begin_turn`: a briefing, an activation and the lines of a block, from one reading of a scope."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, NonNegativeInt

from ...core.requests import TurnCue
from ...core.results import Turn
from ...core.validation import AnyCase, OptionalLabel, OptionalText, Scope, ThreadId, checked
from ...core.vocabulary import DocumentName, Mode
from ..recording.branches import find_branch
from ..recording.history import read_history, request_uuid
from ..retrieval.briefing import Briefer
from ..retrieval.lines import recalled_lines, rule_lines, standing_lines, value_for_block
from ..retrieval.search import searching
from ..sessions import note_agent
from ..workspace import Workspace
from .activate import Opening, conversation_of


@checked
def begin_turn(
    workspace: Workspace,
    task: OptionalText,
    *,
    scope: Scope,
    messages: Sequence[Any],
    thread_id: ThreadId | None,
    follows: OptionalLabel,
    is_rewound: bool,
    has_siblings: bool,
    mode: Annotated[Mode, AnyCase],
    include_documents: Sequence[Annotated[DocumentName, AnyCase]] | None,
    profile_chars: NonNegativeInt,
    most_chars: NonNegativeInt,
    agent: OptionalLabel,
    shared_scopes: Sequence[Scope],
    cue: Annotated[TurnCue, BeforeValidator(lambda cue: cue or {})],
) -> Turn:
    if task is None:
        with workspace.reading(scope, shared_scopes, traced=True) as views:
            briefer = Briefer(workspace, views, mode, agent, thread_id)
            return _without_task(briefer, include_documents, most_chars, cue)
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
            is_rewound=is_rewound,
            has_siblings=has_siblings,
            visible=history.visible,
            request=history.request,
        )
        hidden = history.visible.union(branch.abandoned)
        search = search.narrowed(hidden, visible=history.wordings)
        briefer = Briefer(workspace, search.views, mode, agent, thread, hidden=hidden)
        valued = value_for_block(search, profile_chars)
        rules, omitted = rule_lines(briefer, valued, most_chars)
        lines = recalled_lines(search, briefer, valued, profile_chars)
        briefing = briefer.briefing(include_documents, valued=valued)
        offered = [*rules, *lines, *briefing.sessionContext.activeTasks]
        opening = Opening(workspace, search, conversation, cue.continuity_id is None, agent)
        return Turn(
            activation=opening.activation(
                cue.initial_goal, cue.task_context, offered, **vars(branch)
            ),
            briefing=briefing,
            now=search.query.now,
            rules=rules,
            rules_omitted=omitted,
            lines=lines,
        )


def _without_task(
    briefer: Briefer, documents: Sequence[DocumentName] | None, most_chars: int, cue: TurnCue
) -> Turn:
    note_agent(briefer.workspace, briefer.views[0].scope, briefer.agent)
    rules, omitted = rule_lines(briefer, [], most_chars)
    briefing = briefer.briefing(documents)
    return Turn(
        activation=None,
        briefing=briefing,
        now=datetime.now(cue.timezone or UTC),
        rules=rules,
        rules_omitted=omitted,
        lines=standing_lines(briefer),
    )
