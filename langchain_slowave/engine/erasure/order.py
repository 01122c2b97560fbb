"""Follows the recorded links from what the caller named to all that goes with it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from ...core.records import Entry, Memory, Revision, quotes_of, with_quotes_changed
from ...text.facts import Fact, cut, cut_tidily, split_clauses, telling_keys
from ...text.frames import read_sentences
from ...text.sentences import PASSAGE_CHARS, Span
from ...text.words import LEAST_COPIED_WORDS, find_terms, find_words, fold, wording
from ..embedder import Embedder
from ..state.scope_state import ScopeState
from ..statements import Named
from .losses import Editor, Loss, question_before, with_text

_SAME_MEANING = 0.4
"""A clause this close to a claim that was learned in its turn states it, in other words."""
_MOST_CLAUSES = 40
_HINT_LETTERS = 3
_MOST_HINTS = 200
"""Looking for more than these takes longer than reading every text's words."""


class Order:
    """All that one call erases and edits, worked out on one state."""

    def __init__(self, state: ScopeState, embedder: Embedder, *, by_tool: bool = False) -> None:
        self.losses: list[Loss] = []
        self.named: dict[str, Entry | None] = {}
        """What held the forgotten words first, as it will be: edited, or None."""
        self.others: dict[str, Entry | None] = {}
        """What repeated or quoted them."""
        self._state = state
        self._embedder = embedder
        self._by_tool = by_tool
        self._cuts: dict[str, list[Span]] = defaultdict(list)
        self._hints: set[str] = set()
        self._claims: dict[str, list[Memory]] | None = None

    def erase_alone(self, memory: Memory) -> None:
        self.named[memory.id] = None

    def forget(self, named: Named) -> None:
        memory = named.memory
        if memory.is_thread_summary:
            self.erase_alone(memory)
        elif memory.is_claim:
            self._forget_claim(memory)
        elif memory.role == "human":
            self._forget_words(
                memory, [named.span or (0, len(memory.content))], whole=not named.span
            )
        elif named.span:
            self._cut(memory, [named.span])
        else:
            self.erase_alone(memory)
            self._lose(memory.content, memory, "ai")

    def forget_phrase(self, phrase: str, entries: Iterable[Entry]) -> None:
        """Take it out of the other fields of entries that stay, such as a procedure's steps."""
        fact = Fact.of(phrase)
        for entry in filter(None, (self.named.get(one.id, one) for one in entries)):
            edited = with_quotes_changed(entry, lambda text: cut(text, fact.quotes_in(text)))
            if edited != entry:
                self.named[entry.id] = edited

    def finish(self) -> None:
        """Find the copies, and then whatever the assistant made of any of it."""
        state = self._state
        entries = [entry for entry in state.entries.values() if self._may_change(entry)]
        editor = self.editor()
        for message in entries:
            is_users = isinstance(message, Memory) and message.role == "human"
            if (
                is_users
                and self._has_hint(message)
                and (spans := editor.copies_in(state.memory(message.id)))
            ):
                self._forget_words(state.memory(message.id), spans)
        editor = self.editor()
        for entry in entries:
            now = self.named.get(entry.id, entry)
            if now is not None and (editor.takes_whole(now) or self._has_hint(now)):
                edited = editor.edit(now)
                if edited != now:
                    (self.named if entry.id in self.named else self.others)[entry.id] = edited

    def editor(self) -> Editor:
        return Editor(self.losses, self._state.memories.get, by_tool=self._by_tool)

    def _forget_claim(self, claim: Memory) -> None:
        if self.named.get(claim.id, claim) is None:
            return
        state = self._state
        self.erase_alone(claim)
        if not claim.content:  # A store item that is not indexed.
            return
        fact = self._lose(claim.content, claim, "claim")
        if claim.summary:
            self._lose(claim.summary, claim, "ai")
        turns = (state.written_in(session) for session in state.sessions_of.get(claim.id, ()))
        said = [one for turn in turns for one in turn if one.role == "human"]
        found = [(message, spans) for message in said if (spans := fact.locate(message.content))]
        for message, spans in found or self._in_other_words(claim, said):
            self._forget_words(message, spans)
        for copy in self._copies_of(claim):
            self._forget_claim(copy)

    def _forget_words(self, message: Memory, spans: Sequence[Span], *, whole: bool = False) -> None:
        spans = [span for span in spans if span not in self._cuts[message.id]]
        if not spans or self.named.get(message.id, message) is None:
            return
        self._cut(message, spans)
        texts = [message.content[start:end] for start, end in spans]
        for text in dict.fromkeys([*texts, *(_standing_sentences(message) if whole else ())]):
            self._lose(text, message, "human")
        turns = (self._state.written_in(s) for s in self._state.sessions_of.get(message.id, ()))
        for claim in [
            one for turn in turns for one in turn if one.is_claim and self._may_erase(one)
        ]:
            stated = Fact.of(claim.content).locate(message.content)
            if any(start <= a and b <= end for a, b in stated for start, end in spans) or (
                not stated
                and self.named[message.id] is None
                and self._in_other_words(claim, [message])
            ):
                self._forget_claim(claim)
        for text in texts:
            for copy in self._copies_of(replace(message, content=text, occurred_at=None)):
                self._forget_claim(copy)

    def _cut(self, memory: Memory, spans: Sequence[Span]) -> None:
        self._cuts[memory.id] += spans
        logged = self._state.entries[memory.id]
        assert isinstance(logged, Memory)
        self.named[memory.id] = with_text(logged, cut_tidily(memory.content, self._cuts[memory.id]))

    def _lose(self, text: str, memory: Memory, kind: Literal["claim", "human", "ai"]) -> Fact:
        state, fact = self._state, Fact.of(text)
        sessions = state.sessions_of.get(memory.id, ()) if kind != "ai" else ()
        turns = (one for session in sessions for one in state.written_in(session))
        self.losses.append(
            Loss(
                fact,
                kind,
                memory.created_at,
                frozenset([memory.id]),
                frozenset(sessions),
                frozenset(one.thread_id for one in (memory, *turns) if one.thread_id),
                memory.speaker,
                question_before(memory, state.memories.get),
            )
        )
        key_words = fact.key_words
        spelled = [t for t in find_terms(text) if telling_keys(text[t.start : t.end]) & key_words]
        self._hints |= {term.stem[:_HINT_LETTERS] for term in spelled} or {""}
        self._hints |= {fold(text[term.start : term.end])[:_HINT_LETTERS] for term in spelled}
        return fact

    def _in_other_words(self, claim: Memory, said: list[Memory]) -> list[tuple[Memory, list[Span]]]:
        """The clause of its turn that means what the claim does, if one clearly does."""
        clauses = [(m, span) for m in said for span in split_clauses(m.content)][:_MOST_CLAUSES]
        if not clauses:
            return []
        texts = [claim.content[:PASSAGE_CHARS], *(m.content[slice(*span)] for m, span in clauses)]
        first, *others = (one.pooled for one in self._embedder.encoder.encode(texts))
        offset = self._embedder.cosine_offset
        cosines = (np.einsum("cd,d->c", others, first) - offset) / (1 - offset)
        message, (start, end) = clauses[cosines.argmax()]
        words = find_words(message.content[start:end])
        if cosines.max() < _SAME_MEANING or not words:
            return []
        return [(message, [(start + words[0].start, start + words[-1].end)])]

    def _copies_of(self, original: Memory) -> Iterator[Memory]:
        """Claims in the same words, unless their dates say that they are other events."""
        if self._claims is None:
            self._claims = defaultdict(list)
            for claim in self._state.memories.values():
                if claim.is_claim and self._may_erase(claim) and not claim.item:
                    self._claims[wording(claim.content)].append(claim)
        words = wording(original.content)
        if original.is_claim or words.count(" ") >= LEAST_COPIED_WORDS - 1:
            for claim in self._claims.get(words, ()):
                if len({claim.occurred_at, original.occurred_at} - {None}) < 2:
                    yield claim

    def _may_erase(self, claim: Memory) -> bool:
        return not self._by_tool or claim.source_kind == "agent"

    def _may_change(self, entry: Entry) -> bool:
        if isinstance(entry, Revision) and (target := self._state.memories.get(entry.target)):
            return self._may_erase(target)
        return not getattr(entry, "is_thread_summary", False)

    def _has_hint(self, entry: Entry) -> bool:
        """A quick first look, which spares most entries the splitting into words."""
        if len(self._hints) > _MOST_HINTS:
            return True
        text = fold("\n".join(quotes_of(entry)))
        return any(hint in text for hint in self._hints)


def _standing_sentences(message: Memory) -> list[str]:
    """Those of its sentences that are worth following on their own, unlike "Thanks a lot"."""
    return [message.content[start:end] for start, end, *_ in read_sentences(message.content)]
