"""What the engine's methods return. The briefing keeps `session_start`'s camelCase names."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, Field, computed_field

from .notebook import Drawable
from .vocabulary import (
    DocumentName,
    MemoryType,
    Outcome,
    Pathway,
    Role,
    SourceKind,
    TagName,
    TaskStatus,
    VerificationStatus,
)


class Provenance(BaseModel):
    source_kind: SourceKind
    integration: str | None = None
    integration_version: str | None = None
    origin_scope: str | None = None
    """Set when the memory comes from a shared scope."""


class Remembered(BaseModel):
    memory_id: str
    disposition: Literal["created", "matched"]


class Correction(BaseModel):
    """Words of a message that no longer hold."""

    withdrawn: str
    replacement: str | None = None
    """What holds in their place, if anything does."""
    replacement_id: str | None = None


class MemoryView(BaseModel):
    """The fields that every listing of a memory has."""

    memory_id: str
    content: str
    type: MemoryType
    occurred_at: datetime
    """The event's time where one was given, else when it was stored."""
    provenance: Provenance
    role: Role | None = None
    speaker: str | None = None
    metadata: dict[str, Any] | None = None
    in_answer_to: str | None = None
    """The assistant's question, where the content is a short answer."""
    after: str | None = None
    """What the user had said before, where the content leans on it or is part of a role-play."""
    corrections: list[Correction] | None = None


class RecalledMemory(MemoryView):
    pathway: Pathway
    score: float
    is_excerpt: bool | None = None
    """True if there is more of it. `recall` with its id as the query gives the whole."""
    statement: str | None = None
    """Of a message with several sentences, the one that fits best."""
    statement_id: str | None = None
    """Names that sentence alone, for `get`, `replaces` and `forget`."""


class RecalledProcedure(BaseModel):
    procedure_id: str
    goal: str
    summary: str
    context: str | None = None
    steps: list[str]
    outcome: Outcome
    outcome_summary: str
    caveats: list[str]
    helped: int
    harmed: int
    tasks: int | None = None
    """For a workaround that was learned from tool calls, how many tasks bear it out."""
    origin_scope: str | None = None


class ScopeWarning(BaseModel):
    code: Literal["scope_fragmentation"]
    message: str
    scope: str
    """The other scope, which the message names."""


class WorkingSet(Drawable):
    retrieval_id: str
    memories: list[RecalledMemory]
    procedures: list[RecalledProcedure]
    more_available: bool


class Activation(WorkingSet):
    session_id: str
    memory_state: Literal["cold_start", "available"]
    warnings: list[ScopeWarning]
    continuity_id: str
    continuity_state: Literal["started", "continued"]
    constraints: list[MemoryView] = Field(default_factory=list)
    """Every current constraint and instruction that `memories` lacks, whole."""


class BriefedMemory(MemoryView):
    message_id: str | None = None
    """Set where `memory_id` names one sentence of this message."""
    importance: int
    agent: str | None = None
    outcome: Outcome | None = None
    goal: str | None = None
    verification_status: VerificationStatus | None = None
    status: TaskStatus | None = None
    priority: int | None = None
    assigned_to: str | None = None
    done_when: str | None = None


class SessionContext(BaseModel):
    recentSessions: list[BriefedMemory] = []
    importantFacts: list[BriefedMemory] = []
    activeTasks: list[BriefedMemory] = []
    constraints: list[BriefedMemory] = []
    omitted: dict[str, int] = {}


class Vault(BaseModel):
    vaultId: str
    scope: str
    memoryCount: int


class RecentAgent(BaseModel):
    agent: str
    lastActiveAt: datetime
    lastSummary: str | None = None


class Briefing(Drawable):
    sessionContext: SessionContext
    vaults: list[Vault]
    recentAgents: list[RecentAgent]
    documents: dict[DocumentName, str] = Field(default_factory=dict)
    queryResults: list[RecalledMemory] | None = None


