"""Where each part of the picture goes: cue words, then direct matches, then the spread."""

from dataclasses import dataclass, field

from rich.console import Console
from rich.text import Text

from ..core.explanation import CueWord, ExplainedMemory, Explanation, LinkGain
from .reasons import ranks
from .text import one_line, said

WIDTH = 1120
TOP = 44
WORD_X, WORD_WIDTH, WORD_HEIGHT = 12, 148, 28
DIRECT_X, SPREAD_X, CARD_WIDTH = 250, 748, 360
LINE_HEIGHT, CARD_HEAD = 18, 26

_GAP = 10
_LINE_CELLS = 48
_MOST_LINES = 3
_MOST_WORDS = 12
_MOST_MISSES = 3


@dataclass
class Card:
    memory_id: str
    lines: list[str]
    x: int
    memory: ExplainedMemory | None = None
    """None for a memory that passed activation on without coming back itself."""
    rank: int = 0
    link: LinkGain | None = None
    """The link that gave it most."""
    y: float = 0

    @property
    def height(self) -> int:
        return CARD_HEAD + LINE_HEIGHT * (len(self.lines) + (self.link is not None)) + 8

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


@dataclass
class Layout:
    words: list[tuple[CueWord, float]] = field(default_factory=list)
    cards: dict[str, Card] = field(default_factory=dict)
    height: float = 0


def lay_out(explanation: Explanation) -> Layout:
    cards = _cards(explanation)
    bottom = _stack([(card, 0) for card in cards.values() if card.x == DIRECT_X])

    def beside_source(card: Card) -> float:
        seen = {card.memory_id}
        while card.x == SPREAD_X and card.link and card.link.source_id not in seen:
            seen.add(card.link.source_id)
            card = cards[card.link.source_id]
        return card.y

    spread = [(card, beside_source(card)) for card in cards.values() if card.x == SPREAD_X]
    bottom = max(bottom, _stack(sorted(spread, key=lambda pair: pair[1])))
    words = sorted(explanation.cue, key=lambda word: -word.weight)[:_MOST_WORDS]
    # Words spread out to meet their cards.
    step = max(WORD_HEIGHT + _GAP, min((bottom - TOP) / (len(words) or 1), 4 * WORD_HEIGHT))
    placed = [(word, TOP + place * step) for place, word in enumerate(words)]
    lowest_word = placed[-1][1] + WORD_HEIGHT + _GAP if placed else 0
    return Layout(placed, cards, max(bottom, lowest_word, TOP + 2 * WORD_HEIGHT))


def _cards(explanation: Explanation) -> dict[str, Card]:
    numbers = ranks(explanation)
    cards = {}
    for memory in [*explanation.memories, *explanation.near_misses[:_MOST_MISSES]]:
        card = Card(
            memory.memory_id, _wrap(said(memory)), DIRECT_X, memory, numbers[memory.memory_id]
        )
        if memory.pathway == "associated" and memory.links:
            card.x = SPREAD_X
        card.link = max(memory.links, key=lambda link: link.gain, default=None)
        cards[card.memory_id] = card
    for link in [card.link for card in cards.values() if card.link and card.x == SPREAD_X]:
        cards.setdefault(link.source_id, Card(link.source_id, _wrap(link.source_content), DIRECT_X))
    return cards


def _stack(cards: list[tuple[Card, float]]) -> float:
    """Put each card at its wished height or below the last one, and return the bottom."""
    y: float = TOP
    for card, wished in cards:
        card.y = max(y, wished)
        y = card.y + card.height + _GAP
    return y


def _wrap(text: str) -> list[str]:
    # SVG does not wrap text. Rich does, and knows which characters are wide.
    shown = Text(one_line(text, (_MOST_LINES + 1) * _LINE_CELLS))
    lines = [line.plain.rstrip() for line in shown.wrap(Console(), _LINE_CELLS, overflow="fold")]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1] = lines[_MOST_LINES - 1].rstrip(".,") + "…"
    return lines[:_MOST_LINES]
