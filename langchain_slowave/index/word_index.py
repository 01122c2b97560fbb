"""The passages that are found by their words alone: replies, and the middle of a long paste."""

from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from ..core.records import Memory, Procedure
from ..reading.traces import Unpacked
from .entry_rows import EntryRows
from .tables import Postings


class WordIndex(EntryRows):
    def __init__(self) -> None:
        super().__init__()
        self.holders = Postings()

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.holders.nbytes

    def extend(self, entries: Sequence[Memory | Procedure], traces: Unpacked) -> None:
        (holding,) = traces.counts[:, 2].nonzero()
        if not len(holding):
            return
        passages, kept = traces.word_passages, [entries[at] for at in holding.tolist()]
        rows_each = traces.counts[holding, 2]
        self.holders.add(
            traces.words, (len(self.rows) + np.arange(len(passages))).repeat(passages["terms"])
        )
        self._append(
            kept,
            rows_each,
            start=passages["start"],
            end=passages["end"],
            has_words=passages["terms"] > 0,
            is_reply=np.array([is_from_assistant(entry) for entry in kept]).repeat(rows_each),
        )


def is_from_assistant(entry: Memory | Procedure) -> TypeGuard[Memory]:
    return isinstance(entry, Memory) and entry.role == "ai"
