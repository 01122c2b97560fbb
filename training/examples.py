"""The labelled messages, varied so that neither layout nor punctuation gives a tag away."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from langchain_slowave.reading.tags import Tag

HERE = Path(__file__).parent
LETTERS = dict(zip("LCPTOMSBKRENDA", Tag, strict=True))
# The lone sentences were labelled more coarsely, so each of their labels allows several tags.
COARSE = {"change": "CP", "passing": "TP", "request": "OBK", "social": "S", "other": "MOST"}
COARSE |= dict.fromkeys(("fact", "preference", "rule", "event"), "LCP")

_STOPS = re.compile(r"[.,!?;:¿¡]+(?=\s|$)|[。！？]$|^[¿¡]")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class Row:
    letters: str
    text: str
    ends_line: bool = False


@dataclass(frozen=True)
class Message:
    rows: tuple[Row, ...]
    language: str
    question: str | None = None

    @property
    def is_reply(self) -> bool:
        return self.rows[0].letters in ("D", "A")

    @property
    def is_plain(self) -> bool:
        """Whether it can stand beside another message and mean the same."""
        return not (self.is_reply or self.question or any(r.letters in "MRN" for r in self.rows))

    def written(self) -> tuple[str, list[tuple[int, int]]]:
        """Its text, and the span of each row."""
        text, spans = "", []
        for row in self.rows:
            spans.append((len(text), len(text) + len(row.text)))
            text += row.text + ("\n" if row.ends_line else "" if row.text[-1] in "，。、" else " ")
        return text.rstrip(), spans


def load_messages() -> list[Message]:
    messages = []
    for file in sorted(HERE.glob("messages/*.txt")):
        for lines in filter(None, map(str.strip, file.read_text("utf-8").split("\n\n"))):
            rows = [
                _row(line) for line in lines.splitlines() if line[2:].removesuffix("\\n").strip()
            ]
            question = rows.pop(0).text if rows[0].letters == "Q" else None
            messages.append(Message(tuple(rows), file.stem[:2], question))
    for file in sorted(HERE.glob("sentences/*.tsv")):
        for label, text in (line.split("\t") for line in file.read_text("utf-8").splitlines()):
            messages.append(Message((Row(COARSE[label], text),), "en"))
    return messages


def varied(messages: list[Message], chance: random.Random) -> Iterator[Message]:
    plain: dict[str, list[Message]] = {}
    for message in filter(lambda one: one.is_plain, messages):
        plain.setdefault(message.language, []).append(message)
    questions = [one.question for one in messages if one.question and one.language == "en"]
    pastes = [one for one in messages if len(_pasted(one)) > 1]
    foreign = [one for one in pastes if one.language != "en"]
    for message in messages:
        others, rows = plain.get(message.language, []), list(message.rows)
        if len(pasted := _pasted(message)) > 1 and others and chance.random() < 0.4:
            # Anything can be pasted, and at any length, so only its place says whose it is.
            said = [
                r for m in chance.choices(others, k=chance.choice([1, 2, 4, 8])) for r in m.rows
            ]
            added = [Row("M", r.text, rows[pasted[0]].ends_line) for r in said if r.letters != "S"]
            if foreign and message.language == "en" and chance.random() < 0.1:
                added = [row for row in chance.choice(foreign).rows if row.letters == "M"]
            rows[pasted[1] : pasted[1]] = added
        elif others and message.is_plain and chance.random() < 0.25:
            rows += [
                r for m in chance.choices(others, k=chance.choice([1, 1, 2, 5])) for r in m.rows
            ]
        elif not message.is_reply and not message.question and chance.random() < 0.06:
            message = replace(message, question=chance.choice(questions))
        yield replace(message, rows=tuple(_retyped(rows, message.is_reply, chance)))


def _retyped(rows: list[Row], is_reply: bool, chance: random.Random) -> list[Row]:
    """As dictated, chained with commas, or with other line breaks."""
    draw = chance.random()
    if draw < 0.15 and not is_reply:
        rows = [replace(row, text=_STOPS.sub("", row.text) or row.text) for row in rows]
    elif draw < 0.25 and not is_reply:
        rows = [*map(_with_comma, rows[:-1]), rows[-1]]
    if (draw := chance.random()) < 0.3:
        for at, (row, following) in enumerate(pairwise(rows)):
            if (row.letters == "M") == (following.letters == "M"):
                rows[at] = replace(row, ends_line=draw < 0.12)
    return rows


def _with_comma(row: Row) -> Row:
    comma = "，" if _UNSPACED.search(row.text) else ","
    return row if row.ends_line else replace(row, text=row.text.rstrip(".。，、,") + comma)


def _pasted(message: Message) -> list[int]:
    """The places of the rows in its first run of someone else's words."""
    places = [at for at, row in enumerate(message.rows) if row.letters == "M"]
    return [at for n, at in enumerate(places) if at == places[0] + n]


def _row(line: str) -> Row:
    return Row(line[0], line[2:].removesuffix("\\n").strip(), line.endswith("\\n"))
