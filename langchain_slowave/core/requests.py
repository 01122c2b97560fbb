"""The structured arguments of the engine's methods. Plain dicts are accepted for each."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from .limits import MAX_LINKS
from .values import (
    AnyCase,
    BlankIsNone,
    Label,
    OneToFive,
    OptionalLabel,
    OptionalMoment,
    OptionalText,
    SmallJson,
    Text,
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


class Source(Request):
    """Who is writing. It becomes the memory's provenance."""

    source_kind: SourceKind = "application"
    integration: OptionalLabel = None
    integration_version: OptionalLabel = None
    agent: OptionalLabel = None


class Claim(Request):
    content: Text
    type: Annotated[ClaimType, AnyCase] = "fact"
    occurred_at: OptionalMoment = None
    importance: Annotated[OneToFive | None, BlankIsNone] = None
    summary: OptionalText = None
    links: Annotated[tuple[Label, ...], Field(max_length=MAX_LINKS)] = ()
    replaces: OptionalLabel = None
    expires_at: OptionalMoment = None
    metadata: SmallJson | None = None


class MemoryFeedback(Request):
    memory_id: Label
    assessment: Annotated[MemoryVerdict, AnyCase]
    reason: OptionalText = None
    replacement_memory_id: OptionalLabel = None


class ProcedureFeedback(Request):
    procedure_id: Label
    use: Annotated[ProcedureUse, AnyCase]
    effect: Annotated[ProcedureEffect, AnyCase] = "unknown"


class Verification(Request):
    status: Annotated[VerificationStatus, AnyCase]
    summary: OptionalText = None


class ProcedureDraft(Request):
    goal: OptionalText = None
    """Defaults to the session's goal."""
    summary: Text
    context: OptionalText = None
    steps: tuple[Text, ...] = ()
    caveats: tuple[Text, ...] = ()
