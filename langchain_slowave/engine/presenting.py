"""Turns records into the models that callers get."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from datetime import UTC, date, datetime
from functools import cache, partial
from typing import Any, NamedTuple, get_args

import numpy as np

from ..block.offers import Corrected, Dated, Offer
from ..block.quotes import Parts, Quote, joined, text_of
from ..core.fields import rules_of
from ..core.records import Memory, Retirement, Work
from ..core.results import (
    BriefedMemory,
    Correction,
    Line,
    MemoryView,
    Provenance,
    RecalledMemory,
    StoredMemory,
)
from ..core.vocabulary import Pathway, TagName
from ..index.kinds import Kind
from ..index.placed import Placed
from ..reading.statements import trace_source
from ..reading.tags import Tag
from ..reading.traces import ANSWERS, RELATIVE_DATE
from ..text.dates import find_periods
from ..text.facts import Fact
from ..text.frames import LEAD_CHARS, excerpt, read_sentences, split_led_passages
from ..text.sentences import PASSAGE_CHARS, Span, split_passages
from ..text.shortening import opening_of
from ..text.words import stems_of
from .state.scope_state import ScopeState
from .state.threads import QUOTE_CHARS
from .statements import statement_id

_SUMMARY_CHARS = 200
_SHORT_FACT_WORDS = 3
"""One ordinary word can stand for such a fact, as "vegan" does."""


class Held(NamedTuple):
    """A memory, with the scope that holds it."""

    memory: Memory
    state: ScopeState
    origin_scope: str | None = None
    """None for the caller's own scope."""

    @property
    def is_private(self) -> bool:
        """Whether any of it should wait for a request that bears on it."""
        memory, index = self.memory, self.state.index(Memory)
        if memory.is_thread_summary:
            quoted = self.state.threads[memory.thread_id or ""].quoted
            return any(self._replace(memory=message).is_private for _, message in quoted)
        statements = index.statements_in(memory.id)[: None if memory.role else 1]
        kinds = index.statements["kinds"][statements] if len(statements) else np.zeros((0, 2))
        return not memory.is_rule and bool((kinds[:, Kind.PRIVATE] > 0.5).any())

    def is_withdrawn(self, statement: Placed) -> bool:
        """Whether the caller has replaced this very sentence."""
        events = self.state.corrections.against(self.memory.id)
        return any(one.content == self.memory.content[slice(*statement.span)] for one in events)


def offer_of(held: Held, part: Placed | None = None, *, is_standing: bool = True) -> Offer:
    """Part of a memory, or else all of it, with what it needs in order not to mislead."""
    memory, state = held.memory, held.state
    part = part or Placed((0, len(memory.content)), ())
    span, leads = part.span, part.leads
    if leads is None:
        leads = _leads_in(held).get(span[0], ()) if span[0] else ()
    question = after = None
    if part.flags & ANSWERS and (
        asked := trace_source(memory, partial(_uncorrected, state)).question
    ):
        question = _quote_in(state.memories[memory.previous or ""], asked)
    is_a_lead = part.after and part.after[0].id == memory.id and part.after[1] in leads
    if part.after and not is_a_lead and _uncorrected(state, part.after[0].id):
        after = Quote.of(part.after[0], [part.after[1]], LEAD_CHARS)
    return Offer(
        memory,
        held.origin_scope,
        span,
        leads,
        statement_id(memory, part),
        question,
        after,
        list(_corrections(held, [*leads, span])),
        list(_dates(memory, part)) if part.flags & RELATIVE_DATE else (),
        None if is_standing or memory.role == "ai" else part.tag,
        _summary_of(held) if memory.is_thread_summary else None,
    )


def opening_offer(held: Held) -> Offer:
    if held.memory.is_thread_summary:
        return offer_of(held)
    return offer_of(held, Placed(split_passages(held.memory.content[: 2 * PASSAGE_CHARS])[0], ()))


def _dates(memory: Memory, part: Placed) -> Iterator[Dated]:
    """What its relative dates meant, other than the very day on which it was said."""
    (start, end), said = part.span, memory.when.date()
    for first, last, _, words in find_periods(memory.content[start:end], said):
        if words and not first == last == said.toordinal():
            quote = Quote.of(memory, [(start + words[0], start + words[1])])
            yield Dated(quote, date.fromordinal(first), date.fromordinal(last))


def changed_offer(held: Held, span: Span) -> Offer | None:
    """A line that was shown earlier, if it has been corrected, withdrawn or finished since."""
    memory, state = held.memory, held.state
    if memory.is_claim and (memory.retired or memory.expired(datetime.now(UTC))):
        events = state.corrections.against(memory.id)
        new = latest_version(state, events[-1]) if events else None
        fate = Corrected(Quote.of(memory, [span]), _replacement(new))
        return Offer(memory, held.origin_scope, span, corrections=[fate])
    history = state.history.get(memory.id, ())
    if memory.is_claim and any(isinstance(one, Retirement) and one.is_edit for one in history):
        return opening_offer(held)
    if memory.status or state.corrections_of(memory):
        return offer_of(held, Placed(span, ()))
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
    if isinstance(shown.memory, Work) and shown.summary:
        line = "Unfinished: " * shown.memory.is_unfinished + text_of(shown.summary)
        fields["content"] = content = opening_of(line, PASSAGE_CHARS)
    elif spans != [(0, len(content))]:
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
        found = _stating(memory.content, event.content or old.content, is_task=old.type == "task")
        shown = [
            one for one in found if any(one[0] < end and start < one[1] for start, end in spans)
        ]
        withdrawn = Quote.of(memory, shown, _SUMMARY_CHARS) if shown else None
        if not found and memory.role == "human" and old.is_claim and old.type != "task":
            # It was learned here in other words, so the claim itself says what no longer holds.
            withdrawn = Quote.of(old, (), _SUMMARY_CHARS)
        new = latest_version(state, event) if withdrawn else None
        # A memory that was edited and then edited back corrects nothing.
        if withdrawn and not (event.is_edit and new and event.content in new.content):
            yield Corrected(withdrawn, _replacement(new))


def _stating(text: str, withdrawn: str, *, is_task: bool) -> list[Span]:
    """Where a linked text says what was withdrawn. A task that changed made nothing untrue."""
    fact = Fact.of(withdrawn)
    if (quotes := fact.quotes_in(text)) or is_task:
        return quotes
    words = excerpt(text, found := fact.locate(text))
    is_one_of_many = len(stems_of(words)) == 1 and len(stems_of(withdrawn)) > _SHORT_FACT_WORDS
    return [] if is_one_of_many and words.islower() else found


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


def tag_name(tag: Tag | None) -> TagName | None:
    """Callers need not tell one kind of request from another."""
    if tag is None:
        return None
    if tag >= Tag.OUTCOME:
        return "outcome"
    return next((name for name in get_args(TagName) if name == tag.name.lower()), "one_off")
