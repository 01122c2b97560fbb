"""One activation as inline SVG."""

import re
from collections.abc import Iterator

from ..core.explanation import CueWord, Explanation
from .elements import element, escaped
from .layout import (
    CARD_HEAD,
    CARD_WIDTH,
    DIRECT_X,
    LINE_HEIGHT,
    SPREAD_X,
    WIDTH,
    WORD_HEIGHT,
    WORD_WIDTH,
    WORD_X,
    Card,
    Layout,
    lay_out,
)
from .reasons import LEFT_OUT, is_same_word, percent, plain_name, ranks
from .text import day, one_line

_INK, _FAINT, _RULE, _LINK = "#1f2933", "#616e7c", "#b8c2cc", "#b45309"
_WORD_COLOURS = ("#1d4ed8", "#047857", "#a21caf", "#be123c", "#0e7490", "#6d28d9", "#4d7c0f")
_PAD = 10
_LEGEND_HEIGHT = 26
_WORD_CHARS = 13
_LEGEND = (
    "Solid line: the word matched.   Dotted line: a word like it did.   "
    "Arrow: activation crossed a link.   Dashed card: not returned."
)

Point = tuple[float, float]


def draw(explanation: Explanation) -> str:
    layout = lay_out(explanation)
    colours = {
        word.word: _WORD_COLOURS[place % len(_WORD_COLOURS)]
        for place, (word, _) in enumerate(layout.words)
    }
    numbers = ranks(explanation)
    height = round(layout.height + _LEGEND_HEIGHT)
    return element(
        "svg",
        element("rect", width=WIDTH, height=height, rx=8, fill="#f8fafc"),
        *_headings(layout),
        *_match_lines(layout, colours),
        *_link_arrows(layout),
        *(_word(word, y, colours[word.word]) for word, y in layout.words),
        *(_card(card, colours, numbers) for card in layout.cards.values()),
        _label(_LEGEND, WORD_X, height - _PAD, style="white-space:pre"),
        viewBox=f"0 0 {WIDTH} {height}",
        role="img",
        aria_label="The cue, the memories that matched it, and those reached over links",
        font_family="Helvetica, Arial, sans-serif",
        font_size=13.5,
        fill=_INK,
        style=f"width:100%;max-width:{WIDTH}px;height:auto",
        class_="tex2jax_ignore mathjax_ignore",
    )


def _headings(layout: Layout) -> Iterator[str]:
    used = {card.x for card in layout.cards.values()} | ({WORD_X} if layout.words else set())
    for x, title, if_empty in (
        (WORD_X, "CUE", "No telling words"),
        (DIRECT_X, "DIRECT MATCHES", "Nothing matched."),
        (SPREAD_X, "SPREAD OVER LINKS", "No memory came over a link alone."),
    ):
        yield _label(title, x, 28, font_weight="bold", letter_spacing=1)
        if x not in used:
            yield _label(if_empty, x, 62)


def _match_lines(layout: Layout, colours: dict[str, str]) -> Iterator[str]:
    starts = {word.word: (WORD_X + WORD_WIDTH, y + WORD_HEIGHT / 2) for word, y in layout.words}
    for card in layout.cards.values():
        if card.memory is None or card.memory.left_out or card.x != DIRECT_X:
            continue
        matches = [match for match in card.memory.matches if match.cue_word in starts]
        matches.sort(key=lambda match: starts[match.cue_word])
        for place, match in enumerate(matches, start=1):
            end = card.x, card.y + card.height * place / (len(matches) + 1)
            yield _curve(
                starts[match.cue_word],
                end,
                stroke=colours[match.cue_word],
                stroke_width=round(0.8 + 1.4 * min(max(match.strength, 0), 1), 1),
                stroke_dasharray="none" if is_same_word(match) else "2 4",
                opacity=0.6,
            )


