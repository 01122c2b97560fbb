"""`session_state` and `scope_of`: what is known of a session id."""

from typing import Literal

from ...core.validation import Label, Scope, checked
from ..sessions import await_session, find_session
from ..workspace import Workspace


@checked
def session_state(
    workspace: Workspace, session_id: Label, *, scope: Scope
) -> Literal["open", "closed"] | None:
    session = find_session(workspace, scope, session_id)
    return None if session is None else "closed" if session.closed else "open"


@checked
def scope_of(workspace: Workspace, session_id: Label) -> str | None:
    session = await_session(workspace, None, session_id, session_id, lambda s: bool(s.scope))
    return session.scope if session else None
