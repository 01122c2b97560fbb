"""A scope's entries as arrays. A row is a passage, which holds one statement or several."""

from collections.abc import Sequence, Set
from typing import cast

import numpy as np

from ..core.arrays import Array, ranges, starts_of
from ..core.records import Memory, Procedure
from ..reading.names import NAME, SUBJECT
from ..reading.tags import Tag
from ..reading.traces import ASKS, OPENS_PASSAGE, RELATIVE_DATE, unpack
from ..text.words import stems_of, term_key
from .context import Context, find_context
from .entry_rows import TYPE_CODES, EntryRows, facts_of
from .kinds import Kind, kinds_of
from .placed import Placed
from .tables import NO_ROW, Postings, Table
from .word_index import WordIndex, is_from_assistant

_PYTHON_BYTES_PER_ENTRY = 150
_STATEMENT_COLUMNS = ("start", "end", "flags", "tags", "leads", "wording", "scale", "vector")
_TAGS = (*Tag, None)
_DATE_COLUMNS = ("first_day", "last_day")


class ScopeIndex(EntryRows):
    """The caller keeps two threads from using one at once."""

    def __init__(self) -> None:
        super().__init__()
        self.statements = Table()
        self.terms = Table()
        self.gists = Table()
        """The second vectors of statements in other languages."""
        self.words = WordIndex()
        self.holders = Postings()
        """From a term to twice each row that holds it, plus one where it is a name."""
        self.subjects = Postings()
        self.vector_sum: Array | float = 0.0
        self.has_messages = False
        self.replaced_by: dict[str, str] = {}
        self.reply_to: dict[str, str] = {}
        self._context: Context | None = None
        self._speakers: dict[str | None, int] = {}
        self._groups: dict[str, int] = {}
        self._linked: dict[str, set[str]] = {}
        self._before_reply: dict[str, str | None] = {}
        self._awaited: dict[str, int] = {}
        """Rows whose previous memory has not arrived, by its id."""

    @property
    def nbytes(self) -> int:
        parts = (self.rows, self.statements, self.terms, self.words, self.holders, self.subjects)
        return sum(part.nbytes for part in (*parts, self.gists)) + _PYTHON_BYTES_PER_ENTRY * len(
            self.entries
        )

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
            if len(gists := traces.gists):
                (own,) = (traces.counts[:, -1] > 0).repeat(traces.counts[:, 0]).nonzero()
                own += len(self.statements)
                self.gists.append(statement=own, vector=gists["vector"], scale=gists["scale"])
            self._add_rows(kept, traces.counts[encoded, 0], traces.statements, traces.terms)
            self._link(kept, first_place)
            self._context = None

    @property
    def context(self) -> Context:
        if self._context is None:
            self._context = find_context(self.rows, self.statements)
        return self._context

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

    def is_worded_as(self, wordings: Set[int], statements: Array | slice) -> Array:
        """NumPy 2.0's other method overflows on such large numbers."""
        own = self.statements["wording"][statements]
        return np.isin(own, np.fromiter(wordings, np.uint64), kind="sort")

    def is_about(self, rows: Array | slice, speaker: str) -> Array:
        """Whether each row is the speaker's own, or opens with their name."""
        keys = np.array(list(map(term_key, stems_of(speaker))), np.uint32)
        _, holders = self.subjects.find(keys).pairs(np.arange(len(keys)))
        named = np.bincount(holders, minlength=len(self.rows))[rows] >= max(len(keys), 1)
        is_own = self.rows["speaker"][rows] == self._speakers.get(speaker, -1)
        return np.where(self.is_message(rows), is_own, named)

    def placed(self, statements: Array | Sequence[int]) -> list[Placed]:
        table, after = self.statements, self.context.after[statements]
        names = ("start", "end", "leads", "wording", "flags", "tag")
        columns = (*(table[name][statements].tolist() for name in names), after.tolist())
        return [
            Placed(
                (start, end),
                [(first, last) for first, last in leads if last],
                wording,
                flags,
                _TAGS[tag],
                self._sentence(earlier) if earlier >= 0 else None,
            )
            for start, end, leads, wording, flags, tag, earlier in zip(*columns, strict=True)
        ]

    def statements_in(self, entry_id: str) -> Array:
        return self.statements_of(self.all_rows_of([entry_id])) if self.entries else np.arange(0)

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

    def _sentence(self, statement: int) -> tuple[Memory, tuple[int, int]]:
        table = self.statements
        message = cast(Memory, self.entry_at(table["row"][statement]))
        return message, (int(table["start"][statement]), int(table["end"][statement]))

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
        names = [getattr(entry, "speaker", None) for entry in entries]
        speakers = [self._speakers.setdefault(name, len(self._speakers)) for name in names]
        types = np.array([getattr(entry, "type", "") for entry in entries]).repeat(counts)
        is_summary = types == "episode"
        kinds = kinds_of(
            statements, is_claim=(types != "message") & ~is_summary, is_summary=is_summary
        )
        # "I went swimming today" says something new each day.
        is_dated = (statements["flags"] & RELATIVE_DATE > 0) | (kinds[:, Kind.TEMPORARY] > 0.5)
        days = np.array([facts_of(entry)[3] for entry in entries], np.uint64).repeat(counts)
        copy_keys = statements["wording"] + days * is_dated
        self._append(
            entries,
            rows_each,
            **_passage_columns(statements, kinds, copy_keys, firsts, sizes),
            speaker=np.array(speakers, np.int32).repeat(rows_each),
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
            **{name: statements[name] for name in (*_STATEMENT_COLUMNS, *_DATE_COLUMNS)},
            kinds=kinds,
            copy_key=copy_keys,
            tag=np.where(statements["tags"].any(axis=1), statements["tags"].argmax(axis=1), -1),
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
            if is_from_assistant(entry):
                # An outcome follows its request, and the user's next message does too.
                if (before := self.before(entry)) in places:
                    previous[starts[place]] = starts[places[before] + 1] - 1
            elif (before := self.before(entry)) in places:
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


def _passage_columns(
    statements: Array, kinds: Array, copy_keys: Array, firsts: Array, sizes: Array
) -> dict[str, Array]:
    """What each passage has from the statements in it."""
    places = np.arange(len(statements))
    # The last statement that names a date gives the passage's.
    dated = np.maximum(np.maximum.reduceat(places * (statements["first_day"] > 0), firsts), firsts)
    order = (2 * (places - firsts.repeat(sizes)) + 1).astype(np.uint64)
    return {
        "start": statements["start"][firsts],
        "end": statements["end"][firsts + sizes - 1],
        "subject_terms": statements["subject_terms"][firsts],
        "asks": np.logical_or.reduceat(statements["flags"] & ASKS > 0, firsts),
        "standing": np.maximum.reduceat(kinds[:, : Kind.TEMPORARY].sum(axis=1), firsts),
        "copy_key": np.add.reduceat(copy_keys * order, firsts),
        **{name: statements[name][dated] for name in _DATE_COLUMNS},
    }
