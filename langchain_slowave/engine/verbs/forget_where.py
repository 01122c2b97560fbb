"""`forget_where`: erasing all that meets some conditions."""

import json
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace

from ...core.errors import InvalidInputError
from ...core.ids import new_continuity_id
from ...core.records import Entry, Memory, Revision
from ...core.results import Forgotten
from ...core.validation import Label, MemoryTypes, Moment, Scope, Text, ThreadId, checked
from ...text.facts import Fact
from ...text.sentences import Span, split_sentences
from ...text.values import value_text
from ..erasure.carrying_out import carry_out
from ..erasure.order import Order
from ..state.scope_state import ScopeState
from ..workspace import Workspace


@checked
def forget_where(
    workspace: Workspace,
    *,
    scope: Scope,
    containing: Text | None,
    thread_id: ThreadId | None,
    speaker: Label | None,
    before: Moment | None,
    types: MemoryTypes,
    dry_run: bool,
) -> Forgotten:
    if (containing, thread_id, speaker, before, types) == (None,) * 5:
        raise InvalidInputError(
            "Give containing, thread_id, speaker, before or types. To erase a whole scope, "
            "use purge."
        )
    phrase = None if containing is None else Fact.of(containing)
    if phrase and not phrase.wording:
        raise InvalidInputError("containing: must have a word in it")

    def meets(entry: Entry) -> bool:
        when = entry.when if isinstance(entry, Memory) else entry.created_at
        kind = getattr(entry, "type", None)
        return (before is None or when < before) and (types is None or kind in types)

    def decide(state: ScopeState) -> Order:
        order = Order(state, workspace.embedder)
        is_from = _origin_test(state, scope, thread_id, speaker)
        entries = (state.entries | state.memories).values()
        picked = [entry for entry in entries if meets(entry) and is_from(entry)]
        for entry in picked:
            if isinstance(entry, Memory) and phrase:
                if spans := _holding(entry, phrase):
                    order.forget(entry, spans)
            elif isinstance(entry, Memory) and entry.is_claim and not (thread_id or speaker):
                order.forget(entry)
            elif isinstance(entry, Memory):
                _erase_unless_told_elsewhere(order, entry, is_from)
            elif not phrase and (thread_id or speaker) and _is_only_a_record(state, entry):
                order.named[entry.id] = None
        if phrase:
            order.forget_phrase(phrase, [state.entries[entry.id] for entry in picked])
        order.finish()
        return order

    return carry_out(workspace, scope, decide, dry_run=dry_run, phrase=phrase)


def _origin_test(
    state: ScopeState, scope: str, thread_id: str | None, speaker: str | None
) -> Callable[[Entry], bool]:
    """Whether an entry came of that thread and of that speaker's turns, by its recorded links."""
    talk = thread_id and new_continuity_id(scope, thread_id)
    threads, speakers = set[str | None](), dict[str | None, set[str | None]]()
    for memory in state.memories.values():
        sessions = [memory.session_id] if memory.session_id else []
        if thread_id and (memory.thread_id == thread_id or memory.continuity_id == talk):
            threads.update(sessions)
        for session in sessions if memory.is_said else ():
            speakers.setdefault(session, set()).add(memory.speaker)

    def is_from(entry: Entry) -> bool:
        session, own = getattr(entry, "session_id", None), getattr(entry, "speaker", None)
        named = {getattr(entry, "thread_id", None), getattr(entry, "continuity_id", None)}
        if thread_id and not (session in threads or {thread_id, talk} & named):
            return False
        if not isinstance(entry, Memory):
            return speaker is None or speakers.get(session) == {speaker}
        if speaker is None or own == speaker or entry.is_said or entry.is_thread_summary:
            return speaker in (None, own)
        asked = state.memories.get(entry.previous or "") if entry.role else None
        if asked and asked.is_said:
            return asked.speaker == speaker
        return not (own and entry.is_claim) and speakers.get(session) == {speaker}

    return is_from


def _erase_unless_told_elsewhere(
    order: Order, memory: Memory, is_from: Callable[[Entry], bool]
) -> None:
    """A claim that was stated again in another conversation, or by the application, passes on."""
    state = order.state
    for event in state.history.get(memory.id, ()) if memory.is_claim else ():
        is_restated = isinstance(event, Revision) and (event.session_id or event.source_kind)
        if isinstance(event, Revision) and is_restated and not is_from(event):
            said = (one for one in state.written_in(event.session_id or "") if one.is_said)
            heir = {"session_id": event.session_id, "continuity_id": event.continuity_id}
            heir["speaker"] = next((one.speaker for one in said), None)
            order.named[memory.id] = replace(state.entries[memory.id], **heir)  # type: ignore[arg-type]
            return
    order.erase_alone(memory)


def _is_only_a_record(state: ScopeState, entry: Entry) -> bool:
    """A procedure, or the note that a claim was said again. Feedback and corrections stand."""
    if isinstance(entry, Revision):
        return entry.target in state.memories and not (entry.revived or entry.status)
    return entry.kind == "procedure"


def _holding(memory: Memory, phrase: Fact) -> list[Span]:
    """The sentences that have the phrase."""
    text = memory.content
    if memory.item and phrase.quotes_in(value_text(json.loads(memory.item.value))):
        return [(0, len(text))]
    quotes = [] if memory.is_thread_summary else phrase.quotes_in(text)
    ends, spans = [end for _, end in quotes], []
    for start, end in split_sentences(text) if quotes else ():
        if (at := bisect_right(ends, start)) < len(quotes) and quotes[at][0] < end:
            spans.append((start, start + len(text[start:end].rstrip())))
    return spans
