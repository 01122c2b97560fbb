"""The weights of ranking. A good match on a memory's own words scores about 1."""

import math
from dataclasses import dataclass, fields

from .errors import InvalidInputError


@dataclass(frozen=True, kw_only=True)
class Weights:
    """Ranking weights. One set of defaults serves all data, and 0 turns a term off."""

    meaning: float = 0.3
    """The pooled vector's share of the match; the cue's words have the rest."""
    meaning_without_tokens: float = 0.55
    """The same share with an `Embeddings`, whose words can only be matched exactly."""

    sequence: float = 0.2
    """What the neighbours in a thread or session add."""
    sequence_of_subject: float = 0.56
    """Added to `sequence` where the cue names the memory's subject."""
    reply: float = 0.38
    """What a question adds to the message after it."""
    group: float = 0.2
    """What the best match of the same thread or session adds."""
    mention: float = 0.38
    """What a good match adds to a memory whose subject it mentions."""
    shared_name: float = 0.68
    """What a good match adds to a memory with which it shares rare names or words."""
    chain: float = 0.56
    """Added to those two where each end covers a part of the cue that the other lacks."""
    explicit: float = 0.75
    """What a good match adds over `links=` and `replaces=`."""
    later: float = 0.4
    """What a good match adds to a later statement on the same matter."""
    decay: float = 0.8
    """What is left of a sequence or explicit link at its second hop."""

    subject: float = 0.51
    """Raises the match by this share where the cue names the memory's subject."""
    date: float = 0.46
    """The cue names the memory's date."""
    novelty: float = 0.4
    """The memory covers a part of the cue that the best match does not."""
    opening: float = 0.3
    """The message opens its thread, where people say what it is about."""
    speaker: float = 0.5
    """Raises the match by this share for what the asker said, where several people speak."""
    importance: float = 0.03
    """For each step of importance above or below 3."""
    replies: float = 0.5
    """What the assistant's words count for, unless the cue asks about them."""
    need: float = 1.1
    """In the block, what a statement gains by being what such a request tends to need."""

    used: float = 0.15
    """The most that `used` feedback raises a score, as a share of it."""
    irrelevant: float = 0.6
    """The most that `irrelevant` feedback lowers a score, as a share of it."""
    recency: float = 0.25
    """The newer of two rival claims goes first if it trails by no more than this share."""

    floor: float = 0.28
    """The evidence, roughly a cosine, below which nothing is relevant."""
    cutoff: float = 0.25
    """Memories that score under this share of the best one are left out."""

    private_bar: float = 0.36
    """The match that a private statement needs in order to be in the block."""
    passing_bar: float = 0.5
    """The same for a passing state that has lapsed."""
    aside_bar: float = 0.8
    """The same for an order for one task, and for someone else's words."""
    outcome_bar: float = 0.2
    """The same for what came of something."""
    reply_bar: float = 1.0
    """The same for the rest of a reply, unless the request asks for one."""

    def __post_init__(self) -> None:
        for weight in fields(self):
            value = getattr(self, weight.name)
            most = 1 if weight.name.startswith("meaning") else math.inf
            if not (isinstance(value, int | float) and math.isfinite(value) and 0 <= value <= most):
                raise InvalidInputError(f"weight {weight.name} must be a number from 0 to {most}")
