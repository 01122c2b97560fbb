"""Sessions and retrievals, as notes in the bookkeeping. No task or query text is kept."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta, timezone, tzinfo
from typing import Any

from pybase64 import b64decode, b64encode_as_string

from ..core.errors import NotFoundError
from ..core.ids import (
    digest,
    issued_at,
    new_retrieval_id,
    new_session_id,
    session_of,
    was_issued_before,
)
from ..core.limits import MAX_LINKS
from ..core.requests import Source
from ..core.scopes import scope_key
from ..storage.sessions.note import MOST_NOTE_TEXT_BYTES, Note, Wipes
from ..text.facts import blurred, telling_keys
from ..text.secrets import mask_json
from ..text.shortening import opening_of
from .workspace import Workspace

_GOAL_CHARS = 1000
_HASHED_CHARS = 4000
# An id this young may still be on its way from the worker that issued it.
_YOUNG_SECONDS = 10
_WAIT_SECONDS = 2.0
_POLL_SECONDS = 0.03
_NOTE_STEP_SECONDS = 0.001


@dataclass(frozen=True)
class Retrieval:
    memory_ids: Sequence[str]
    procedure_ids: Sequence[str]
    shared_ids: Sequence[str]
    guarded_ids: Sequence[str]
    """Constraints that a tool may not retire."""
    signature: bytes
    more_available: bool
    matched_ids: Sequence[str] = ()
    """Those that the cue found, as against those that were reinstated."""
    offered_ids: Sequence[str] = ()
    """Shown in the block beside the working set."""

    @property
    def ids(self) -> list[str]:
        return [*self.memory_ids, *self.procedure_ids]


@dataclass(frozen=True)
class Start:
    """How things stood when a session began."""

    utc_offset: int = 0
    last_erasure: str | None = None
    follows: str | None = None
    """The turn before it on its branch of the thread."""
    abandoned: Sequence[str] = ()
    """What belongs to other branches of the thread."""
    revived: Sequence[str] = ()
    """What had been abandoned, and is part of this branch."""
    edited: Sequence[str] = ()
    """Earlier messages whose text has been changed in the history."""
    speaker: str | None = None
    said: Sequence[int] = ()
    """After an erasure: hashes of the request's words, by which a fact may be told again."""


@dataclass
class Session:
    id: str
    scope: str
    wipes: Wipes
    """The scope's, when the session was opened or looked up."""
    continuity_id: str | None = None
    """None for the stand-in that holds a `recall` made outside any session."""
    agent: str | None = None
    goal: str | None = None
    context: dict[str, Any] = field(default_factory=dict)
    retrievals: dict[str, Retrieval] = field(default_factory=dict)
    closed: bool = False
    start: Start = field(default_factory=Start)
    last_note_at: float = 0

    @property
    def was_purged(self) -> bool:
        return was_issued_before(self.id, self.wipes.purge)

    @property
    def zone(self) -> tzinfo:
        """The user's own, so that what is stored keeps their day."""
        return timezone(timedelta(seconds=self.start.utc_offset))

    @property
    def seen_ids(self) -> set[str]:
        offered = (i for found in self.retrievals.values() for i in found.offered_ids)
        return {*self.shown_ids, *offered}

    @property
    def recalled_ids(self) -> tuple[str, ...]:
        """The scope's own memories that matched its cues."""
        found = self.retrievals.values()
        ids = (i for one in found for i in one.matched_ids if i not in one.shared_ids)
        return tuple(dict.fromkeys(ids))[:MAX_LINKS]

    @property
    def shown_ids(self) -> list[str]:
        return list(dict.fromkeys(i for found in self.retrievals.values() for i in found.ids))


def new_session(
    scope: str,
    wipes: Wipes,
    continuity_id: str | None = None,
    agent: str | None = None,
    task: str = "",
    **start: Any,
) -> Session:
    if start.get("last_erasure"):
        start["said"] = blurred(telling_keys(task[:_HASHED_CHARS]))
    return Session(
        new_session_id(wipes.purge), scope, wipes, continuity_id, agent, start=Start(**start)
    )


def provenance_fields(source: Source | None, session: Session | None) -> dict[str, Any]:
    """The fields of a new memory that say who wrote it, and in which session."""
    fields = dict(vars(source or Source()))
    if session is not None:
        fields["agent"] = fields["agent"] or session.agent
        fields["speaker"] = session.start.speaker or fields["speaker"]
        fields["session_id"], fields["continuity_id"] = session.id, session.continuity_id
    return fields


def note_retrieval(
    workspace: Workspace,
    session: Session,
    retrieval: Retrieval,
    goal: str | None,
    context: dict[str, Any] | None,
) -> str:
    retrieval_id = new_retrieval_id(session.id)
    body = {
        "scope": session.scope,
        "continuity_id": session.continuity_id,
        "agent": session.agent,
        "start": vars(session.start),
        "retrieval": {**vars(retrieval), "signature": b64encode_as_string(retrieval.signature)},
    }
    text = ""
    if goal or context:
        words = mask_json({"goal": goal, "context": context})
        words["goal"] = goal and opening_of(words["goal"], _GOAL_CHARS)
        text = note_text(words)
    _note(workspace, session, retrieval_id, body, text)
    if session.continuity_id and (shown := [*retrieval.memory_ids, *retrieval.offered_ids]):
        key, ids = scope_key(session.scope), " ".join(dict.fromkeys(shown))
        note = Note(f"{retrieval_id}:shown", key, session.continuity_id, time.time(), ids)
        workspace.store.bookkeeping.add(note, session.wipes)
    note_agent(workspace, session.scope, session.agent, session.wipes)
    return retrieval_id


