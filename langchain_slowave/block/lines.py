"""One line of the block: its labels, its quotations, and the remarks on each."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from ..core.records import BaseEntry, Procedure, Work
from ..text.sentences import Span
from ..text.words import wording as words_of
from . import wording
from .offers import Offer
from .quotes import Parts, Quote, as_json, joined

_TAKE_MEMORY_IDS = {"slowave_remember", "slowave_feedback", "slowave_forget"}


class LineWriter:
    """Writes an id only where one of the model's tools could use it."""

    def __init__(self, tools: Collection[str]) -> None:
        self._tools = tools
        self.takes_ids = not _TAKE_MEMORY_IDS.isdisjoint(tools)

    def line(self, offers: Sequence[Offer]) -> Parts:
        """Parts of one memory, or what one person said on one day, in order."""
        first, memory = offers[0], offers[0].memory
        labels: list[str | Quote | None] = [memory.when.date().isoformat()]
        if isinstance(memory, Work):
            labels.append("unfinished" * memory.is_unfinished)
        elif memory.role is None:
            labels.append("session" if memory.type == "episode" else memory.type)
        if memory.speaker:
            labels.append(Quote.of(memory, field="speaker"))
        labels += [memory.status, None if memory.outcome == "unknown" else memory.outcome]
        labels.append(first.origin_scope and f"from {as_json(first.origin_scope)}")
        if memory.role != "human" and self._shows_id(first):
            labels.append(memory.id)
        pieces: list[Parts] = []
        shown: list[Offer] = []
        for _, run in groupby(offers, lambda offer: offer.memory.id):
            earlier, shown = shown, list(run)
            pieces += [*_context(shown[0], earlier), *self._quotations(shown)]
        return [
            "[",
            *joined(", ", ([label] for label in labels if label)),
            "] ",
            *joined(" ", pieces),
            *_details(memory, "priority", "assigned_to", "done_when"),
        ]

    def procedure(self, procedure: Procedure, helped: int, harmed: int) -> Parts:
        labels = [f"outcome {procedure.outcome}"]
        labels += [f"{effect} {n}x" for effect, n in (("helped", helped), ("harmed", harmed)) if n]
        if self.takes_ids:
            labels.append(procedure.id)
        details = _details(procedure, "summary", "context", "steps", "caveats", "outcome_summary")
        return [f"[{', '.join(labels)}] ", Quote.of(procedure, field="goal"), *details]

    def offers_whole(self, offer: Offer) -> bool:
        """Whether it is cut, and the model can fetch the rest."""
        return "slowave_recall" in self._tools and offer.memory.role != "human" and offer.is_cut

    def _shows_id(self, offer: Offer) -> bool:
        memory = offer.memory
        if memory.role == "human":
            # Only a sentence that the request is about will be corrected or forgotten.
            return self.takes_ids and offer.is_relevant
        if memory.type == "task" and "slowave_update_task" in self._tools:
            return True
        is_fixed = memory.type == "constraint" and memory.source_kind != "agent"
        can_change = memory.is_claim and self.takes_ids and not (offer.origin_scope or is_fixed)
        return can_change or "slowave_feedback" in self._tools or self.offers_whole(offer)

    def _quotations(self, offers: Sequence[Offer]) -> Iterator[Parts]:
        """The parts of one memory share a quotation, unless one has a remark of its own."""
        memory = offers[0].memory
        if summary := offers[0].summary:
            yield summary
            return
        remarks = {offer.span: list(self._remarks(offer)) for offer in offers}
        spans = _outermost([span for offer in offers for span in offer.spans])
        for remarked, run in groupby(spans, lambda span: remarks.get(span) and span):
            quote = Quote.of(memory, list(run))
            own = remarks[remarked] if remarked else []
            if memory.role != "human" and quote.value != memory.content.strip():
                own = [*own, [wording.EXCERPT]]
            yield [quote, *(part for remark in own for part in (" (", *remark, ")"))]

    def _remarks(self, offer: Offer) -> Iterator[Parts]:
        for withdrawn, replacement in offer.corrections:
            is_all = words_of(withdrawn.value) == words_of(offer.memory.content[slice(*offer.span)])
            fate: Parts = [wording.CORRECTED, replacement] if replacement else [wording.WITHDRAWN]
            yield fate if is_all else [withdrawn, " ", *fate]
        for words, first, last in offer.dates:
            yield [words, wording.MEANT.format(first if first == last else f"{first} to {last}")]
        if offer.tag in wording.TAGGED:
            yield [wording.TAGGED[offer.tag]]
        if offer.memory.role == "human" and self._shows_id(offer):
            yield [offer.memory_id]


def _context(offer: Offer, just_shown: Sequence[Offer]) -> Iterator[Parts]:
    if offer.in_answer_to:
        yield ["(asked ", offer.in_answer_to, ")"]
    last = just_shown[-1] if just_shown else None
    if (after := offer.after) and not (
        last and last.memory.id == after.entry_id and last.span[1] >= after.spans[-1][1]
    ):
        yield ["(after ", after, ")"]


def _outermost(spans: list[Span]) -> list[Span]:
    """In order, and without a lead that is part of a sentence which is shown anyway."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[1] > kept[-1][1]:
            kept.append(span)
    return kept


def _details(entry: BaseEntry, *names: str) -> Parts:
    given = (name for name in names if getattr(entry, name))
    return [part for name in given for part in (f"; {name} ", Quote.of(entry, field=name))]
