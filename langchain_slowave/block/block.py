"""The block: takes lines by their value within one budget, and writes them out by section."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from datetime import datetime
from typing import NamedTuple

from ..core.ids import digest
from ..core.records import Procedure, VaultDocument, Work
from ..text import english
from . import wording
from .lines import LineWriter
from .offers import Offer
from .quotes import Parts, Quote, as_json, text_of

SMALLEST_BUDGET = 300

_DOCUMENT_SHARE = 1 / 3
_LEAST_FOR_ADVICE = 1000
_MOST_MISSES = 5


class _Row(NamedTuple):
    parts: Parts
    chars: int
    offers: Sequence[Offer] = ()
    key: str = ""
    """For a row that is made of no offers."""


class Written(NamedTuple):
    parts: Parts
    keys: list[str]
    """Those of all that it tells the model."""


class Block:
    """Rules, documents, procedures and tasks may take `most_chars`; the rest takes less."""

    def __init__(
        self, now: datetime, tools: Collection[str], *, profile_chars: int, most_chars: int
    ) -> None:
        self.rules: list[Offer] = []
        self.offers: list[Offer] = []
        self.rules_omitted = 0
        self._writer, self.most_chars = LineWriter(tools), most_chars
        self._can_fetch, self._can_assess = "slowave_recall" in tools, "slowave_feedback" in tools
        self._today = wording.TODAY.format(
            f"{english.WEEKDAYS[now.weekday()].title()} {now.date()}"
        )
        self._notice = [wording.NOTICE, *[wording.ADVICE] * (most_chars >= _LEAST_FOR_ADVICE)]
        self._more = wording.FETCH_MORE if self._can_fetch else wording.LEFT_OUT
        self._sections: dict[str, dict[object, _Row]] = defaultdict(dict)
        self._notes: dict[str, None] = {}
        frame = len(text_of(_framed([*self._notice, self._today], {}, [self._more])))
        frame += len(wording.FEEDBACK.format("r" * 45)) * self._can_assess
        self._room, self._profile_room = most_chars - frame, profile_chars - frame

    def add_rules(self, rules: Sequence[Offer], omitted: int) -> None:
        """`omitted` counts those that were not even offered."""
        total = len(rules) + omitted
        rows = [self._row([rule]) for rule in rules]
        if (
            omitted
            or len(wording.RULES + wording.MODELS_RULES) + sum(r.chars for r in rows) > self._room
        ):
            self._room -= len(wording.RULES_LEFT_OUT.format(count=total, s="s")) + 1
        self.rules = [r.offers[0] for r in rows if self._put(*_place_of(r.offers[0]), r)]
        if count := total - len(self.rules):
            self._notes[wording.RULES_LEFT_OUT.format(count=count, s="s" * (count > 1))] = None
        self.rules_omitted = count

    def add_warning(self, message: str) -> None:
        self._add_whole(wording.WARNINGS, [as_json(message)])

    def add_documents(self, documents: Sequence[VaultDocument]) -> None:
        for document in documents:
            most = int(self.most_chars * _DOCUMENT_SHARE / len(documents))
            quote = Quote.of(document, [(0, min(most, len(document.content)))])
            cut = wording.CUT_SHORT * (len(document.content) > most)
            self._add_whole(wording.DOCUMENTS, [f"{document.name}: ", quote, cut])

    def add_procedure(self, procedure: Procedure, helped: int, harmed: int) -> None:
        parts = self._writer.procedure(procedure, helped, harmed)
        self._add_whole(wording.PROCEDURES, parts, procedure.id)

    def add_workaround(self, procedure_id: str, tasks: int, line: Parts) -> None:
        label = f"[{tasks} tasks{f', {procedure_id}' * self._writer.takes_ids}] "
        self._add_whole(wording.WORKAROUNDS, [label, *line], procedure_id)

    def add_task(self, task: Offer) -> None:
        """One that is open, or the work on an earlier one."""
        heading = wording.WORK if isinstance(task.memory, Work) else wording.TASKS
        if not self._put(heading, task.key, self._row([task])):
            self._notes[self._more] = None

    def fill(self, offers: Iterable[Offer]) -> None:
        """They come best first. It ends when a few in a row have not fitted."""
        misses = 0
        for offer in offers:
            if (misses := 0 if self._add(offer) else misses + 1) == _MOST_MISSES:
                break

    def _add(self, offer: Offer) -> bool:
        """For a claim, a statement, a reply or a session. One person's day shares a line."""
        room, (heading, key) = min(self._room, self._profile_room), _place_of(offer)
        if offer.span[1] - offer.span[0] <= room:
            old = self._sections[heading].get(key)
            row = self._row([*(old.offers if old else ()), offer])
            tells_how = self._writer.offers_whole(offer) and wording.FETCH_WHOLE not in self._notes
            before, note_chars = self._room, (len(wording.FETCH_WHOLE) + 1) * tells_how
            if self._put(heading, key, row, room - note_chars):
                self._room -= note_chars
                self._profile_room -= before - self._room
                self._notes |= dict.fromkeys([wording.FETCH_WHOLE] * tells_how)
                self.offers.append(offer)
                return True
        self.note_more()
        return False

    def note_more(self) -> None:
        if self._can_fetch:
            self._notes[self._more] = None

    def note_retrieval(self, retrieval_id: str) -> None:
        if self._can_assess:
            self._notes[wording.FEEDBACK.format(retrieval_id)] = None

    def whole(self) -> Written:
        if self._room < 0 or not (self._notes or any(self._sections.values())):
            return Written([], [])
        return _written(self._notice, [self._today], self._sections, self._notes)

    def addition(self, shown: Set[str], since: datetime, changed: Iterable[Offer]) -> Written:
        """What a model that has been shown those keys still lacks.

        Past the first turn, what only fills spare room is left out, or a long thread would come
        to pay for the whole scope.
        """
        sections: dict[str, dict[object, _Row]] = defaultdict(dict)
        for heading, rows in self._sections.items():
            is_due = heading in (wording.RULES, wording.MODELS_RULES, wording.TASKS)
            for key, row in rows.items():
                unseen = (offer for offer in row.offers if offer.key not in shown)
                due = [o for o in unseen if is_due or o.is_relevant or o.stated_at > since]
                if due or (row.key and row.key not in shown):
                    sections[heading][key] = self._row(due) if due else row
        sections[wording.MORE_PROFILE] = sections.pop(wording.PROFILE, {})
        said = {*shown, *_keys_in(sections)}
        sections[wording.CHANGED] = {o.key: self._row([o]) for o in changed if o.key not in said}
        today = [self._today] * (_key_of(self._today) not in shown)
        notes = [note for note in self._notes if _key_of(note) not in shown]
        has_rows = any(sections.values())
        # Only an id is worth a block of its own; other notes are about the lines beside them.
        if not (has_rows or today or any(map(_is_for_this_turn, notes))):
            return Written([], [])
        return _written([], today, sections, notes)

    def _row(self, offers: Sequence[Offer]) -> _Row:
        offers = sorted(offers, key=lambda o: (o.memory.when, o.memory.created_at, o.span))
        parts = self._writer.line(offers)
        return _Row(parts, _chars(parts), offers)

    def _add_whole(self, heading: str, parts: Parts, key: str = "") -> None:
        key = key or _key_of(text_of(parts))
        if not self._put(heading, key, _Row(parts, _chars(parts), key=key)):
            self._notes[self._more] = None

    def _put(self, heading: str, key: object, row: _Row, room: int | None = None) -> bool:
        """A row is taken whole or not at all."""
        rows = self._sections[heading]
        needed = row.chars - (rows[key].chars if key in rows else 0)
        needed += 0 if rows else len(heading) + 1
        if fits := needed <= (self._room if room is None else room):
            rows[key] = row
            self._room -= needed
        return fits


