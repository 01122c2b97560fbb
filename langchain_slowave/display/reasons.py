"""An explanation in words."""

from collections.abc import Sequence

from ..core.explanation import ExplainedMemory, Explanation, LinkGain, WordMatch
from ..text.words import stems_of
from .tables import Cell, Table, about
from .text import day, one_line, said

LEFT_OUT = {
    "limit": "past the limit",
    "budget": "no room in the budget",
    "floor": "too weak",
}
_LINK_NAMES = {
    "sequence": "neighbour",
    "explicit": "explicit link",
    "group": "same session",
    "later": "later on the same matter",
}
_SOURCE_CHARS = 60
_LEAST_SHOWN = 0.005


def ranks(explanation: Explanation) -> dict[str, int]:
    """Near misses are numbered on from the working set."""
    memories = [*explanation.memories, *explanation.near_misses]
    return {memory.memory_id: rank for rank, memory in enumerate(memories, start=1)}


def plain_name(kind: str) -> str:
    """A kind of link, or a part of the score."""
    return _LINK_NAMES.get(kind, kind.replace("_", " "))


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def is_same_word(match: WordMatch) -> bool:
    """Whether the memory has the cue's word in some form, and not only one like it."""
    word = match.memory_word
    return word is not None and stems_of(word) == stems_of(match.cue_word)


def cue_in_words(explanation: Explanation) -> str:
    words = sorted(explanation.cue, key=lambda word: -word.weight)
    return ", ".join(f"{word.word} {percent(word.weight)}" for word in words)


def explanation_tables(explanation: Explanation) -> list[Table]:
    numbers = ranks(explanation)

    def rows(memories: Sequence[ExplainedMemory]) -> list[tuple[str, str, Cell]]:
        return [
            (str(numbers[m.memory_id]), f"{m.score:.2f}", Cell(said(m), _reasons(m, numbers)))
            for m in memories
        ]

    profile = [
        (f"{one.value:.2f}", Cell(one.content, _parts(one.terms))) for one in explanation.profile
    ]
    columns = ("#", "Score", "Memory, and why")
    return [
        Table("Came back", columns, rows(explanation.memories), empty="No memory is relevant."),
        Table("Just missed", columns, rows(explanation.near_misses)),
        Table("Offered to the block, best first", ("Value", "Statement, and why"), profile),
    ]


def _reasons(memory: ExplainedMemory, numbers: dict[str, int]) -> str:
    lines = [about(memory, day(memory.occurred_at), None if memory.left_out else memory.pathway)]
    if memory.matches:
        lines.append(f"Matched: {', '.join(map(_match, memory.matches))}")
    lines += [_link(link, numbers) for link in memory.links]
    if parts := _parts(memory.terms):
        lines.append(f"Score: {parts}")
    if memory.left_out:
        lines.append(f"Left out: {LEFT_OUT[memory.left_out]}")
    return "\n".join(lines)


def _match(match: WordMatch) -> str:
    if match.memory_word is None:
        return f"{match.cue_word} (in meaning)"
    if match.memory_word.casefold() == match.cue_word.casefold():
        return match.cue_word
    return f"{match.cue_word} ({'as' if is_same_word(match) else 'like'} “{match.memory_word}”)"


def _link(link: LinkGain, numbers: dict[str, int]) -> str:
    source = f"{link.source_id} “{one_line(link.source_content, _SOURCE_CHARS)}”"
    if link.source_id in numbers:
        source = f"#{numbers[link.source_id]}"
    carried = f", bringing {', '.join(link.cue_words)}" if link.cue_words else ""
    return f"Hop {link.hop}: {link.gain:+.2f} from {source} ({plain_name(link.kind)}){carried}"


def _parts(terms: dict[str, float]) -> str:
    ordered = sorted(terms.items(), key=lambda term: -term[1])
    shown = ((name, value) for name, value in ordered if abs(value) >= _LEAST_SHOWN)
    return ", ".join(f"{plain_name(name)} {value:+.2f}" for name, value in shown)
