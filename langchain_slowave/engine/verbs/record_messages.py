"""`record_messages`: storing what was said in a thread."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from ...core.ids import new_continuity_id, new_id
from ...core.records import TICK, Entry, Erasure, Memory, Retirement
from ...core.requests import Source
from ...core.results import Remembered
from ...core.validation import OptionalMoment, Scope, ThreadId, checked
from ...core.vocabulary import Outcome
from ..batches import write_in_batches
from ..changes import revision
from ..copies import could_repeat, only_repeats, telling_terms
from ..messages import Utterance, read_messages, recorded_pieces
from ..sessions import Session, provenance_fields
from ..state.scope_state import ScopeState
from ..workspace import Workspace

_MOST_TERMS_OF_ITS_OWN = 3


@checked
def record_messages(
    workspace: Workspace,
    messages: list[Any],
    *,
    scope: Scope,
    thread_id: ThreadId,
    occurred_at: OptionalMoment,
    source: Source | None,
) -> list[Remembered]:
    utterances = read_messages(messages, thread_id, split_long=False)
    template = message_template(thread_id, provenance_fields(source, None))
    template = replace(
        template, continuity_id=new_continuity_id(scope, thread_id), occurred_at=occurred_at
    )
    return Recording(template).write(workspace, scope, utterances)


def message_template(thread_id: str, fields: dict[str, Any]) -> Memory:
    fields["source_kind"] = "conversation"
    return Memory(
        **fields, id="", created_at=datetime.now(UTC), type="message", thread_id=thread_id
    )


@dataclass
class Recording:
    template: Memory
    """The fields that all these messages share."""
    session: Session | None = None
    outcome: Outcome | None = None
    previous: str | None = None
    """The last message of the batches written so far."""

    def write(self, workspace: Workspace, scope: str, items: list[Utterance]) -> list[Remembered]:
        def write_batch(batch: list[Utterance]) -> list[Remembered]:
            results = workspace.write(scope, lambda state: self._plan(state, batch))
            self.previous = results[-1].memory_id if results else self.previous
            return results

        return write_in_batches(items, lambda utterance: len(utterance.text), write_batch)

    def _plan(
        self, state: ScopeState, batch: list[Utterance]
    ) -> tuple[list[Entry], list[Remembered]]:
        now = datetime.now(UTC)
        thread = state.threads.get(self.template.thread_id or "")
        previous = self.previous or (thread.messages[-1].id if thread and thread.messages else None)
        written: dict[str, Memory] = {}
        leftovers: list[str] = []
        results: list[Remembered] = []
        for utterance in batch:
            if utterance.key in state.forgotten_keys:
                continue
            known = written.get(utterance.key) or state.message(utterance.key)
            is_same = known is not None and known.content == utterance.text
            if known is None or not is_same:
                fresh = {"id": new_id(), "created_at": now + len(results) * TICK}
                known = written[utterance.key] = replace(
                    known or replace(self.template, **fresh, previous=previous),  # type: ignore[arg-type]
                    content=utterance.text,
                    trace=b"",
                    echo_of=None,
                    message_key=utterance.key,
                    role=utterance.role,
                    speaker=utterance.speaker,
                )
                if utterance.is_last_piece:
                    key, _, number = utterance.key.partition(".")
                    leftovers += [piece.id for piece in recorded_pieces(state, key, int(number))]
            previous = known.id
            disposition: Any = "matched" if is_same else "created"
            results.append(Remembered(memory_id=known.id, disposition=disposition))
        messages = list(written.values())
        if self.session is not None:
            messages = _with_echoes(state, self.session, messages)
        entries: list[Entry] = [*messages]
        if leftovers:
            entries.append(Erasure(id=new_id("evt"), created_at=now, targets=tuple(leftovers)))
        if self.session is not None and results:
            entries += _retire_if_corrected(state, self.session, messages)
            entries += self._summary(state.memories.get((thread and thread.summary_id) or ""), now)
        return entries, results

    def _summary(self, summary: Memory | None, now: datetime) -> list[Entry]:
        if summary is None:
            fields = replace(self.template, id=new_id(), created_at=now, type="episode")
            return [replace(fields, outcome=self.outcome)]
        change = revision(summary, {"outcome": self.outcome, "agent": self.template.agent})
        return [change] if change else []


def _with_echoes(state: ScopeState, session: Session, messages: list[Memory]) -> list[Memory]:
    """A reply that only gives back a memory adds nothing, nor does the question that drew it."""
    replies = [message for message in messages if message.role == "ai"]
    questions = [m for m in messages if m.role == "human" and m.content.rstrip().endswith("?")]
    shown = [state.memories[i] for i in session.shown_ids if i in state.memories]
    originals = [*state.written_in(session.id), *shown]
    originals = [m for m in originals if m.type != "episode" and not m.content.endswith("?")]
    originals.sort(key=lambda memory: not memory.is_claim)
    echoes: dict[str, str] = {}
    for reply in replies:
        candidates = [m for m in originals if could_repeat(reply.content, m.content)]
        if not candidates:
            continue
        said = telling_terms(reply.content)
        asked = {term for question in questions for term in telling_terms(question.content)}
        for original in candidates:
            terms = telling_terms(original.content)
            # The model was shown this memory, so an answer made of its words came from it.
            answers_from_it = set() < said - asked <= terms
            if original.id != reply.id and (answers_from_it or only_repeats(said, terms, asked)):
                only_asks = len(asked - terms) <= _MOST_TERMS_OF_ITS_OWN
                for echo in [reply, *(filter(_is_one_clause, questions) if only_asks else ())]:
                    echoes[echo.id] = original.id
                break
    return [replace(message, echo_of=echoes.get(message.id)) for message in messages]


def _is_one_clause(question: Memory) -> bool:
    """A question with a second clause may also tell something."""
    return not re.search(r"[,.;:!?\n]", question.content.rstrip("? \n"))


def _retire_if_corrected(state: ScopeState, session: Session, turn: list[Memory]) -> list[Entry]:
    """A turn can be recorded after the claim that it taught, or repeated, was retired."""
    taught = [memory for memory in state.written_in(session.id) if memory.is_claim]
    if not any(claim.retired for claim in taught):
        turn = [m for m in turn if m.echo_of and state.memories[m.echo_of].retired]
    return [
        Retirement(id=new_id("evt"), created_at=message.created_at, target=message.id)
        for message in turn
    ]
