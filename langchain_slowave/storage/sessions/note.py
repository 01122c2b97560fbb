"""One item of bookkeeping, such as a retrieval. It is not memory, and it expires."""

from typing import Final, NamedTuple

MOST_NOTE_TEXT_BYTES = 100_000
WIPE: Final = "all"
"""The body of the note that says when a scope was purged."""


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
