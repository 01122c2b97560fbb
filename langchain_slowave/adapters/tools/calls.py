"""What each tool asks of the engine, and the `data` that it replies with."""

from typing import Any

from ...core.errors import InvalidInputError, NotFoundError
from ...core.ids import new_continuity_id, session_of
from ...core.limits import MAX_TOOL_BATCH
from ...core.results import Briefing, Document
from ...engine.recording.messages import text_of
from ...engine.verbs.forget import left_of_request
from .. import conversation
from ..model_text import advice, schemas
from ..replies import activation_json, as_json
from .callers import Caller
from .history import steps_of

Data = dict[str, Any]


def activate(caller: Caller, arguments: schemas.Activate) -> Data:
    scopes = caller.scopes()
    earlier = caller.known_session(scopes.own)
    carried: Data = {"continuity_id": earlier.continuity_id} if earlier else {}
    activation = caller.memory.activate(
        **carried | arguments.given(),
        scope=scopes.own,
        shared_scopes=scopes.shared,
        agent=caller.source.agent,
        thread_id=caller.run.recorded_thread(scopes.own),
        visible_message_ids=conversation.visible_ids(caller.run.messages),
        previous_turn=conversation.previous_turn(caller.run.messages),
        speaker=conversation.speaker(caller.run.messages),
    )
    return activation_json(activation, None if caller.picks_scope else scopes.visible)


def session_start(caller: Caller, arguments: schemas.SessionStart) -> Data:
    scopes = caller.vault_scopes(arguments.vaultId) if arguments.vaultId else caller.find_scopes()
    if scopes is None:
        return as_json(caller.memory.overview())
    is_shared = not caller.picks_scope and scopes != caller.scopes()
    briefing = caller.memory.session_start(
        scope=scopes.own,
        query=arguments.query,
        mode=arguments.mode or "default",
        max_episodic=arguments.maxEpisodic,
        max_facts=arguments.maxFacts,
        max_tasks=arguments.maxTasks,
        max_constraints=arguments.maxConstraints,
        summary_only=arguments.summaryOnly is not False,
        include_documents=arguments.includeDocuments,
        shared_scopes=scopes.shared,
        # Naming the agent would note its visit in a vault that it may only read.
        agent=None if is_shared else caller.source.agent,
    )
    if caller.picks_scope:
        briefing.vaults = caller.memory.overview().vaults or briefing.vaults
    elif is_shared:
        _mark_origin(briefing, scopes.own)
    return as_json(briefing)


def remember(caller: Caller, arguments: schemas.Remember) -> Data:
    batch = arguments.memories or []
    if bool(batch) == bool(arguments.content):
        raise InvalidInputError(advice.ONE_OR_MANY)
    if len(batch) > MAX_TOOL_BATCH:
        raise InvalidInputError(advice.BATCH_TOO_LARGE.format(limit=MAX_TOOL_BATCH))
    if batch and arguments.replaces:
        raise InvalidInputError(advice.REPLACES_IN_BATCH)
    scope = caller.scopes(arguments.session_id).own
    session_id = arguments.session_id or caller.current_session(scope)
    claim = arguments.given(without={"memories", "session_id"})
    thread = caller.run.thread_id
    origin = {"speaker": conversation.speaker(caller.run.messages)}
    origin["continuity_id"] = thread and new_continuity_id(scope, thread)
    source = caller.source.model_copy(update=origin)
    where: Data = {"scope": scope, "session_id": session_id, "source": source}
    if not batch:
        return as_json(caller.memory.remember(**claim, **where))
    results = caller.memory.remember_many([claim | item.given() for item in batch], **where)
    return {"results": [as_json(result) for result in results]}


def recall(caller: Caller, arguments: schemas.Recall) -> Data:
    scopes = caller.scopes(arguments.session_id)
    found = caller.memory.recall(
        **arguments.given(without={"session_id", "types"}),
        types=arguments.types or None,
        scope=scopes.own,
        shared_scopes=scopes.shared,
        session_id=arguments.session_id or caller.current_session(scopes.own, must_be_open=True),
        thread_id=caller.run.recorded_thread(scopes.own),
        visible_message_ids=conversation.visible_ids(caller.run.messages),
    )
    return as_json(found)


def forget(caller: Caller, arguments: schemas.Forget) -> Data:
    scope = caller.scopes(arguments.session_id).own
    session_id = arguments.session_id or caller.current_session(scope)
    ids, quote = arguments.memory_ids or (), arguments.quote
    forgotten = caller.memory.forget(
        ids, quote=quote, scope=scope, session_id=session_id, source=caller.source
    )
    # Without the texts, which would otherwise live on in the thread's history.
    data: Data = {"erased": forgotten.erased, "edited": forgotten.edited}
    messages = caller.run.messages
    request = "\n".join(text_of(messages[at]) for at in conversation.newest_request(messages))
    if session_id and caller.run.memory.get("record"):
        left = left_of_request(caller.memory.workspace, scope, session_id, request)
        data |= {"request_kept": left} if left != request.strip() else {}
    if not (forgotten.changes or "request_kept" in data):
        raise NotFoundError(advice.NOT_QUOTED)
    return data


def feedback(caller: Caller, arguments: schemas.Feedback) -> Data:
    scope = caller.scopes(session_of(arguments.retrieval_id) or arguments.retrieval_id).own
    return as_json(caller.memory.feedback(**arguments.given(), scope=scope, source=caller.source))


def commit(caller: Caller, arguments: schemas.Commit) -> Data:
    scopes = caller.find_scopes(arguments.session_id)
    session_id = arguments.session_id
    if scopes and session_id is None:
        known = caller.known_session(scopes.own)
        # Repeating a commit is harmless, but a new task must not rewrite the last one's summary.
        if known and (known.in_this_turn or not known.committed):
            session_id = known.session_id
    if scopes is None or session_id is None:
        raise InvalidInputError(advice.SESSION_NEEDED)
    summary = arguments.given(without={"session_id"})
    summary["steps"] = steps_of(caller.run, session_id) if caller.records_work else ()
    return as_json(
        caller.memory.commit(session_id, **summary, scope=scopes.own, source=caller.source)
    )


def update_task(caller: Caller, arguments: schemas.UpdateTask) -> Data:
    return as_json(caller.memory.update_task(**arguments.given(), scope=caller.scopes().own))


def read_document(caller: Caller, arguments: schemas.ReadDocument) -> Data:
    scopes = caller.vault_scopes(arguments.vaultId) if arguments.vaultId else caller.scopes()
    return _document_json(
        caller.memory.read_document(
            arguments.documentType, scope=scopes.own, shared_scopes=scopes.shared
        )
    )


def update_document(caller: Caller, arguments: schemas.UpdateDocument) -> Data:
    scopes = caller.scopes()
    return _document_json(
        caller.memory.write_document(
            arguments.documentType,
            arguments.content,
            scope=scopes.own,
            append=True,
            shared_scopes=scopes.shared,
        )
    )


def _document_json(document: Document) -> Data:
    return {"documentType": document.name} | as_json(document)


def _mark_origin(briefing: Briefing, scope: str) -> None:
    context = briefing.sessionContext
    briefed = context.recentSessions + context.importantFacts + context.activeTasks
    for memory in (*briefed, *context.constraints, *(briefing.queryResults or ())):
        memory.provenance.origin_scope = scope