def shown_in(workspace: Workspace, continuity_id: str) -> set[str]:
    """The ids that any turn of a conversation was shown."""
    notes, _ = workspace.store.bookkeeping.about(continuity_id)
    return {one for note in notes for one in note.body.split()}


def redact_sessions(workspace: Workspace, scope: str, change: Callable[[str], str]) -> None:
    """Change every text in the goals and contexts of a scope's sessions."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {change(key): changed(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    def redacted(note: str) -> str:
        return note_text({name: changed(value) for name, value in json.loads(note).items()})

    workspace.store.bookkeeping.redact(scope_key(scope), redacted)


def note_text(words: dict[str, Any]) -> str:
    text = json.dumps(words, ensure_ascii=False, separators=(",", ":"))
    # Masks can be longer than what they hide.
    fits = len(text.encode()) <= MOST_NOTE_TEXT_BYTES
    return text if fits else note_text({**words, "context": None})


def note_activity(workspace: Workspace, session: Session, *, closes: bool = False) -> None:
    if closes or not session.closed:
        note_id = f"{session.id}:{'closed' if closes else 'active'}"
        _note(workspace, session, note_id, {"closed": closes})


def note_agent(
    workspace: Workspace, scope: str, agent: str | None, wipes: Wipes | None = None
) -> None:
    if agent is not None:
        key, body = scope_key(scope), json.dumps({"agent": agent}, ensure_ascii=False)
        note = Note(f"agent:{digest(scope, agent)}", key, _agents_topic(scope), time.time(), body)
        workspace.store.bookkeeping.add(note, wipes or wipes_of(workspace, scope))


def wipes_of(workspace: Workspace, scope: str) -> Wipes:
    """Ask before reading the scope, so that a session which saw its old state counts as purged."""
    return workspace.store.bookkeeping.wipes(scope_key(scope))


def agents_seen(workspace: Workspace, scope: str) -> dict[str, float]:
    notes, _ = workspace.store.bookkeeping.about(_agents_topic(scope), scope_key(scope))
    return {json.loads(note.body)["agent"]: note.at for note in notes}


def require_session(workspace: Workspace, scope: str, session_id: str) -> Session:
    if (session := find_session(workspace, scope, session_id)) is None:
        raise unknown_session(session_id)
    return session


def unknown_session(session_id: str) -> NotFoundError:
    return NotFoundError(
        f"This scope has no session {session_id!r}. Send the session_id that "
        "slowave_activate returned, or activate again."
    )


def was_purged(workspace: Workspace, scope: str, session_id: str) -> bool:
    """Whether the scope has been purged since the session was issued."""
    return _load(workspace, scope, session_id).was_purged


def require_retrieval(workspace: Workspace, scope: str, retrieval_id: str) -> Session:
    """The session that holds the retrieval."""
    session_id = session_of(retrieval_id)
    session = session_id and await_session(
        workspace, scope, session_id, retrieval_id, lambda found: retrieval_id in found.retrievals
    )
    if not session:
        raise NotFoundError(
            f"This scope has no retrieval {retrieval_id!r}. Send the retrieval_id that "
            "slowave_activate or slowave_recall returned."
        )
    return session


def find_session(workspace: Workspace, scope: str, session_id: str) -> Session | None:
    return await_session(
        workspace, scope, session_id, session_id, lambda s: s.continuity_id is not None
    )


def await_session(
    workspace: Workspace,
    scope: str | None,
    session_id: str,
    token: str,
    ready: Callable[[Session], bool],
) -> Session | None:
    if (issued := issued_at(token)) is None:
        return None
    young = abs(time.time() - issued) < _YOUNG_SECONDS
    deadline = time.monotonic() + (_WAIT_SECONDS if young else 0)
    while not ready(session := _load(workspace, scope, session_id)):
        if session.was_purged or time.monotonic() >= deadline:
            return None
        time.sleep(_POLL_SECONDS)
    return session


def _load(workspace: Workspace, scope: str | None, session_id: str) -> Session:
    notes, wipes = workspace.store.bookkeeping.about(session_id, scope and scope_key(scope))
    session = Session(session_id, scope or "", wipes)
    for note in notes:
        body, words = json.loads(note.body), json.loads(note.text or "{}")
        session.closed |= body.get("closed", False)
        if fields := body.get("retrieval"):
            fields["signature"] = b64decode(fields["signature"])
            session.retrievals[note.id] = Retrieval(**fields)
            session.scope, session.agent = body["scope"], body["agent"]
            session.continuity_id = body["continuity_id"]
            session.start = Start(**body.get("start", {}))
        session.goal = words.get("goal") or session.goal
        session.context |= words.get("context") or {}
        session.last_note_at = note.at
    if notes and time.time() - session.last_note_at > workspace.settings.session_idle_seconds:
        session.closed = True
    return session


def _note(
    workspace: Workspace, session: Session, note_id: str, body: object, text: str = ""
) -> None:
    # A session's notes keep their order even if the clock steps back.
    at = session.last_note_at = max(time.time(), session.last_note_at + _NOTE_STEP_SECONDS)
    as_json = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    note = Note(note_id, scope_key(session.scope), session.id, at, as_json, text)
    workspace.store.bookkeeping.add(note, session.wipes)


def _agents_topic(scope: str) -> str:
    return f"agents:{scope_key(scope)}"
