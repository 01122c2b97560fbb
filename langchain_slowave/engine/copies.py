"""Finds the recorded messages that only carry what a memory says."""

from collections.abc import Iterable
from functools import cache

from ..core.records import Memory, Revision
from ..text import english
from ..text.words import content_terms
from .state.scope_state import ScopeState

_LEAST_COVERAGE = 0.6
_MOST_NEW_TERMS = 2


@cache
def _filler_terms() -> frozenset[str]:
    return frozenset(content_terms(english.FILLER))


def telling_terms(text: str) -> set[str]:
    return content_terms(text) - _filler_terms()


def could_repeat(message: str, original: str) -> bool:
    """A cheap first look: a repeat is not much longer than its original."""
    return len(message) <= 2 * len(original) + 160


def only_repeats(message: set[str], original: set[str], question: Iterable[str] = ()) -> bool:
    """Whether a message's terms give the original's, and hardly anything else."""
    asked = set(question)
    new = message - original - asked
    missing = original - message - asked
    if not (message - asked) & original and not message >= original:
        return False
    if (new and missing) or "not" in new | missing:
        # A swapped word or a denial makes a different claim: "tea" is not "coffee".
        return False
    if new:
        return len(new) <= _MOST_NEW_TERMS and len(original) > 1 and not any(map(_has_digit, new))
    return bool(original) and len(missing) <= (1 - _LEAST_COVERAGE) * len(original)


def repeats_of(state: ScopeState, memory: Memory, *, exactly: bool = False) -> list[Memory]:
    """Messages that only repeat the memory. With `exactly`, those that add no word at all."""
    original = telling_terms(memory.content)
    # Stems are not always prefixes of their words, but their first letters are.
    hints = [term[:3] for term in original]
    found = []
    for message in map(state.memory, state.messages.values()):
        if message is memory or (message.role == "human" and not memory.is_claim):
            continue
        if message.echo_of != memory.id and not could_repeat(message.content, memory.content):
            continue
        lowered = message.content.casefold()
        if message.echo_of != memory.id and sum(hint in lowered for hint in hints) * 2 < len(hints):
            continue
        terms = telling_terms(message.content)
        asked = state.memories.get(message.previous or "") if message.role == "ai" else None
        question = telling_terms(asked.content) if asked and "?" in asked.content else set()
        repeats = message.echo_of == memory.id or only_repeats(terms, original, question)
        if repeats and (not exactly or terms <= original | question):
            found.append(message)
    return found


def copies_of(state: ScopeState, memory: Memory) -> tuple[str, ...]:
    """The turns that a claim was learned in, and the messages that only repeat it."""
    restatements = (event for event in state.history.get(memory.id, ()) if type(event) is Revision)
    sessions = {memory.session_id, *(revision.session_id for revision in restatements)}
    turns = [
        written
        for session_id in sessions
        if session_id is not None and memory.is_claim
        for written in state.written_in(session_id)
        if written.type == "message"
    ]
    return tuple(sorted({message.id for message in [*turns, *repeats_of(state, memory)]}))


def _has_digit(term: str) -> bool:
    return any(character.isdigit() for character in term)
