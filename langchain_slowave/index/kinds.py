"""The reader's tags, summed into the few kinds of statement that ranking tells apart."""

from enum import IntEnum

import numpy as np

from ..core.arrays import Array
from ..reading.tags import LASTS, Tag
from ..reading.traces import ANSWERS, ASKS, FIRST_PERSON, RELATIVE_DATE

_WORD_CHARS = 10


class Kind(IntEnum):
    LASTING = 0
    PRIVATE = 1
    TEMPORARY = 2
    ASIDE = 3
    """An order for one task, talk about one, the answer to one, or someone else's words."""
    OUTCOME = 4


def kinds_of(statements: Array, *, is_claim: Array, is_summary: Array) -> Array:
    """The chance of each kind. What is missing from 1 is the chance that it tells nothing."""
    tags, flags = statements["tags"] / np.float32(255), statements["flags"]
    # An old question answers nothing, unless it let something slip about the one who asked it.
    tells = (flags & ASKS == 0) | (flags & FIRST_PERSON > 0)
    is_answer = tags[:, Tag.ADVICE] >= 0.5
    kinds = np.stack(
        [
            tags[:, LASTS].sum(axis=1),
            # What could not be read may be private too.
            tags[:, Tag.PRIVATE] + ~tags.any(axis=1),
            tags[:, Tag.TEMPORARY],
            tags[:, Tag.NOT_THEIRS]
            + tags[:, Tag.PRETENDS]
            + tags[:, Tag.ONE_OFF] * tells
            + is_answer,
            tags[:, Tag.OUTCOME] > 0.5,
        ],
        axis=1,
        dtype=np.float32,
    )
    # One word alone, like "small.", seldom says of what.
    is_word = (statements["terms"] < 2) & (statements["end"] - statements["start"] <= _WORD_CHARS)
    kinds[is_word & (flags & (FIRST_PERSON | ANSWERS) == 0), Kind.LASTING] /= 2
    # Someone chose to store a claim, so it lasts unless it is private or counts from its day.
    kinds[is_claim, Kind.TEMPORARY] *= flags[is_claim] & RELATIVE_DATE > 0
    kinds[is_claim, Kind.ASIDE] = 0
    kinds[is_claim, Kind.LASTING] = 1 - kinds[is_claim, Kind.PRIVATE :].sum(axis=1)
    kinds[is_summary] = np.eye(len(Kind))[Kind.OUTCOME]
    return kinds
