"""Turns records into the models that callers get."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from ..activation.index.reading import trace_source
from ..activation.query import Placed
from ..core.fields import rules_of
from ..core.records import Memory, Retirement
from ..core.results import (
    BriefedMemory,
    Correction,
    MemoryView,
    Provenance,
    RecalledMemory,
    StoredMemory,
)
from ..core.vocabulary import Pathway
from ..text import english
from ..text.facts import Fact
from ..text.frames import LEAD_CHARS, excerpt, read_sentences, split_led_passages
from ..text.sentences import PASSAGE_CHARS, Span, split_sentences
from ..text.shortening import opening_of
from .state.scope_state import ScopeState
from .statements import statement_id

_SUMMARY_CHARS = 200


class Held(NamedTuple):
    """A memory, with the scope that holds it."""

    memory: Memory
    state: ScopeState
    origin_scope: str | None = None
    """None for the caller's own scope."""


class Excerpt(NamedTuple):
    """Part of a memory, with what it needs in order not to mislead."""

    spans: list[Span]
    in_answer_to: str | None = None
    after: str | None = None


def excerpt_of(held: Held, span: Span, *, needs_context: bool = True) -> Excerpt:
    memory = held.memory
    if not needs_context or (memory.role != "human" and not span[0]):
        return Excerpt([span])
    leads = _leads_in(held).get(span[0], ()) if span[0] else ()
    if memory.role != "human":
        return Excerpt([*leads, span])
    source = trace_source(memory, lambda memory_id: _uncorrected(held.state, memory_id))
    is_first = not memory.content[: span[0]].strip()
    after = source.pretence
    if is_first and not (after or source.question) and english.REFERS_BACK.match(memory.content):
        after = _said_before(held.state, memory)
    return Excerpt([*leads, span], source.question if is_first else None, after)


def recalled_memory(
    held: Held, shown: Excerpt, pathway: Pathway, score: float, statement: Placed | None = None
) -> RecalledMemory:
    content, spans = held.memory.content, shown.spans
    # The lines that govern a passage come first, so it is the passage that gives way.
    fields = shown_fields(RecalledMemory, held, shown)
    if spans != [(0, len(content))]:
        fields["content"] = opening_of(fields["content"], PASSAGE_CHARS)
    if statement and (named := statement_id(held.memory, statement)):
        fields |= {"statement_id": named, "statement": content[slice(*statement.span)]}
    fields["is_excerpt"] = fields["content"] != content.strip() or None
    return RecalledMemory(**fields, pathway=pathway, score=round(float(score), 4))


def briefed_memory(held: Held, *, summary_only: bool) -> BriefedMemory:
    memory = held.memory
    fields = shown_fields(BriefedMemory, held, whole(memory))
    shorten = summary_only and memory.type != "constraint"
    fields["content"] = gist_of(memory) if shorten else memory.content
    return BriefedMemory(**fields)


def stored_memory(held: Held, now: datetime) -> StoredMemory:
    memory = held.memory
    fields = shown_fields(StoredMemory, held, whole(memory))
    fields["content"] = memory.content
    return StoredMemory(
        **fields,
        state="retired" if memory.retired else "expired" if memory.expired(now) else "current",
    )


def statement_fields(view: type[MemoryView], held: Held, statement: Placed) -> dict[str, Any]:
    """For a view of one statement, under the id that names it alone."""
    shown = excerpt_of(
        held, statement.span, needs_context=statement.needs_context or not held.memory.role
    )
    fields = shown_fields(view, held, shown) | {"spans": shown.spans}
    if named := statement_id(held.memory, statement):
        fields |= {"memory_id": named, "message_id": held.memory.id}
    return fields


def is_withdrawn(held: Held, statement: Placed) -> bool:
    """Whether the caller has replaced this very sentence."""
    events = held.state.corrections.against(held.memory.id)
    return any(event.content == held.memory.content[slice(*statement.span)] for event in events)


def whole(memory: Memory) -> Excerpt:
    return Excerpt([(0, len(memory.content))])


def gist_of(memory: Memory) -> str:
    return opening_of(memory.summary or memory.content, _SUMMARY_CHARS)


def shown_fields(view: type[MemoryView], held: Held, shown: Excerpt) -> dict[str, Any]:
    """A view shows each of the memory's fields that it declares."""
    memory = held.memory
    return {name: getattr(memory, name) for name in _shared_names(view)} | {
        "memory_id": memory.id,
        "content": excerpt(memory.content, shown.spans),
        "occurred_at": memory.when,
        "provenance": Provenance(
            source_kind=memory.source_kind,
            integration=memory.integration,
            integration_version=memory.integration_version,
            origin_scope=held.origin_scope,
        ),
        # A copy, as the caller may change what it is given.
        "metadata": memory.metadata and deepcopy(memory.metadata),
        "in_answer_to": shown.in_answer_to,
        "after": shown.after,
        "corrections": list(_corrections(held, shown.spans)) or None,
    }


@cache
def _shared_names(view: type[MemoryView]) -> tuple[str, ...]:
    return tuple(name for name in rules_of(Memory) if name in view.model_fields)


def _corrections(held: Held, spans: Sequence[Span]) -> Iterator[Correction]:
    memory, state = held.memory, held.state
    for event in [] if memory.retired or memory.is_thread_summary else state.corrections_of(memory):
        old = state.memories[event.target]
        fact = Fact.of(event.content or old.content)
        found = fact.quotes_in(memory.content) or fact.locate(memory.content)
        shown = [
            one for one in found if any(one[0] < end and start < one[1] for start, end in spans)
        ]
        withdrawn = excerpt(memory.content, shown)
        if not found and memory.role == "human" and old.is_claim:
            # It was learned here in other words, so the claim itself says what no longer holds.
            withdrawn = old.content
        new = latest_version(state, event) if withdrawn else None
        # A memory that was edited and then edited back corrects nothing.
        if withdrawn and not (event.is_edit and new and event.content in new.content):
            replacement = opening_of(new.content, PASSAGE_CHARS) if new else None
            yield Correction(
                withdrawn=opening_of(withdrawn, _SUMMARY_CHARS),
                replacement=replacement,
                replacement_id=new.id if new else None,
            )


def latest_version(state: ScopeState, event: Retirement) -> Memory | None:
    """The current memory at the end of a chain of corrections, if there is one."""
    seen = set()
    while (memory := state.memories.get(event.replacement or "")) and memory.id not in seen:
        seen.add(memory.id)
        if not (memory.retired and (events := state.corrections.against(memory.id))):
            is_current = memory.retrievable and not memory.expired(datetime.now(UTC))
            return memory if is_current else None
        event = events[-1]
    return None


def _leads_in(held: Held) -> dict[int, tuple[Span, ...]]:
    """By where each part of the memory begins. It is kept, as a profile is shown on every turn."""
    memory, known = held.memory, held.state.leads
    if memory.id not in known:
        read = read_sentences if memory.role == "human" else split_led_passages
        known[memory.id] = {part.start: part.leads for part in read(memory.content) if part.leads}
    return known[memory.id]


def _uncorrected(state: ScopeState, memory_id: str) -> Memory | None:
    """Context comes with no correction of its own, so a message that needs one gives none."""
    memory = state.memories.get(memory_id)
    return memory if memory and not (memory.retired or state.corrections_of(memory)) else None


def _said_before(state: ScopeState, message: Memory) -> str | None:
    before = _uncorrected(state, state.index(Memory).before(message) or "")
    if before is None or before.role != "human":
        return None
    start, end = split_sentences(before.content)[-1]
    return opening_of(before.content[start:end].strip(), LEAD_CHARS)
