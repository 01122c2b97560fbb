"""The structured arguments of the engine's methods. Plain dicts are accepted for each."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .limits import MAX_LINKS
from .validation import (
    AnyCase,
    Label,
    Limit,
    Moment,
    OneToFive,
    OptionalZone,
    SmallJson,
    Text,
    is_blank,
)
from .vocabulary import (
    ClaimType,
    MemoryVerdict,
    ProcedureEffect,
    ProcedureUse,
    SourceKind,
    VerificationStatus,
)


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _leave_out_blanks(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        known = cls.__pydantic_fields__
        return {
            name: value
            for name, value in fields.items()
            if not is_blank(value) or name not in known or known[name].is_required()
        }


class Source(Request):
    """Who is writing. It becomes the memory's provenance."""

    source_kind: SourceKind = "application"
    integration: Label | None = None
    integration_version: Label | None = None
    agent: Label | None = None
    speaker: Label | None = None
    """In whose turn a claim was learned. A session knows this, and `continuity_id`, itself."""
    continuity_id: Label | None = None


class Claim(Request):
    content: Text
    type: Annotated[ClaimType | None, AnyCase] = None
    occurred_at: Moment | None = None
    importance: OneToFive | None = None
    summary: Text | None = None
    links: Annotated[tuple[Label, ...], Field(max_length=MAX_LINKS)] = ()
    replaces: Label | None = None
    expires_at: Moment | None = None
    metadata: SmallJson | None = None
    key: Label | None = None


class MemoryFeedback(Request):
    memory_id: Label
    assessment: Annotated[MemoryVerdict, AnyCase]
    reason: Text | None = None
    replacement_memory_id: Label | None = None

    @model_validator(mode="after")
    def _stale_needs_a_reason(self) -> Self:
        if self.assessment == "stale" and self.reason is None:
            raise ValueError("a stale assessment needs a reason")
        return self


class ProcedureFeedback(Request):
    procedure_id: Label
    use: Annotated[ProcedureUse, AnyCase]
    effect: Annotated[ProcedureEffect, AnyCase] = "unknown"


class Verification(Request):
    status: Annotated[VerificationStatus, AnyCase]
    summary: Text | None = None


class ProcedureDraft(Request):
    goal: Text | None = None
    """Defaults to the session's goal."""
    summary: Text
    context: Text | None = None
    steps: tuple[Text, ...] = ()
    caveats: tuple[Text, ...] = ()
    replaces: Label | None = None
    """The id of a procedure to retire."""


class TurnCue(Request):
    """The arguments of `activate` that `begin_turn` passes on."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    initial_goal: Text | None = None
    continuity_id: Label | None = None
    task_context: SmallJson | None = None
    limit: Limit | None = None
    previous_turn: Text | None = None
    speaker: Label | None = None
    timezone: OptionalZone = None