def _link_arrows(layout: Layout) -> Iterator[str]:
    for card in layout.cards.values():
        if card.link is None or card.x != SPREAD_X:
            continue
        source, x, y = layout.cards[card.link.source_id], card.x, card.middle
        style = {"stroke": _LINK, "stroke_width": round(1.2 + 3 * min(card.link.gain, 0.6), 1)}
        if source.x == card.x:
            start = source.middle + _PAD
            loop = f"M{x},{start} C{x - 45},{start} {x - 45},{y} {x - 8},{y}"
            yield element("path", d=loop, fill="none", **style)
        else:
            yield _curve((source.x + CARD_WIDTH, source.middle), (x - 8, y), **style)
        yield element("path", d=f"M{x},{y} l-10,-5 v10 z", fill=_LINK)


def _word(word: CueWord, y: float, colour: str) -> str:
    box = {"x": WORD_X, "y": y, "height": WORD_HEIGHT, "rx": 6}
    return element(
        "g",
        element("rect", width=WORD_WIDTH, fill="white", stroke=colour, **box),
        element("rect", width=round(WORD_WIDTH * word.weight), fill=colour, opacity=0.14, **box),
        element(
            "text",
            escaped(one_line(word.word, _WORD_CHARS)),
            x=WORD_X + 8,
            y=y + 19,
            fill=colour,
            font_weight="bold",
        ),
        _label(percent(word.weight), WORD_X + WORD_WIDTH - 6, y + 19, text_anchor="end"),
    )


def _card(card: Card, colours: dict[str, str], numbers: dict[str, int]) -> str:
    memory = card.memory
    returned = memory is not None and memory.left_out is None
    frame = element(
        "rect",
        x=card.x,
        y=card.y,
        width=CARD_WIDTH,
        height=card.height,
        rx=6,
        fill="white" if returned else "#f8fafc",
        stroke=_FAINT if returned else _RULE,
        stroke_dasharray="none" if returned else "5 4",
    )
    matched = {
        match.memory_word.casefold(): colours[match.cue_word]
        for match in sorted(memory.matches if memory else (), key=is_same_word)
        if match.memory_word and match.cue_word in colours
    }
    baselines = range(CARD_HEAD + 12, card.height, LINE_HEIGHT)
    parts = [
        element("text", _highlighted(line, matched), x=_PAD, y=y, fill=_INK if returned else _FAINT)
        for line, y in zip(card.lines, baselines, strict=False)
    ]
    if (link := card.link) is not None:
        source = f" from #{numbers[link.source_id]}" if link.source_id in numbers else ""
        how = f"{link.gain:+.2f}{source} · hop {link.hop} · {plain_name(link.kind)}"
        parts.append(_label(how, _PAD, baselines[len(card.lines)], fill=_LINK))
    # A nested picture clips, so text in a wider font stays inside its card.
    inside = element(
        "svg", *_card_head(card), *parts, x=card.x, y=card.y, width=CARD_WIDTH, height=card.height
    )
    return frame + inside


def _card_head(card: Card) -> Iterator[str]:
    if (memory := card.memory) is None:
        yield _label("only passed activation on", _PAD, 18)
        return
    status = f"left out: {LEFT_OUT[memory.left_out]}" if memory.left_out else memory.type
    yield _label(f"#{card.rank} · {status} · {day(memory.occurred_at)}", _PAD, 18)
    score = f"{memory.score:.2f}"
    yield _label(score, CARD_WIDTH - _PAD, 18, text_anchor="end", font_weight="bold", fill=_INK)


def _highlighted(line: str, colours: dict[str, str]) -> str:
    if not colours:
        return escaped(line)
    words = "|".join(map(re.escape, sorted(colours, key=len, reverse=True)))
    return "".join(
        element("tspan", escaped(piece), fill=colour, font_weight="bold")
        if (colour := colours.get(piece.casefold()))
        else escaped(piece)
        for piece in re.split(rf"(?i)(?<![a-z0-9])({words})(?![a-z0-9])", line)
    )


def _curve(start: Point, end: Point, **style: object) -> str:
    (x1, y1), (x2, y2) = start, end
    bend = (x1 + x2) / 2
    path = f"M{x1},{y1:.0f} C{bend},{y1:.0f} {bend},{y2:.0f} {x2},{y2:.0f}"
    return element("path", d=path, fill="none", **style)


def _label(text: str, x: float, y: float, **style: object) -> str:
    return element(
        "text", escaped(text), **{"x": x, "y": y, "font_size": 12, "fill": _FAINT} | style
    )
