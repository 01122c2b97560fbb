"""What the reader says of a sentence. It gives each tag a chance, and they sum to 1."""

from enum import IntEnum


class Tag(IntEnum):
    LASTING = 0
    """A fact, preference, rule, notable event or distant plan."""
    CHANGED = 1
    """Lasting, and announces a change."""
    PRIVATE = 2
    TEMPORARY = 3
    """True for hours or weeks."""
    ONE_OFF = 4
    """A request, an order for one task, or talk about the task at hand."""
    NOT_THEIRS = 5
    """Pasted, quoted, joked or supposed."""
    SOCIAL = 6
    RECALLS = 7
    """Asks for something that the assistant said or did."""
    RESUMES = 8
    """Asks to carry on, or for a recap."""
    PRETENDS = 9
    """Begins a role-play, which later messages may be part of."""
    STOPS_PRETENDING = 10
    INTRODUCES = 11
    """Names whom the next message is about."""
    OUTCOME = 12
    """In a reply: what was done, failed or was settled on."""
    ADVICE = 13
    """The rest of a reply."""


LASTS = slice(Tag.LASTING, Tag.PRIVATE)
OF_REPLIES = slice(Tag.OUTCOME, len(Tag))
OF_OTHERS = slice(0, Tag.OUTCOME)

# The reader's two further outputs for each token.
STARTS_SENTENCE, IS_FOREIGN = len(Tag), len(Tag) + 1
OUTPUTS = len(Tag) + 2
