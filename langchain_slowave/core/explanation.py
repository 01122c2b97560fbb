"""What `explain` returns: the numbers behind one activation."""

from typing import Literal

from pydantic import BaseModel, Field

from .notebook import Drawable
from .results import RecalledMemory, RecalledProcedure
from .vocabulary import TagName

LeftOut = Literal["limit", "budget", "floor"]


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
    left_out: LeftOut | None = None


class ExplainedStatement(BaseModel):
    """A claim, or a sentence of the user's, as the block would value it."""

    memory_id: str
    content: str
    tag: TagName | None = None
    value: float
    terms: dict[str, float]
    """The named parts of the value; they sum to it."""


class Explanation(Drawable):
    task: str
    scope: str
    cue: list[CueWord]
    memories: list[ExplainedMemory]
    near_misses: list[ExplainedMemory]
    profile: list[ExplainedStatement] = Field(default_factory=list)
    """What is offered to the block, in the order in which it is filled."""
    tasks: list[ExplainedStatement] = Field(default_factory=list)
    """The similar earlier tasks. Their terms are the words that they share with the task."""
    procedures: list[RecalledProcedure] = Field(default_factory=list)
