"""One item of bookkeeping, such as a retrieval. It is not memory, and it expires."""

from typing import NamedTuple

MOST_NOTE_TEXT_BYTES = 100_000


class Note(NamedTuple):
    id: str
    scope: str
    """The scope's key."""
    topic: str
    """Notes are looked up by topic, such as a session's id."""
    at: float
    body: str
    text: str = ""
    """Whatever holds a user's words, apart so that it can be erased alone."""


class Wipes(NamedTuple):
    """Tokens for a scope's latest purge and its latest `forget`; 0 where there has been none.

    They are only ever compared for equality, so that no clock decides what came first.
    """

    purge: float = 0
    forget: float = 0
