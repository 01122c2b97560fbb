"""Turns records into the models that callers get."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from ..activation.query import Placed
from ..block.offers import Corrected, Offer
from ..block.quotes import Parts, Quote, joined
from ..core.fields import rules_of
from ..core.records import Memory, Retirement
from ..core.results import (
    BriefedMemory,
    Correction,
    Line,
    MemoryView,
    Provenance,
    RecalledMemory,
    StoredMemory,
)
from ..core.vocabulary import Pathway
from ..reading.statements import trace_source
from ..text import english
from ..text.facts import Fact
from ..text.frames import LEAD_CHARS, excerpt, read_sentences, split_led_passages
from ..text.sentences import PASSAGE_CHARS, Span, split_passages, split_sentences
from ..text.shortening import opening_of
from .state.scope_state import ScopeState
from .state.threads import QUOTE_CHARS
from .statements import statement_id

_SUMMARY_CHARS = 200


class Held(NamedTuple):
    """A memory, with the scope that holds it."""

    memory: Memory
    state: ScopeState
    origin_scope: str | None = None
    """None for the caller's own scope."""


def offer_of(
    held: Held,
    span: Span | None = None,
    statement: Placed | None = None,
    *,
    needs_context: bool = True,
) -> Offer:
    """Part of a memory, or with no span all of it, with what it needs in order not to mislead."""
    memory, state = held.memory, held.state
    span, needs_context = (span, needs_context) if span else ((0, len(memory.content)), False)
    leads = _leads_in(held).get(span[0], ()) if needs_context and span[0] else ()
    question = after = None
    if needs_context and memory.role == "human":
        source = trace_source(memory, lambda memory_id: _uncorrected(state, memory_id))
        is_first = not memory.content[: span[0]].strip()
        if is_first and source.question:
            question = _quote_in(state.memories[memory.previous or ""], source.question)
        if source.pretence:
            said = reversed(state.threads[memory.thread_id or ""].messages)
            opening = source.pretence.rstrip("…")
            after = next((_quote_in(m, opening) for m in said if opening in m.content), None)
        elif is_first and not question and english.REFERS_BACK.match(memory.content):
            after = _said_before(state, memory)
    return Offer(
        memory,
        held.origin_scope,
        span,
        leads,
        statement and statement_id(memory, statement),
        question,
        after,
        list(_corrections(held, [*leads, span])),
        _summary_of(held) if memory.is_thread_summary else None,
    )


def statement_offer(held: Held, statement: Placed) -> Offer:
    needs_context = statement.needs_context or not held.memory.role
    return offer_of(held, statement.span, statement, needs_context=needs_context)


def changed_offer(held: Held, span: Span) -> Offer | None:
    """A line that was shown earlier, if it has been corrected, withdrawn or finished since."""
    memory, state = held.memory, held.state
    if memory.is_claim and (memory.retired or memory.expired(datetime.now(UTC))):
        events = state.corrections.against(memory.id)
        new = latest_version(state, events[-1]) if events else None
        fate = Corrected(Quote.of(memory, [span]), _replacement(new))
        return Offer(memory, held.origin_scope, span, corrections=[fate])
    events = state.history.get(memory.id, ())
    if memory.is_claim and any(isinstance(one, Retirement) and one.is_edit for one in events):
        return offer_of(held, split_passages(memory.content)[0], needs_context=False)
    if memory.status or state.corrections_of(memory):
        return offer_of(held, span, needs_context=False)
    return None


def _quote_in(memory: Memory, text: str) -> Quote:
    start = memory.content.rindex(text)
    return Quote.of(memory, [(start, start + len(text))])


def _summary_of(held: Held) -> Parts:
    quoted = held.state.threads[held.memory.thread_id or ""].quoted
    return joined(" ", ([f"{lead}: ", Quote.of(one, (), QUOTE_CHARS)] for lead, one in quoted))


def recalled_memory(
    shown: Offer, pathway: Pathway, score: float, statement: Placed | None = None
) -> RecalledMemory:
    content, spans = shown.memory.content, shown.spans
    # The lines that govern a passage come first, so it is the passage that gives way.
    fields = shown_fields(RecalledMemory, shown)
    if spans != [(0, len(content))]:
        fields["content"] = opening_of(fields["content"], PASSAGE_CHARS)
    if statement and (named := statement_id(shown.memory, statement)):
        fields |= {"statement_id": named, "statement": content[slice(*statement.span)]}
    fields["is_excerpt"] = fields["content"] != content.strip() or None
    return RecalledMemory(**fields, pathway=pathway, score=round(float(score), 4))