def labelled(block: str, scope_label: str) -> str:
    """For a model that is shown the blocks of several scopes."""
    label = wording.SCOPE.format(as_json(scope_label))
    return block.replace(wording.OPENING_TAG, f"{wording.OPENING_TAG}\n{label}", 1)


def _place_of(offer: Offer) -> tuple[str, object]:
    memory = offer.memory
    if memory.is_rule:
        return wording.MODELS_RULES if memory.source_kind == "agent" else wording.RULES, memory.id
    if memory.role == "human":
        return wording.PROFILE, (memory.when.date(), memory.speaker, offer.origin_scope)
    if memory.type == "episode":
        return wording.SESSIONS, memory.id
    return wording.REPLIES if memory.role else wording.PROFILE, memory.id


def _chars(parts: Parts) -> int:
    return len("\n- ") + len(text_of(parts))


def _key_of(text: str) -> str:
    return digest(text, size=6)


def _is_for_this_turn(note: str) -> bool:
    return note.startswith(wording.FEEDBACK.format(""))


def _keys_in(sections: dict[str, dict[object, _Row]]) -> list[str]:
    rows = [row for rows in sections.values() for row in rows.values()]
    return [*(o.key for row in rows for o in row.offers), *(row.key for row in rows if row.key)]


def _written(
    notice: list[str],
    today: list[str],
    sections: dict[str, dict[object, _Row]],
    notes: Collection[str],
) -> Written:
    keys = [*_keys_in(sections), *map(_key_of, [*today, *notes])]
    return Written(_framed([*notice, *today], sections, notes), keys)


def _framed(
    opening: list[str], sections: dict[str, dict[object, _Row]], notes: Collection[str]
) -> Parts:
    parts: Parts = [wording.OPENING_TAG, f"\n{' '.join(opening)}" * bool(opening)]
    for heading in wording.HEADINGS:
        if rows := list(sections.get(heading, {}).values()):
            if heading in wording.HEADINGS[wording.HEADINGS.index(wording.PROFILE) :]:
                rows.sort(key=_order)
            parts += [f"\n{heading}", *(part for row in rows for part in ("\n- ", *row.parts))]
    return [*parts, *(f"\n{note}" for note in notes), f"\n{wording.CLOSING_TAG}"]


def _order(row: _Row) -> tuple[object, ...]:
    """Where several people speak, the one who is asking comes first."""
    last = row.offers[-1]
    return not last.is_askers, last.memory.when, last.memory.created_at
