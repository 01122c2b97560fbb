"""What a scope's log holds. A scope's state is these entries, applied in order.

Entries never change. One whose id is already in the log supersedes the earlier one.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from .errors import InvalidInputError
from .fields import fields_where, ruled, rules_of
from .limits import MAX_ITEM_NAME_CHARS, MAX_LINKS, MAX_TEXT_CHARS, MAX_VALUE_BYTES
from .validation import Label, Moment, OneToFive, SmallJson, Text, clean_text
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

USUAL_IMPORTANCE = 3
TICK = timedelta(microseconds=1)
"""Entries of one write are this far apart, which keeps their order."""

# These bounds keep any one imported entry within a single transaction.
_Ids = Annotated[tuple[Annotated[Label, Field(max_length=64)], ...], Field(max_length=100_000)]
_Links = Annotated[tuple[Label, ...], Field(max_length=MAX_LINKS * MAX_LINKS)]
_Notes = Annotated[tuple[Annotated[str, Field(max_length=1000)], ...], Field(max_length=100)]
# It joins a procedure's other fields, so it may be somewhat longer than they are allowed to be.
_ProcedureText = Annotated[
    str,
    Field(max_length=3 * MAX_TEXT_CHARS),
    BeforeValidator(lambda text: clean_text(text) if isinstance(text, str) else text),
]


def _revising(name: str) -> Any:
    """A revision's field, which follows the rules of the memory's."""
    return ruled(None, **vars(rules_of(Memory)[name]) | {"revises": True})


@dataclass(frozen=True, slots=True, kw_only=True)
class BaseEntry:
    id: str = ruled(refers=True)
    created_at: datetime = ruled(check=Moment)
    content: str = ruled("", check=Text, quotes=True)
    trace: bytes = ruled(b"", internal=True)
    """What the encoder and the word rules made of `content`; opaque outside `activation`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StoreItem:
    """What a LangGraph store keeps. The memory's `content` is the value as readable text."""

    namespace: tuple[str, ...]
    value: str
    """As JSON."""
    first_put_at: datetime
    ttl_minutes: float | None = None


def check_value_size(value: str) -> None:
    """It is stored as a string within JSON, so quotes and backslashes count twice."""
    if len(value.encode()) + value.count('"') + value.count("\\") > MAX_VALUE_BYTES:
        raise InvalidInputError(f"value is past the limit of {MAX_VALUE_BYTES:,} bytes as JSON")


