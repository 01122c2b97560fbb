"""What `explain` returns: the numbers behind one activation."""

from typing import Literal

from pydantic import BaseModel

from .notebook import Drawable
from .results import RecalledMemory


class CueWord(BaseModel):
    word: str
    weight: float
    """Its share of the cue; the weights sum to at most 1."""


class WordMatch(BaseModel):
    cue_word: str
    memory_word: str | None
    """None where the memory matched in meaning only."""
    strength: float


class LinkGain(BaseModel):
    source_id: str
    source_content: str
    kind: str
    hop: int
    cue_words: list[str]
    """The parts of the cue that arrived over this link."""
    gain: float


class ExplainedMemory(RecalledMemory):
    matches: list[WordMatch]
    links: list[LinkGain]
    terms: dict[str, float]
    """The named parts of the score; they sum to it."""
    left_out: Literal["limit", "budget", "floor", "repeat"] | None = None


class Explanation(Drawable):
    task: str
    scope: str
    cue: list[CueWord]
    memories: list[ExplainedMemory]
    near_misses: list[ExplainedMemory]
