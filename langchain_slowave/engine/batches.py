"""Splits a long write into transactions that each fit one Chroma request."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from ..core.errors import UnavailableError
from ..core.records import Entry

Item = TypeVar("Item")
Result = TypeVar("Result")

# An item makes at most two entries, and an entry one more record per thousand characters.
# A request may hold 300, but an embedded Chroma keeps Python's other threads waiting as it writes.
_RECORDS_PER_BATCH = 120
_CHARS_PER_RECORD = 1000


def batches(items: Iterable[Item], chars: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    records = 0
    for item in items:
        needed = 2 + chars(item) // _CHARS_PER_RECORD
        if batch and records + needed > _RECORDS_PER_BATCH:
            yield batch
            batch, records = [], 0
        batch.append(item)
        records += needed
    if batch:
        yield batch


def write_in_batches(
    items: Sequence[Item], chars: Callable[[Item], int], write: Callable[[list[Item]], list[Result]]
) -> list[Result]:
    results: list[Result] = []
    done = 0
    for batch in batches(items, chars):
        try:
            results += write(batch)
        except UnavailableError as error:
            raise UnavailableError(
                f"{str(error).rstrip('.')}. Stored: the first {done} of {len(items)} items. Treat "
                f"items {done + 1} to {len(items)} as not stored; a retry adds no duplicates."
            ) from error
        done += len(batch)
    return results


def entry_chars(entry: Entry) -> int:
    return len(repr(replace(entry, trace=b"")))
