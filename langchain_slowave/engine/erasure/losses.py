"""What is being forgotten, and what each other text loses with it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Literal

from ...core.records import Entry, Memory, Revision, Work, with_quotes_changed
from ...text import english
from ...text.facts import ALL_BITS, Fact, Keys, cut, telling_keys, tidied, whole_spans, wording_keys
from ...text.frames import LEAD_CHARS, closing_question
from ...text.sentences import Span, split_sentences
from ...text.words import LEAST_COPIED_WORDS, find_words

Find = Callable[[str], Memory | None]
Kind = Literal["claim", "human", "quote", "hint", "ai"]
"""A `quote` is words that a model named. A `hint` is followed only in the assistant's text."""


@dataclass(frozen=True)
class Loss:
    """One text that is being forgotten, with its recorded links. It holds hashes and no words."""

    fact: Fact
    kind: Kind
    since: datetime
    source: str | None = None
    """The memory that held it."""
    sessions: frozenset[str] = frozenset()
    """The turns in which it was said."""
    threads: frozenset[str] = frozenset()
    speaker: str | None = None
    context: Keys | None = None


class Editor:
    """Takes the losses out of one entry at a time. They are looked up, so many cost no more."""

    def __init__(self, losses: Sequence[Loss], find: Find, *, by_tool: bool = False) -> None:
        self._find, self._by_tool = find, by_tool
        self._bits = losses[0].fact.bits if losses else ALL_BITS
        self._sources = {loss.source for loss in losses if loss.source}
        self._sessions = {session for loss in losses for session in loss.sessions}
        self._sizes: dict[Keys, set[int]] = defaultdict(set)
        self._said: dict[Keys, set[tuple[str | bool | None, Keys | None]]] = {}
        self._known: dict[int | Keys, dict[str | None, datetime]] = defaultdict(dict)
        """By key word or wording: since when each thread could know it. None is any turn."""
        self._told: dict[int, set[Keys]] = defaultdict(set)
        uses = Counter(key for loss in losses for key in loss.fact.telling)
        for loss in sorted(losses, key=lambda loss: loss.since, reverse=True):
            fact, is_fact = loss.fact, loss.kind != "ai"
            self._sizes[fact.wording[:1]].add(len(fact.wording))
            said = self._said.setdefault(fact.wording, set())
            if loss.kind not in ("ai", "hint"):
                # A claim that names no speaker may be anyone's.
                said.add((loss.speaker or loss.kind == "claim", loss.context))
            links = [*loss.threads, *loss.sessions, *([] if fact.is_short else [None])]
            for key in [fact.wording, *(fact.key_words if is_fact else ())]:
                self._known[key] |= dict.fromkeys(links, loss.since)
            if is_fact and fact.telling and not fact.is_short:
                self._told[min(fact.telling, key=uses.__getitem__)].add(fact.telling)

    def takes_whole(self, entry: Entry) -> bool:
        """Whether it is the reply to what is forgotten or the work on it, or drew on it."""
        if not (isinstance(entry, Memory) and entry.role == "ai"):
            return isinstance(entry, Work) and entry.session_id in self._sessions
        before = self._find(entry.previous or "")
        answers = before is not None and before.is_said and before.id in self._sources
        return answers or entry.session_id in self._sessions or self._drew_on(entry)

    def edit(self, entry: Entry) -> Entry | None:
        """The entry without the losses, or None if nothing is left of it."""
        if self.takes_whole(entry):
            return None
        if isinstance(entry, Memory) and entry.is_said:
            return without(entry, self.copies_in(entry))
        if isinstance(entry, Memory) and entry.is_claim:
            # Other claims stand on their own. Only the model's can be cut into.
            edited = with_quotes_changed(entry, self.without_quotes)
            if entry.source_kind == "agent":
                return edited
            return entry if self._by_tool else replace(edited, content=entry.content)
        if isinstance(entry, Revision):  # It holds fields of a claim.
            return with_quotes_changed(entry, self.without_quotes)
        if isinstance(entry, Memory) and entry.role == "ai":
            return without(entry, self._giving_away(entry, entry.content))
        spans_in = partial(self._giving_away, entry)
        return with_quotes_changed(entry, lambda text: cut(text, spans_in(text)))

    def copies_in(self, message: Memory) -> list[Span]:
        """The quotations that are whole clauses. Part of a clause may say something else."""
        quotes = [one for one in self._quotes_in(message.content) if self._said[one[1]]]
        edges = whole_spans(message.content) if quotes else None
        spans = []
        for span, keys in quotes:
            if edges and edges(span, len(keys) < LEAST_COPIED_WORDS):
                said, own = self._said[keys], context_of(message, span, self._find, self._bits)
                whose = (message.speaker or False, True)
                if any((who, context) in said for who in whose for context in (None, own)):
                    spans.append(span)
        return spans

    def without_quotes(self, text: str) -> str:
        # One word alone turns up in places where it is no quotation.
        return cut(text, [span for span, keys in self._quotes_in(text) if len(keys) > 1])

    def _giving_away(self, entry: Entry, text: str) -> list[Span]:
        """In the assistant's text: quotations, and the sentences that give a fact away."""
        spans = [
            span
            for span, keys in self._quotes_in(text)
            if len(keys) >= LEAST_COPIED_WORDS or self._could_know(entry, keys)
        ]
        for start, end in split_sentences(text):
            own = [(a - start, b - start) for a, b in spans if a < end and start < b]
            keys = telling_keys(cut(text[start:end], [(max(a, 0), b) for a, b in own]), self._bits)
            told = (telling for key in keys for telling in self._told.get(key, ()))
            if any(self._could_know(entry, key) for key in keys) or any(
                all(key in held for key in telling) for telling in told for held in [iter(keys)]
            ):
                spans.append((start, start + len(text[start:end].rstrip())))
        return spans

    def _quotes_in(self, text: str) -> Iterator[tuple[Span, Keys]]:
        words, keys = find_words(text), wording_keys(text, self._bits)
        for at in range(len(keys)):
            for size in self._sizes.get(keys[at : at + 1], ()):
                if len(quoted := keys[at : at + size]) == size and quoted in self._said:
                    yield (words[at].start, words[at + size - 1].end), quoted

    def _could_know(self, entry: Entry, key: int | Keys) -> bool:
        """Whether the assistant may have had the fact before it when it wrote this."""
        if (known := self._known.get(key)) is None:
            return False
        # Any later turn may have had it in its block, but a word or two may be there by chance.
        session, thread = getattr(entry, "session_id", None), getattr(entry, "thread_id", None)
        links = [*([session, None] if session else []), *filter(None, [thread])]
        since = (known[link] for link in links if link in known)
        return self._drew_on(entry) or any(entry.created_at >= moment for moment in since)

    def _drew_on(self, entry: Entry) -> bool:
        return not self._sources.isdisjoint(getattr(entry, "drew_on", ()))


def context_of(memory: Memory, span: Span, find: Find, bits: int = ALL_BITS) -> Keys | None:
    """The words before a text that say what it is about, as who "he" is; None if it needs none."""
    text, before = memory.content[slice(*span)], find(memory.previous or "")
    if len(find_words(text)) < LEAST_COPIED_WORDS:
        question = before and not memory.is_claim and closing_question(before.content)
        return wording_keys(question or "", bits)
    lead = wording_keys(memory.content[max(span[0] - LEAD_CHARS, 0) : span[0]], bits)
    if english.REFERS_BACK.match(text) and not memory.is_claim:
        earlier = filter(None, [before and find(before.previous or ""), before])
        return lead or wording_keys(" ".join(one.content[-LEAD_CHARS:] for one in earlier), bits)
    is_own = english.FIRST_PERSON.search(text) and not english.POINTS_BACK.search(text)
    if memory.is_claim or is_own or not (lead or before):
        return None
    return lead if len(lead) >= LEAST_COPIED_WORDS else ()


def without(message: Memory, spans: Sequence[Span]) -> Memory | None:
    if not spans:
        return message
    text = tidied(cut(message.content, spans))
    return replace(message, content=text, trace=b"") if find_words(text) else None