class Line(BriefedMemory):
    """Something that the block may show."""

    is_relevant: bool
    """Whether it fits the request, and is not only offered as a standing statement."""
    is_askers: bool = False
    """Whether the one who is asking said it, where people speak under their names."""
    written_at: datetime
    text: str = Field(exclude=True, repr=False)
    """The whole memory, of which `spans` are shown."""
    spans: list[tuple[int, int]]


class Turn(BaseModel):
    """All that `begin_turn` recalled. Each list of lines has the most valuable first."""

    activation: Activation | None
    """None if there was no task."""
    briefing: Briefing
    now: datetime
    prompt: str
    """The whole block."""
    rules_omitted: int
    ledger: Any = Field(exclude=True, repr=False)
    """Knows what the thread's earlier turns sent."""
    list_lines: Callable[[bool], list[Line]] = Field(exclude=True, repr=False)
    """Few callers read the rules or the lines, so they are made when asked for."""

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def rules(self) -> list[Line]:
        """The block's constraints and instructions."""
        return self.list_lines(True)

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def lines(self) -> list[Line]:
        """Its claims, statements, replies and sessions."""
        return self.list_lines(False)


class HistoryEvent(BaseModel):
    at: datetime
    event: Literal["created", "revised", "retired", "used", "irrelevant", "stale"]
    detail: str | None = None
    memory_id: str | None = None
    """The replacement, on a `retired` event."""


class Link(BaseModel):
    kind: Literal["previous", "next", "explicit", "replaces", "replaced_by", "drew_on"]
    memory_id: str


class StoredMemory(BriefedMemory):
    """A memory in full."""

    state: Literal["current", "retired", "expired"]
    created_at: datetime
    expires_at: datetime | None = None
    key: str | None = None
    summary: str | None = None
    session_id: str | None = None
    thread_id: str | None = None
    verification_summary: str | None = None
    tag: TagName | None = None
    """The reader's guess at a claim or a sentence, from `get` and among standing statements."""


class MemoryPage(list[StoredMemory]):
    """A list that also knows how many memories there are on all of its pages."""

    total: int = 0


class TaggedStatement(BaseModel):
    memory_id: str
    content: str
    tag: TagName | None


class MemoryDetail(StoredMemory):
    statements: list[TaggedStatement] = []
    """Of a message: the user's sentences, or what a reply says came of something."""
    history: list[HistoryEvent]
    links: list[Link]


class Rejection(BaseModel):
    id: str
    reason: str


class FeedbackReceipt(BaseModel):
    retrieval_id: str
    accepted: list[str]
    rejected: list[Rejection]


class CommitReceipt(BaseModel):
    session_id: str
    disposition: Literal["created", "matched", "updated"]
    outcome: Outcome
    memory_id: str
    """The session's summary."""
    procedure_id: str | None = None
    missing_feedback: list[str]


class Document(BaseModel):
    name: DocumentName
    content: str
    updated_at: datetime
    origin_scope: str | None = None


class Forgetting(BaseModel):
    """What happens to one stored text."""

    id: str
    type: str
    """A memory's type, or `procedure`, `feedback` or `history`."""
    role: Role | None = None
    before: str
    after: str | None = None
    """None if it is erased whole."""


class Forgotten(BaseModel):
    erased: list[str]
    """The memories that were named, then those that went with them."""
    edited: list[str]
    """What lost some of its words and kept the rest."""
    changes: list[Forgetting]
    """The text of each of those. It is not stored anywhere."""
    dry_run: bool = False


class ImportReport(BaseModel):
    added: int
    skipped: int
    """Lines that the store already held."""
    scopes: list[str]
    conflicts: list[str]
    """Skipped lines that differ from what the store holds, or that it has forgotten."""


class BackfillReport(BaseModel):
    threads: int
    added: int
    """Messages that were not recorded before."""
    skipped: dict[str, str]
    """By thread id, why some or all of a thread was left out."""


class HealthReport(BaseModel):
    scopes: int
    memories: int
    problems: list[str]
    """What is still wrong."""
    repaired: list[str]


Progress = Callable[[str, int, int], None]
"""Called with a scope, how much of the work on it is done, and how much there is."""
