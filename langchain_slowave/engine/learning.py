"""Which words of a turn a claim was learned from. The link is recorded; this finds the place."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..core.records import Memory, Retirement
from ..text.facts import Fact, split_clauses
from ..text.sentences import PASSAGE_CHARS, Span
from ..text.words import find_words, wording
from .embedder import Embedder
from .state.scope_state import ScopeState

_SAME_MEANING = 0.4
"""A clause this close to a claim that was learned in its turn states it, in other words."""
_MOST_CLAUSES = 40


def stated_in(
    state: ScopeState, embedder: Embedder | None, claim: Memory, said: Sequence[Memory]
) -> list[tuple[Memory, list[Span]]]:
    """By its words, or else the one clause that clearly means what it does."""
    fact = Fact.of(claim.content)
    found = [(message, spans) for message in said if (spans := fact.locate(message.content))]
    # What was edited since may mean nearly the same, and yet be the correction.
    said = [one for one in said if not (found or _is_edited(state, one, claim))]
    clauses = [(m, span) for m in said for span in split_clauses(m.content)][:_MOST_CLAUSES]
    if not (clauses and embedder):
        return found
    texts = [claim.content[:PASSAGE_CHARS], *(m.content[slice(*span)] for m, span in clauses)]
    first, *others = (one.pooled for one in embedder.encoder.encode(texts))
    offset = embedder.cosine_offset
    cosines = (np.einsum("cd,d->c", others, first) - offset) / (1 - offset)
    message, (start, end) = clauses[cosines.argmax()]
    words = find_words(message.content[start:end])
    if cosines.max() < _SAME_MEANING or not words:
        return []
    return [(message, [(start + words[0].start, start + words[-1].end)])]


def learned_from(
    state: ScopeState, embedder: Embedder | None, message: Memory, spans: Sequence[Span]
) -> Iterator[Memory]:
    """The claims of the message's turns that these parts of it state."""
    turns = map(state.written_in, state.sessions_of.get(message.id, ()))
    for claim in [one for turn in turns for one in turn if one.is_claim]:
        stated = (one for _, found in stated_in(state, embedder, claim, [message]) for one in found)
        if any(start < b and a < end for a, b in stated for start, end in spans):
            yield claim


def changed_clauses(old: str, new: str) -> list[Span]:
    kept = {wording(new[start:end]) for start, end in split_clauses(new)}
    return [
        (start, end) for start, end in split_clauses(old) if wording(old[start:end]) not in kept
    ]


def _is_edited(state: ScopeState, *memories: Memory) -> bool:
    """Whether the text of one is what an edit made it."""
    return any(
        isinstance(event, Retirement) and event.is_edit
        for memory in memories
        if state.memories[memory.id].content == memory.content
        for event in state.history.get(memory.id, ())
    )
