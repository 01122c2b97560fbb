"""Plans the entries for a run of messages, and for the turn that they make."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from ...core.ids import new_id
from ...core.records import TICK, Entry, Erasure, Memory
from ...core.results import Remembered
from ...core.vocabulary import MemoryType
from ..batches import write_in_batches
from ..erasure.in_flight import Shadows
from ..state.scope_state import ScopeState
from ..workspace import Workspace
from .messages import Utterance, recorded_pieces


@dataclass
class Recording:
    workspace: Workspace
    scope: str
    thread_id: str
    fields: dict[str, Any]
    """Those that all these messages share."""
    times: Mapping[int, datetime | None] = field(default_factory=dict)
    """When messages were sent, by their places."""
    previous: str | None = None
    """The last message of the batches written so far."""

    def write(self, utterances: list[Utterance]) -> list[Remembered]:
        def write_batch(batch: list[Utterance]) -> list[Remembered]:
            results = self.workspace.write(self.scope, lambda state: self.plan(state, batch))
            self.previous = results[-1].memory_id if results else self.previous
            return results

        return write_in_batches(utterances, lambda utterance: len(utterance.text), write_batch)

    def plan(
        self, state: ScopeState, batch: list[Utterance]
    ) -> tuple[list[Entry], list[Remembered]]:
        earlier = state.threads[self.thread_id].messages if self.thread_id in state.threads else []
        # A thread keeps its order however far the clock steps back.
        now = max([self.now(state), *(message.created_at + TICK for message in earlier[-1:])])
        previous = self.previous or next(
            (m.id for m in reversed(earlier) if self.survives(state, m)), None
        )
        written: dict[str, Memory] = {}
        leftovers: list[str] = []
        results: list[Remembered] = []
        for utterance in batch:
            known = written.get(utterance.key) or state.message(utterance.key)
            # Forgetting erased it, or took words out that the application's history still has.
            is_frozen = utterance.key in state.forgotten_keys
            is_same = known is not None and (is_frozen or known.content == utterance.text)
            if not (is_same or is_frozen):
                own = {"previous": previous, "occurred_at": self.times.get(utterance.place)}
                first = known or self.new("message", now + len(results) * TICK, **own)
                known = written[utterance.key] = self.message(first, utterance)
                if utterance.is_last_piece:
                    key, _, number = utterance.key.partition(".")
                    leftovers += [piece.id for piece in recorded_pieces(state, key, int(number))]
            if known is not None:
                previous = known.id
                disposition: Any = "matched" if is_same else "created"
                results.append(Remembered(memory_id=known.id, disposition=disposition))
        entries: list[Entry] = [*written.values()]
        if leftovers:
            entries.append(Erasure(id=new_id("evt"), created_at=now, targets=tuple(leftovers)))
        return self.shadows(state).keep_out(entries) if entries else [], results

    def shadows(self, state: ScopeState) -> Shadows:
        return Shadows(self.workspace, state, None, self.fields["continuity_id"])

    def now(self, state: ScopeState) -> datetime:
        return state.now()

    def survives(self, state: ScopeState, message: Memory) -> bool:
        return message.id not in state.corrections.abandoned

    def new(self, kind: MemoryType, created_at: datetime, **more: Any) -> Memory:
        fields: dict[str, Any] = (
            self.fields | {"source_kind": "conversation", "thread_id": self.thread_id} | more
        )
        return Memory(id=new_id(), created_at=created_at, type=kind, **fields)

    def message(self, first: Memory, utterance: Utterance) -> Memory:
        """`first` is the message as it was first recorded, or a new one with no text."""
        return replace(
            first,
            content=utterance.text,
            trace=b"",
            message_key=utterance.key,
            role=utterance.role,
            speaker=utterance.speaker,
        )
