"""A scope's entries as arrays. A row is a passage, which holds one statement or several."""

from collections.abc import Sequence, Set

import numpy as np

from ..core.arrays import Array, ranges, starts_of
from ..core.records import Memory, Procedure
from ..reading.statements import NAME, SUBJECT
from ..reading.traces import FIRST_PERSON, OPENS_PASSAGE, unpack
from .entry_rows import TYPE_CODES, EntryRows
from .tables import Postings, Table
from .word_index import WordIndex, is_from_assistant

NO_ROW = -1

_PYTHON_BYTES_PER_ENTRY = 150
_STATEMENT_COLUMNS = ("start", "end", "flags", "asking", "standing", "change", "wording", "scale")
_DATE_COLUMNS = ("first_day", "last_day")


class ScopeIndex(EntryRows):
    """The caller keeps two threads from using one at once."""

    def __init__(self) -> None:
        super().__init__()
        self.statements = Table()
        self.terms = Table()
        self.words = WordIndex()
        self.holders = Postings()
        """From a term to twice each row that holds it, plus one where it is a name."""
        self.subjects = Postings()
        self.vector_sum: Array | float = 0.0
        self.has_messages = False
        self.replaced_by: dict[str, str] = {}
        self.reply_to: dict[str, str] = {}
        self._groups: dict[str, int] = {}
        self._linked: dict[str, set[str]] = {}
        self._before_reply: dict[str, str | None] = {}
        self._awaited: dict[str, int] = {}
        """Rows whose previous memory has not arrived, by its id."""

    @property
    def nbytes(self) -> int:
        parts = (self.rows, self.statements, self.terms, self.words, self.holders, self.subjects)
        return sum(part.nbytes for part in parts) + _PYTHON_BYTES_PER_ENTRY * len(self.entries)

    def extend(self, entries: Sequence[Memory | Procedure]) -> None:
        if not entries:
            return
        traces = unpack([entry.trace for entry in entries])
        self.words.extend(entries, traces)
        for reply in filter(is_from_assistant, entries):
            self._before_reply[reply.id] = reply.previous
            self.reply_to[reply.previous or ""] = reply.id
        (encoded,) = traces.counts[:, 0].nonzero()
        if len(encoded):
            first_place, kept = len(self.entries), [entries[at] for at in encoded.tolist()]
            self._add_rows(kept, traces.counts[encoded, 0], traces.statements, traces.terms)
            self._link(kept, first_place)

    def update(self, memory: Memory) -> None:
        super().update(memory)
        self.words.update(memory)
        self._link_explicitly(memory)

    def statements_of(self, rows: Array) -> Array:
        return ranges(self.rows["first_statement"][rows], self.rows["statements"][rows])

    def terms_at(self, row: int) -> list[tuple[int, int]]:
        """The key and flags of each of a row's terms."""
        first = int(self.rows["first_term"][row])
        own = slice(first, first + int(self.rows["terms"][row]))
        keys, flags = self.terms["key"][own], self.terms["flags"][own]
        return list(zip(keys.tolist(), flags.tolist(), strict=True))

    def is_message(self, rows: Array | slice) -> Array:
        found: Array = self.rows["type"][rows] == TYPE_CODES["message"]
        return found

    def is_worded_as(self, wordings: Set[int]) -> Array:
        """For each statement. NumPy 2.0's other method overflows on such large numbers."""
        return np.isin(self.statements["wording"], np.fromiter(wordings, np.uint64), kind="sort")

    def linked_to(self, entry_id: str) -> list[str]:
        """The other ends of its explicit links, whichever end stated them."""
        return sorted(self._linked.get(entry_id, ()))

    def before(self, entry: Memory) -> str | None:
        """The id of the memory before it, passing over the assistant's replies."""
        previous = entry.previous
        for _ in self._before_reply:  # Bounded, since an import may hold a loop.
            if previous not in self._before_reply:
                break
            previous = self._before_reply[previous]
        return previous

    def _add_rows(
        self, entries: list[Memory | Procedure], counts: Array, statements: Array, terms: Array
    ) -> None:
        opens = statements["flags"] & OPENS_PASSAGE > 0
        (firsts,) = opens.nonzero()
        sizes = np.diff(firsts, append=len(statements))
        rows = len(self.rows) + np.arange(len(firsts))
        rows_each = np.add.reduceat(opens, starts_of(counts), dtype=np.intp)
        term_counts = statements["terms"].astype(np.intp)
        first_terms = len(self.terms) + starts_of(term_counts)
        groups = [self._group(entry, at) for at, entry in enumerate(entries, len(self.entries))]
        after_reply = [getattr(e, "previous", None) in self._before_reply for e in entries]
        self._append(
            entries,
            rows_each,
            **_passage_columns(statements, firsts, sizes),
            first_statement=len(self.statements) + firsts,
            statements=sizes,
            first_term=first_terms[firsts],
            terms=np.add.reduceat(term_counts, firsts),
            group=np.array(groups, np.int32).repeat(rows_each),
            after_reply=np.array(after_reply).repeat(rows_each),
            previous=rows - 1,
            next=rows + 1,
            replaced=np.zeros(len(rows), bool),
        )
        self.statements.append(
            **{name: statements[name] for name in (*_STATEMENT_COLUMNS, "vector")},
            row=rows.repeat(sizes),
            first_term=first_terms,
            terms=term_counts,
        )
        self.terms.append(key=terms["key"], flags=terms["flags"], signs=terms["signs"])
        vectors, scales = statements["vector"], statements["scale"]
        self.vector_sum += np.einsum("sd,s->d", vectors, scales, dtype=float)
        self.has_messages |= bool(self.is_message(rows).any())

        holders = rows.repeat(sizes).repeat(term_counts)
        in_subject = (terms["flags"] & SUBJECT).nonzero()
        self.holders.add(terms["key"], 2 * holders + (terms["flags"] & NAME))
        self.subjects.add(terms["key"][in_subject], holders[in_subject])

    def _group(self, entry: Memory | Procedure, place: int) -> int:
        """Its thread or session. The passages of an entry with neither are a group of their own."""
        name = isinstance(entry, Memory) and (entry.thread_id or entry.session_id)
        return self._groups.setdefault(name, len(self._groups)) if name else -1 - place

    def _link(self, entries: Sequence[Memory | Procedure], first_place: int) -> None:
        starts, places = self._first_rows, self._places
        bounds = np.array(starts[first_place:])
        previous, following = self.rows["previous"], self.rows["next"]
        previous[bounds[:-1]] = following[bounds[1:] - 1] = NO_ROW
        earlier, later = [], []
        for place, entry in enumerate(entries, first_place):
            if isinstance(entry, Procedure):
                continue
            if (before := self.before(entry)) in places:
                earlier.append(starts[places[before] + 1] - 1)
                later.append(starts[place])
            elif before:
                self._awaited[before] = starts[place]
            if entry.id in self._awaited:
                earlier.append(starts[place + 1] - 1)
                later.append(self._awaited.pop(entry.id))
            if entry.links:
                self._link_explicitly(entry)
            if entry.replaces:
                self.replaced_by[entry.replaces] = entry.id
                self.rows["replaced"][self.rows_of(entry.replaces)] = True
            if entry.id in self.replaced_by:
                self.rows["replaced"][self.rows_of(entry.id)] = True
        previous[later], following[earlier] = earlier, later

    def _link_explicitly(self, memory: Memory) -> None:
        for other in memory.links:
            self._linked.setdefault(memory.id, set()).add(other)
            self._linked.setdefault(other, set()).add(memory.id)


def _passage_columns(statements: Array, firsts: Array, sizes: Array) -> dict[str, Array]:
    """What each passage has from the statements in it."""
    lengths = (statements["end"] - statements["start"]).astype(np.intp)
    asked = np.add.reduceat(statements["asking"] * lengths, firsts)
    places = np.arange(len(statements))
    # The last statement that names a date gives the passage's.
    dated = np.maximum(np.maximum.reduceat(places * (statements["first_day"] > 0), firsts), firsts)
    order = (2 * (places - firsts.repeat(sizes)) + 1).astype(np.uint64)
    return {
        "start": statements["start"][firsts],
        "end": statements["end"][firsts + sizes - 1],
        "subject_terms": statements["subject_terms"][firsts],
        "asking": asked / np.maximum(255 * np.add.reduceat(lengths, firsts), 1),
        "first_person": np.maximum.reduceat(statements["flags"] & FIRST_PERSON, firsts) > 0,
        "standing": np.maximum.reduceat(statements["standing"], firsts) / 255,
        "wording": np.add.reduceat(statements["wording"] * order, firsts),
        **{name: statements[name][dated] for name in _DATE_COLUMNS},
    }
