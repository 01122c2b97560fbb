"""What a scope's log holds. A scope's state is these entries, applied in order.

An entry whose id is already in the log supersedes the earlier one.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from .vocabulary import (
    DocumentName,
    MemoryType,
    MemoryVerdict,
    Outcome,
    ProcedureEffect,
    ProcedureUse,
    Role,
    SourceKind,
    TaskStatus,
    VerificationStatus,
)


@dataclass(slots=True, kw_only=True)
class BaseEntry:
    id: str
    created_at: datetime
    content: str = ""
    trace: bytes = b""
    """What the encoder and the word rules made of `content`; opaque outside `activation`."""


@dataclass(slots=True, kw_only=True)
class Memory(BaseEntry):
    """A claim, a recorded message or a session's summary."""

    kind: Literal["memory"] = "memory"
    type: MemoryType = "fact"
    occurred_at: datetime | None = None
    expires_at: datetime | None = None
    importance: int = 3
    summary: str | None = None
    metadata: dict[str, Any] | None = None

    source_kind: SourceKind = "application"
    integration: str | None = None
    integration_version: str | None = None
    agent: str | None = None
    session_id: str | None = None
    continuity_id: str | None = None

    previous: str | None = None
    """The previous message of the thread, or the previous claim of the session."""
    links: tuple[str, ...] = ()
    replaces: str | None = None

    thread_id: str | None = None
    message_key: str | None = None
    role: Role | None = None
    speaker: str | None = None
    echo_of: str | None = None
    """The memory that this message only repeats or asks for, and which stands in for it."""

    status: TaskStatus | None = None
    priority: int | None = None
    assigned_to: str | None = None
    done_when: str | None = None

    outcome: Outcome | None = None
    goal: str | None = None
    verification_status: VerificationStatus | None = None
    verification_summary: str | None = None

    retired: Annotated[bool, Field(exclude=True)] = False
    """Set by a later `Retirement`; never stored on the memory itself."""

    @property
    def when(self) -> datetime:
        return self.occurred_at or self.created_at

    @property
    def is_claim(self) -> bool:
        return self.type not in ("message", "episode")

    @property
    def is_thread_summary(self) -> bool:
        """Its text is never stored: it is drawn from the thread's current messages."""
        return self.type == "episode" and self.thread_id is not None

    @property
    def retrievable(self) -> bool:
        """Whether activation may return it, expiry aside."""
        return not self.retired and self.echo_of is None and self.status != "done"

    def expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now


@dataclass(slots=True, kw_only=True)
class Procedure(BaseEntry):
    """A method that a session committed. `content` is the text that it is found by."""

    kind: Literal["procedure"] = "procedure"
    session_id: str
    goal: str
    summary: str
    context: str | None = None
    steps: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    outcome: Outcome
    outcome_summary: str


@dataclass(slots=True, kw_only=True)
class Revision(BaseEntry):
    """New values for some of a memory's fields. None leaves a field as it is."""

    kind: Literal["revision"] = "revision"
    target: str
    importance: int | None = None
    summary: str | None = None
    expires_at: datetime | None = None
    metadata: dict[str, Any] | None = None
    links: tuple[str, ...] | None = None
    source_kind: SourceKind | None = None
    status: TaskStatus | None = None
    priority: int | None = None
    assigned_to: str | None = None
    """Empty to unassign."""
    done_when: str | None = None
    outcome: Outcome | None = None
    agent: str | None = None
    revived: bool = False
    session_id: str | None = None
    """The session that stated the claim again, if any. It is not copied to the memory."""
    continuity_id: str | None = None


@dataclass(slots=True, kw_only=True)
class Retirement(BaseEntry):
    """Takes a memory out of retrieval and keeps it as history."""

    kind: Literal["retirement"] = "retirement"
    target: str
    replacement: str | None = None
    copies: tuple[str, ...] = ()
    """Recorded messages that go with it: the turn it was learned in, and its repeats."""


@dataclass(slots=True, kw_only=True)
class Assessment(BaseEntry):
    """Feedback on a memory or procedure. `content` is the reason, `trace` the cue's signature."""

    kind: Literal["assessment"] = "assessment"
    target: str
    retrieval_id: str
    continuity_id: str | None = None
    verdict: Literal[MemoryVerdict, ProcedureUse]
    effect: ProcedureEffect | None = None
    shared: bool = False
    """The target lives in a shared scope, which is never written."""


@dataclass(slots=True, kw_only=True)
class VaultDocument(BaseEntry):
    kind: Literal["document"] = "document"
    name: DocumentName


@dataclass(slots=True, kw_only=True)
class Erasure(BaseEntry):
    """Tells every worker to drop entries whose stored records are being blanked."""

    kind: Literal["erasure"] = "erasure"
    targets: tuple[str, ...] = ()
    message_keys: tuple[str, ...] = ()
    """Keeps forgotten messages from coming back when their thread is recorded again."""


@dataclass(slots=True, kw_only=True)
class Seal(BaseEntry):
    """Ends a log whose entries were re-embedded into another collection."""

    kind: Literal["seal"] = "seal"


Entry = Memory | Procedure | Revision | Retirement | Assessment | VaultDocument | Erasure | Seal
TaggedEntry = Annotated[Entry, Field(discriminator="kind")]
