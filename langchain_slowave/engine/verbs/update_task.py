"""`update_task`: a task's status, priority and assignee."""

from datetime import UTC, datetime
from typing import Annotated

from ...core.errors import InvalidInputError
from ...core.records import Entry
from ...core.results import StoredMemory
from ...core.validation import (
    AnyCase,
    BlankIsNone,
    Label,
    OneToFive,
    OptionalLabel,
    OptionalText,
    Scope,
    checked,
)
from ...core.vocabulary import TaskStatus
from ..changes import revision
from ..presenting import Held, stored_memory
from ..state.scope_state import ScopeState, after_event
from ..workspace import Workspace


@checked
def update_task(
    workspace: Workspace,
    memory_id: Label,
    *,
    scope: Scope,
    status: Annotated[TaskStatus | None, AnyCase, BlankIsNone],
    priority: Annotated[OneToFive | None, BlankIsNone],
    assigned_to: OptionalLabel,
    done_when: OptionalText,
    unassign: bool,
) -> StoredMemory:
    wanted = {
        "status": status,
        "priority": priority,
        "assigned_to": "" if unassign else assigned_to,
        "done_when": done_when,
    }

    def plan(state: ScopeState) -> tuple[list[Entry], StoredMemory]:
        task = state.memory(memory_id)
        if task.type != "task":
            raise InvalidInputError(f"{memory_id} is a {task.type}. Send the memory_id of a task.")
        if task.retired:
            raise InvalidInputError(f"{memory_id} was retired. Update the task that replaced it.")
        change = revision(state, task, wanted)
        updated = Held(after_event(change, task) if change else task, state)
        return [change] if change else [], stored_memory(updated, datetime.now(UTC))

    return workspace.write(scope, plan)
