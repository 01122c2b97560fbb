"""Records a turn: its messages, their links, its thread's summary and its branch."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from datetime import datetime

from ...core.records import Entry, Memory
from ...core.results import Remembered
from ...core.vocabulary import Outcome
from ..changes import revision
from ..erasure.in_flight import Shadows
from ..sessions import Session, was_purged
from ..state.scope_state import ScopeState
from .branches import branch_entries, left_by_regeneration
from .messages import Utterance
from .recording import Recording


@dataclass(kw_only=True)
class TurnRecording(Recording):
    session: Session
    outcome: Outcome
    keys: Set[str]
    """Those of all the turn's messages, of which a batch may hold only some."""

    def plan(
        self, state: ScopeState, batch: list[Utterance]
    ) -> tuple[list[Entry], list[Remembered]]:
        session = self.session
        # Checked with each plan, so that a purge or a forget that lands first is always seen.
        if not state.entries and was_purged(self.workspace, self.scope, session.id):
            return [], []
        entries, results = super().plan(state, batch)
        if not (entries or results):
            return [], []
        for memory in filter(None, (state.memories.get(result.memory_id) for result in results)):
            if session.start.follows and session.id not in state.sessions_of.get(memory.id, ()):
                entries += filter(None, [revision(state, memory, {}, session_id=session.id)])
        # A summary has no way to quote words whose author is not known.
        summary = self._summary(state) if all(one.role for one in batch) else []
        return [*entries, *self._branch(state), *summary], results

    def shadows(self, state: ScopeState) -> Shadows:
        return Shadows(self.workspace, state, self.session, self.session.continuity_id)

    def now(self, state: ScopeState) -> datetime:
        return state.now(self.session.zone)

    def survives(self, state: ScopeState, message: Memory) -> bool:
        return super().survives(state, message) and message.id not in self.session.start.abandoned

    def message(self, first: Memory, utterance: Utterance) -> Memory:
        drew_on = self.session.recalled_ids if utterance.role == "ai" else ()
        message = super().message(first, utterance)
        return replace(
            message, drew_on=drew_on, follows=first.follows or self.session.start.follows
        )

    def _branch(self, state: ScopeState) -> Iterator[Entry]:
        start = self.session.start
        if start.follows is None:  # Only `begin_turn` knows where a turn stands in its thread.
            return iter(())
        kept = {state.messages[key] for key in self.keys if key in state.messages}
        # A turn that ends again must not undo what has become of the thread since.
        is_first = not any(
            m.session_id == self.session.id and m.message_key
            for m in state.written_in(self.session.id)
        )
        abandoned = (
            start.abandoned if is_first else left_by_regeneration(state, self.session.id, kept)
        )
        return branch_entries(
            state, set(abandoned) - kept, [*(start.revived if is_first else ()), *kept]
        )

    def _summary(self, state: ScopeState) -> list[Entry]:
        thread = state.threads.get(self.thread_id)
        if thread is None or thread.summary_id is None:
            return [self.new("episode", self.now(state), outcome=self.outcome, speaker=None)]
        wanted = {"outcome": self.outcome, "agent": self.fields["agent"]}
        return list(filter(None, [revision(state, state.memories[thread.summary_id], wanted)]))