def _check_item(item: StoreItem) -> StoreItem:
    check_value_size(item.value)
    if not (isinstance(json.loads(item.value), dict) and item.first_put_at.tzinfo):
        raise ValueError("needs the JSON text of an object as value, and a zone in first_put_at")
    return item


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory(BaseEntry):
    """A claim, a recorded message or a session's summary."""

    kind: Literal["memory"] = "memory"
    type: MemoryType = "fact"
    occurred_at: datetime | None = ruled(None, check=Moment)
    restated_at: datetime | None = ruled(None, check=Moment)
    """When a claim with no date of its own was last stated again, after something else."""
    expires_at: datetime | None = ruled(None, check=Moment)
    importance: int = ruled(USUAL_IMPORTANCE, check=OneToFive)
    summary: str | None = ruled(None, check=Text, quotes=True)
    metadata: dict[str, Any] | None = ruled(None, check=SmallJson)
    key: str | None = ruled(None, check=Annotated[str, Field(max_length=MAX_ITEM_NAME_CHARS)])
    """The caller's name for a claim, or for a store item within its namespace."""
    item: StoreItem | None = ruled(None, check=Annotated[StoreItem, AfterValidator(_check_item)])

    source_kind: SourceKind = "application"
    integration: str | None = None
    integration_version: str | None = None
    agent: str | None = None
    session_id: str | None = None
    continuity_id: str | None = None

    previous: str | None = ruled(None, refers=True)
    """The previous message of the thread, or the previous claim of the session."""
    links: tuple[str, ...] = ruled((), check=_Links, refers=True)
    replaces: str | None = ruled(None, refers=True)

    thread_id: str | None = None
    message_key: str | None = None
    role: Role | None = None
    speaker: str | None = None
    """Who said a message, or in whose turn a claim was learned."""
    follows: str | None = None
    """The session of the turn before this one, on the same branch of the thread."""
    drew_on: tuple[str, ...] = ruled((), check=_Links, refers=True)
    """For a reply or a session's summary, the memories that were recalled for its task."""

    status: TaskStatus | None = None
    priority: int | None = ruled(None, check=OneToFive)
    assigned_to: str | None = None
    done_when: str | None = ruled(None, check=Text, quotes=True)

    outcome: Outcome | None = None
    goal: str | None = ruled(None, check=Text, quotes=True)
    verification_status: VerificationStatus | None = None
    verification_summary: str | None = ruled(None, check=Text, quotes=True)

    retired: Annotated[bool, Field(exclude=True)] = ruled(False, internal=True)
    """True only on a scope's current copy of a memory, after a `Retirement`. It is never stored."""

    @property
    def when(self) -> datetime:
        return self.occurred_at or self.restated_at or self.created_at

    @property
    def namespace(self) -> tuple[str, ...]:
        return self.item.namespace if self.item else ()

    @property
    def is_claim(self) -> bool:
        return self.type not in ("message", "episode")

    @property
    def is_said(self) -> bool:
        """Whether it is the user's message, or may be."""
        return self.type == "message" and self.role != "ai"

    @property
    def is_unsure(self) -> bool:
        """Whether it is a message that the user or an agent may have written."""
        return self.type == "message" and self.role is None

    @property
    def is_rule(self) -> bool:
        return self.type in ("constraint", "instruction")

    @property
    def is_thread_summary(self) -> bool:
        """Its text is never stored: it is drawn from the thread's current messages."""
        return self.type == "episode" and self.thread_id is not None

    @property
    def retrievable(self) -> bool:
        """Whether activation may return it, expiry aside."""
        return not self.retired and self.status != "done"

    def expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now


@dataclass(frozen=True, slots=True, kw_only=True)
class Work(Memory):
    """What one turn did with its tools. It is an episode, whose `content` says how far it got."""

    kind: Literal["work"] = "work"  # type: ignore[assignment]
    is_unfinished: bool = False
    targets: tuple[str, ...] = ruled((), check=_Notes, quotes=True)
    """What it acted on, the most often first."""
    worked: tuple[str, ...] = ruled((), check=_Notes, quotes=True)
    """The forms of the calls that succeeded."""
    failed: tuple[str, ...] = ruled((), check=_Notes, quotes=True)
    """The forms of those that failed. The next fields have an item for each, perhaps blank."""
    errors: tuple[str, ...] = ruled((), check=_Notes, quotes=True)
    fixes: tuple[str, ...] = ruled((), check=_Notes, quotes=True)
    examples: tuple[str, ...] = ruled((), check=_Notes, quotes=True)

    @property
    def is_thread_summary(self) -> bool:
        return False


