"""`edit`: changing the text of a claim, a message or one statement in place."""

from dataclasses import replace
from datetime import UTC, datetime

from ...core.errors import InvalidInputError
from ...core.ids import new_id
from ...core.limits import MAX_TEXT_CHARS
from ...core.records import Entry, Erasure, Memory
from ...core.results import StoredMemory
from ...core.validation import Label, Scope, Text, checked
from ...text.secrets import mask_secrets
from ..changes import retirement, revision
from ..learning import changed_clauses, learned_from
from ..presenting import Held, stored_memory
from ..state.scope_state import ScopeState
from ..statements import Named, find_named
from ..workspace import Workspace


@checked
def edit(workspace: Workspace, memory_id: Label, content: Text, *, scope: Scope) -> StoredMemory:
    def plan(state: ScopeState) -> tuple[list[Entry], str]:
        named = find_named(state, memory_id)
        memory, logged = named.memory, state.entries[named.memory.id]
        text = _edited(named, content)
        if text == memory.content:
            return [], memory.id
        # What was learned from, or drew on, the old words is shown with the new ones.
        outdating = retirement(
            state, Named(memory, named.span or (0, len(memory.content))), memory.id
        )
        entries: list[Entry] = [replace(logged, content=text, trace=b""), outdating]
        if memory.summary:  # It summed up the old text.
            entries += filter(None, [revision(state, memory, {"summary": ""})])
        if memory.is_said:
            changed = changed_clauses(memory.content, text)
            learned = learned_from(state, workspace.embedder, memory, changed)
            entries += [retirement(state, Named(c), memory.id) for c in learned if not c.retired]
        if memory.message_key:
            # The application's history still has the old words, and may be recorded again.
            keys = (memory.message_key,)
            entries.append(
                Erasure(id=new_id("evt"), created_at=datetime.now(UTC), message_keys=keys)
            )
        return entries, memory.id

    edited_id = workspace.write(scope, plan)
    with workspace.state(scope) as state:
        return stored_memory(Held(state.memory(edited_id), state), datetime.now(UTC))


def _edited(named: Named, content: str) -> str:
    memory: Memory = named.memory
    if memory.item or memory.type == "episode":
        remedy = "Put it again through the store." if memory.item else "Forget it instead."
        raise InvalidInputError(f"{memory.id} is not a claim or a message. {remedy}")
    start, end = named.span or (0, len(memory.content))
    new = mask_secrets(content) if not memory.is_claim else content
    if len(text := memory.content[:start] + new + memory.content[end:]) > MAX_TEXT_CHARS:
        raise InvalidInputError(f"content is past the limit of {MAX_TEXT_CHARS:,} characters")
    return text
