"""Feedback on what a retrieval returned."""

from contextlib import suppress
from typing import Any, cast

from ...core.errors import NotFoundError
from ...core.ids import digest
from ...core.records import Assessment, Entry
from ...core.requests import MemoryFeedback, ProcedureFeedback, Source
from ...core.results import FeedbackReceipt, Rejection
from ...core.validation import Label, Scope, checked
from ...text.secrets import mask_secrets
from ..batches import write_in_batches
from ..changes import GUARDED_MESSAGE, is_guarded, procedure_retirement, retirement
from ..experience import is_procedure
from ..sessions import Session, note_activity, require_retrieval
from ..state.scope_state import ScopeState
from ..statements import find_named
from ..workspace import Workspace

_Item = MemoryFeedback | ProcedureFeedback

_NOT_RETURNED = "This retrieval did not return it. Assess only the ids that it gave."


@checked
def feedback(
    workspace: Workspace,
    retrieval_id: Label,
    *,
    scope: Scope,
    memory_feedback: list[MemoryFeedback],
    procedure_feedback: list[ProcedureFeedback],
    source: Source | None,
) -> FeedbackReceipt:
    session = require_retrieval(workspace, scope, retrieval_id)
    by_tool = source is not None and source.source_kind == "agent"
    judge = _Judge(session, retrieval_id, by_tool)
    items: list[_Item] = [*dict.fromkeys(memory_feedback), *dict.fromkeys(procedure_feedback)]
    refusals = write_in_batches(
        items,
        lambda item: len(getattr(item, "reason", None) or ""),
        lambda batch: workspace.write(scope, lambda state: judge.plan(state, batch)),
    )
    note_activity(workspace, session)
    verdicts = list(zip(map(_target, items), refusals, strict=True))
    return FeedbackReceipt(
        retrieval_id=retrieval_id,
        accepted=[target for target, refusal in verdicts if refusal is None],
        rejected=[Rejection(id=target, reason=refusal) for target, refusal in verdicts if refusal],
    )


def _target(item: _Item) -> str:
    return item.memory_id if isinstance(item, MemoryFeedback) else item.procedure_id


def _holder(state: ScopeState, target: str) -> str | None:
    """The id of the entry that is, or that holds, what the id names."""
    with suppress(NotFoundError):
        is_whole = target in state.entries or is_procedure(state, target)
        return target if is_whole else find_named(state, target).memory.id
    return None


class _Judge:
    def __init__(self, session: Session, retrieval_id: str, by_tool: bool) -> None:
        self._continuity_id = session.continuity_id
        self._retrieval_id = retrieval_id
        self._retrieval = session.retrievals[retrieval_id]
        self._by_tool = by_tool

    def plan(self, state: ScopeState, items: list[_Item]) -> tuple[list[Entry], list[str | None]]:
        refusals = [self._refusal(state, item) for item in items]
        entries: dict[str, Entry] = {}
        for item, refusal in zip(items, refusals, strict=True):
            if refusal:
                continue
            assessment = self._assessment(state, item)
            if assessment.id in state.entries or assessment.id in entries:
                continue
            entries[assessment.id] = assessment
            is_stale = isinstance(item, MemoryFeedback) and item.assessment == "stale"
            if is_stale and not assessment.shared and is_procedure(state, assessment.target):
                entries[f"{assessment.id} retired"] = procedure_retirement(state, assessment.target)
            elif is_stale and not assessment.shared:
                replacement = cast(MemoryFeedback, item).replacement_memory_id
                event = retirement(state, find_named(state, _target(item)), replacement)
                entries[event.id] = event
        return list(entries.values()), refusals

    def _refusal(self, state: ScopeState, item: _Item) -> str | None:
        retrieval, target = self._retrieval, _target(item)
        is_memory = isinstance(item, MemoryFeedback) and not (
            item.assessment == "stale" and target in retrieval.procedure_ids
        )
        memory_ids = [*retrieval.memory_ids, *retrieval.offered_ids]
        if target not in (memory_ids if is_memory else retrieval.procedure_ids):
            return _NOT_RETURNED
        if target not in retrieval.shared_ids and _holder(state, target) is None:
            return "It no longer exists."
        if isinstance(item, ProcedureFeedback) or item.assessment != "stale":
            return None
        own = state.memories.get(target)
        if self._by_tool and (target in retrieval.guarded_ids or (own and is_guarded(own))):
            return GUARDED_MESSAGE
        replacement = item.replacement_memory_id
        known = replacement in state.memories or replacement in retrieval.shared_ids
        if replacement is not None and (not known or replacement == target):
            return f"replacement_memory_id {replacement!r} is not another memory of this scope."
        return None

    def _assessment(self, state: ScopeState, item: _Item) -> Assessment:
        fields: dict[str, Any]
        if isinstance(item, MemoryFeedback):
            fields = {"verdict": item.assessment, "trace": self._retrieval.signature}
            reason = mask_secrets(item.reason or "")
        else:
            fields, reason = {"verdict": item.use, "effect": item.effect}, ""
        target = _target(item)
        # The id follows from what is said, so sending it again counts once.
        said = self._retrieval_id, target, fields["verdict"], fields.get("effect", "")
        return Assessment(
            id=f"fb_{digest(*said)}",
            created_at=state.now(),
            content=reason,
            target=_holder(state, target) or target,
            retrieval_id=self._retrieval_id,
            continuity_id=self._continuity_id,
            shared=target in self._retrieval.shared_ids,
            **fields,
        )