@dataclass(frozen=True, slots=True, kw_only=True)
class Procedure(BaseEntry):
    """A method that a session committed. `content` is the text that it is found by."""

    kind: Literal["procedure"] = "procedure"
    content: str = ruled("", check=_ProcedureText, quotes=True)
    session_id: str
    goal: str = ruled(check=Text, quotes=True)
    summary: str = ruled(check=Text, quotes=True)
    context: str | None = ruled(None, check=Text, quotes=True)
    steps: tuple[str, ...] = ruled((), check=tuple[Text, ...], quotes=True)
    caveats: tuple[str, ...] = ruled((), check=tuple[Text, ...], quotes=True)
    outcome: Outcome
    outcome_summary: str = ruled(check=Text, quotes=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class Revision(BaseEntry):
    """New values for some of a memory's fields. None leaves a field as it is."""

    kind: Literal["revision"] = "revision"
    target: str = ruled(refers=True)
    importance: int | None = _revising("importance")
    summary: str | None = _revising("summary")
    restated_at: datetime | None = _revising("restated_at")
    expires_at: datetime | None = _revising("expires_at")
    metadata: dict[str, Any] | None = _revising("metadata")
    links: tuple[str, ...] | None = _revising("links")
    source_kind: SourceKind | None = _revising("source_kind")
    status: TaskStatus | None = _revising("status")
    priority: int | None = _revising("priority")
    assigned_to: str | None = _revising("assigned_to")
    """Empty to unassign."""
    done_when: str | None = _revising("done_when")
    outcome: Outcome | None = _revising("outcome")
    agent: str | None = _revising("agent")
    revived: bool = False
    session_id: str | None = None
    """The session in which it was said again, if any. It is not copied to the memory."""
    continuity_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Retirement(BaseEntry):
    """Takes a memory out of retrieval and keeps it as history.

    With a `content`, it takes only that sentence of a message.
    """

    kind: Literal["retirement"] = "retirement"
    target: str = ruled(refers=True)
    replacement: str | None = ruled(None, refers=True)
    cause: Literal["correction", "fork"] | None = None
    """None in format 1."""
    copies: tuple[str, ...] = ruled((), check=_Ids, refers=True)
    """From format 1: the messages that carried the target. They are shown with its correction."""

    @property
    def is_edit(self) -> bool:
        """The target was changed in place, and `content` is what it said before."""
        return self.replacement == self.target


@dataclass(frozen=True, slots=True, kw_only=True)
class Assessment(BaseEntry):
    """Feedback on a memory or procedure. `content` is the reason, `trace` the cue's signature."""

    kind: Literal["assessment"] = "assessment"
    target: str = ruled(refers=True)
    retrieval_id: str
    continuity_id: str | None = None
    verdict: Literal[MemoryVerdict, ProcedureUse]
    effect: ProcedureEffect | None = None
    shared: bool = False
    """The target lives in a shared scope, which is never written."""


@dataclass(frozen=True, slots=True, kw_only=True)
class VaultDocument(BaseEntry):
    kind: Literal["document"] = "document"
    content: str = ruled("", check=Text)
    name: DocumentName


@dataclass(frozen=True, slots=True, kw_only=True)
class Erasure(BaseEntry):
    """Tells every worker to drop entries whose stored records are being blanked."""

    kind: Literal["erasure"] = "erasure"
    targets: tuple[str, ...] = ruled((), internal=True)
    message_keys: tuple[str, ...] = ruled((), check=_Ids)
    """Keeps forgotten messages from coming back when their thread is recorded again."""
    session_id: str | None = ruled(None, internal=True)
    """The session whose tool call ordered it."""
    named: int = ruled(0, internal=True)
    """How many memories that call named."""
    shadow: str | None = ruled(None, internal=True)
    """The first erasure of the same call, under whose id the bookkeeping keeps what it took."""
    touched: tuple[str, ...] = ruled((), internal=True)
    """On that first one: the entries that the call changed, and their conversations."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Seal(BaseEntry):
    """Stops a worker that reads up to it, and sends that worker back to the store's header."""

    kind: Literal["seal"] = "seal"
    goes_on_in: int | None = None
    """The format of the rest of the log. None where the log moved to another collection."""


Entry = (
    Memory | Work | Procedure | Revision | Retirement | Assessment | VaultDocument | Erasure | Seal
)
TaggedEntry = Annotated[Entry, Field(discriminator="kind")]


def has_moved(entry: Entry | None) -> bool:
    return isinstance(entry, Seal) and entry.goes_on_in is None


E = TypeVar("E", bound=BaseEntry)


def with_quotes_changed(entry: E, change: Callable[[str], str]) -> E:
    """The entry with `change` applied to every text that may quote a memory."""
    changed: dict[str, Any] = {}
    for name in fields_where(type(entry), "quotes"):
        if value := getattr(entry, name):
            changed[name] = change(value) if isinstance(value, str) else tuple(map(change, value))
    return replace(entry, **changed)


def quotes_of(entry: BaseEntry) -> list[str]:
    """Its texts that may quote a memory."""
    values = filter(None, (getattr(entry, name) for name in fields_where(type(entry), "quotes")))
    return [text for value in values for text in ([value] if isinstance(value, str) else value)]