def briefed_memory(held: Held, *, summary_only: bool) -> BriefedMemory:
    memory = held.memory
    fields = shown_fields(BriefedMemory, offer_of(held))
    shorten = summary_only and memory.type != "constraint"
    fields["content"] = gist_of(memory) if shorten else memory.content
    return BriefedMemory(**fields)


def stored_memory(held: Held, now: datetime) -> StoredMemory:
    memory = held.memory
    fields = shown_fields(StoredMemory, offer_of(held))
    fields["content"] = memory.content
    return StoredMemory(
        **fields,
        state="retired" if memory.retired else "expired" if memory.expired(now) else "current",
    )


def is_withdrawn(held: Held, statement: Placed) -> bool:
    """Whether the caller has replaced this very sentence."""
    events = held.state.corrections.against(held.memory.id)
    return any(event.content == held.memory.content[slice(*statement.span)] for event in events)


def as_line(offer: Offer) -> Line:
    return Line(
        **shown_fields(Line, offer),
        is_relevant=offer.is_relevant,
        is_askers=offer.is_askers,
        written_at=offer.memory.created_at,
        text=offer.memory.content,
        spans=offer.spans,
    )


def gist_of(memory: Memory) -> str:
    return opening_of(memory.summary or memory.content, _SUMMARY_CHARS)


def shown_fields(view: type[MemoryView], shown: Offer) -> dict[str, Any]:
    """A view shows each of the memory's fields that it declares."""
    memory = shown.memory
    return {name: getattr(memory, name) for name in _shared_names(view)} | {
        "memory_id": shown.memory_id,
        "message_id": shown.statement_id and memory.id,
        "content": excerpt(memory.content, shown.spans),
        "occurred_at": memory.when,
        "provenance": Provenance(
            source_kind=memory.source_kind,
            integration=memory.integration,
            integration_version=memory.integration_version,
            origin_scope=shown.origin_scope,
        ),
        # A copy, as the caller may change what it is given.
        "metadata": memory.metadata and deepcopy(memory.metadata),
        "in_answer_to": shown.in_answer_to and shown.in_answer_to.value,
        "after": shown.after and shown.after.value,
        "corrections": list(map(_as_correction, shown.corrections)) or None,
    }


def _as_correction(corrected: Corrected) -> Correction:
    withdrawn, new = corrected
    return Correction(
        withdrawn=withdrawn.value,
        replacement=new.value if new else None,
        replacement_id=new.entry_id if new else None,
    )


@cache
def _shared_names(view: type[MemoryView]) -> tuple[str, ...]:
    return tuple(name for name in rules_of(Memory) if name in view.model_fields)


def _corrections(held: Held, spans: Sequence[Span]) -> Iterator[Corrected]:
    memory, state = held.memory, held.state
    for event in [] if memory.retired or memory.is_thread_summary else state.corrections_of(memory):
        old = state.memories[event.target]
        fact = Fact.of(event.content or old.content)
        found = fact.quotes_in(memory.content) or fact.locate(memory.content)
        shown = [
            one for one in found if any(one[0] < end and start < one[1] for start, end in spans)
        ]
        withdrawn = Quote.of(memory, shown, _SUMMARY_CHARS) if shown else None
        if not found and memory.role == "human" and old.is_claim:
            # It was learned here in other words, so the claim itself says what no longer holds.
            withdrawn = Quote.of(old, (), _SUMMARY_CHARS)
        new = latest_version(state, event) if withdrawn else None
        # A memory that was edited and then edited back corrects nothing.
        if withdrawn and not (event.is_edit and new and event.content in new.content):
            yield Corrected(withdrawn, _replacement(new))


def _replacement(new: Memory | None) -> Quote | None:
    return Quote.of(new, (), PASSAGE_CHARS) if new else None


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


def _said_before(state: ScopeState, message: Memory) -> Quote | None:
    before = _uncorrected(state, state.index(Memory).before(message) or "")
    if before is None or before.role != "human":
        return None
    start, _ = split_sentences(before.content)[-1]
    return Quote.of(before, [(start, len(before.content.rstrip()))], LEAD_CHARS)
