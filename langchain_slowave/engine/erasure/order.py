"""Follows the recorded links from what the caller named to all that goes with it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from ...core.records import Entry, Memory, Retirement, Revision, with_quotes_changed
from ...text.facts import Fact, cut, split_clauses
from ...text.sentences import Span
from ...text.words import LEAST_COPIED_WORDS, wording
from ..embedder import Embedder
from ..learning import learned_from, stated_in
from ..state.scope_state import ScopeState
from .losses import Editor, Kind, Loss, context_of, without


class Order:
    """All that one call erases and edits, worked out on one state."""

    def __init__(self, state: ScopeState, embedder: Embedder, *, by_tool: bool = False) -> None:
        self.state = state
        self.losses: list[Loss] = []
        self.unfollowed: list[Loss] = []
        """These are only kept from coming back."""
        self.named: dict[str, Entry | None] = {}
        """What held the forgotten words first, as it will be: edited, or None."""
        self.others: dict[str, Entry | None] = {}
        """What repeated or quoted them."""
        self._embedder, self._by_tool = embedder, by_tool
        self._cuts: dict[str, set[Span]] = defaultdict(set)

    def erase_alone(self, memory: Memory) -> None:
        """It leaves the user's words elsewhere as they are."""
        self.named[memory.id] = None
        if memory.is_claim:
            self._lose(memory, "hint", [(0, len(memory.content))])
        elif memory.is_said:
            clauses = split_clauses(memory.content)
            self.unfollowed += [self._loss(memory, "hint", span) for span in clauses]

    def forget(self, memory: Memory, spans: Sequence[Span] = ()) -> None:
        """With no spans, all of it and all that it said before it was edited."""
        whole = [(0, len(memory.content))]
        if memory.is_claim:
            self._forget_claim(memory)
        elif memory.is_said:
            for old in () if spans else self._versions(memory)[1:]:
                self._follow(old, [(0, len(old.content))])
            self._forget_words(memory, spans or whole)
        elif spans:
            self._cut(memory, spans)
        else:
            self.named[memory.id] = None
            self._lose(memory, "ai", [] if memory.is_thread_summary else whole)

    def forget_phrase(self, phrase: Fact, entries: Iterable[Entry]) -> None:
        """Take it out of the other fields of entries that stay, such as a procedure's steps."""
        for entry in filter(None, (self.named.get(one.id, one) for one in entries)):
            edited = with_quotes_changed(entry, lambda text: cut(text, phrase.quotes_in(text)))
            if edited != entry:
                self.named[entry.id] = edited

    def finish(self) -> None:
        """Find the copies, and then whatever the assistant made of any of it."""
        state, editor = self.state, self.editor()
        for message in (one for one in state.memories.values() if self.losses and one.is_said):
            self._forget_words(message, editor.copies_in(message))
        editor = self.editor()
        for entry in filter(self._may_change, state.entries.values() if self.losses else ()):
            now = self.named.get(entry.id, entry)
            if now and not getattr(now, "is_said", False) and (edited := editor.edit(now)) != now:
                (self.named if entry.id in self.named else self.others)[entry.id] = edited

    def editor(self) -> Editor:
        return Editor(self.losses, self.state.memories.get, by_tool=self._by_tool)

    def _forget_claim(self, claim: Memory, cause: str | None = None) -> None:
        """`cause` is a message that has already lost the words that it should."""
        if self.named.get(claim.id, claim) is None or not self._may_change(claim):
            return
        self.named[claim.id] = None
        turns = map(self.state.written_in, self.state.sessions_of.get(claim.id, ()))
        said = [one for turn in turns for one in turn if one.is_said]
        for summary in filter(None, {claim.summary, getattr(self._logged(claim), "summary", "")}):
            self._lose(replace(claim, content=summary), "ai", [(0, len(summary))])
        # A store item that is not indexed has no text.
        for version in self._versions(claim) if claim.content else ():
            self._lose(version, "claim", [(0, len(version.content))])
            for message, spans in stated_in(self.state, self._embedder, version, said):
                self._forget_words(message, spans if message.id != cause else [])
            self._forget_copies(version.content, version)

    def _forget_words(self, message: Memory, spans: Sequence[Span]) -> None:
        spans = [span for span in spans if span not in self._cuts.get(message.id, ())]
        if spans and self.named.get(message.id, message) is not None:
            self._cut(message, spans)
            self._follow(message, spans)

    def _follow(self, message: Memory, spans: Sequence[Span]) -> None:
        self._lose(message, "human", spans)
        for claim in learned_from(self.state, self._embedder, message, spans):
            self._forget_claim(claim, message.id)
        for text in {message.content[start:end] for start, end in spans}:
            self._forget_copies(text, message)

    def _cut(self, memory: Memory, spans: Sequence[Span]) -> None:
        self._cuts[memory.id].update(spans)
        self.named[memory.id] = without(self._logged(memory), list(self._cuts[memory.id]))

    def _lose(self, memory: Memory, kind: Kind, spans: Sequence[Span]) -> None:
        for start, end in spans:
            self.losses.append(self._loss(memory, kind, (start, end)))
            # The assistant may repeat one clause alone.
            clauses = split_clauses(memory.content[start:end]) if kind == "human" else []
            parts = (self._loss(memory, "hint", (start + a, start + b)) for a, b in clauses)
            self.losses += [part for part in parts if clauses[1:] and not part.fact.is_short]

    def _loss(self, memory: Memory, kind: Kind, span: Span) -> Loss:
        state, fact = self.state, Fact.of(memory.content[slice(*span)])
        sessions = frozenset(state.sessions_of.get(memory.id, ()) if kind != "ai" else ())
        turns = (one for session in sessions for one in state.written_in(session))
        threads = frozenset(one.thread_id for one in (memory, *turns) if one.thread_id)
        context = context_of(memory, span, state.memories.get) if kind != "hint" else None
        links = memory.created_at, memory.id, sessions, threads, memory.speaker
        return Loss(fact, kind, *links, context)

    def _forget_copies(self, text: str, original: Memory) -> None:
        """Claims in the same words, unless they are another's or their dates say otherwise."""
        words, when = wording(text), original.occurred_at if original.is_claim else None
        if original.is_claim or words.count(" ") >= LEAST_COPIED_WORDS - 1:
            for claim in self._claims.get(words, ()):
                pairs = {claim.occurred_at, when}, {claim.speaker, original.speaker}
                if all(len(pair - {None}) < 2 for pair in pairs):
                    self._forget_claim(claim)

    @cached_property
    def _claims(self) -> dict[str, list[Memory]]:
        claims = defaultdict(list)
        for claim in (one for one in self.state.memories.values() if one.is_claim and not one.item):
            claims[wording(claim.content)].append(claim)
        return claims

    def _versions(self, memory: Memory) -> list[Memory]:
        events = self.state.history.get(memory.id, ())
        edits = (one for one in events if isinstance(one, Retirement) and one.is_edit)
        return [memory, *(replace(memory, content=edit.content) for edit in edits)]

    def _logged(self, memory: Memory) -> Memory:
        return cast(Memory, self.state.entries[memory.id])

    def _may_change(self, entry: Entry) -> bool:
        memory = self.state.memories.get(entry.target if isinstance(entry, Revision) else entry.id)
        if memory is not None and memory.is_claim:
            return not self._by_tool or memory.source_kind == "agent"
        return not getattr(entry, "is_thread_summary", False)
