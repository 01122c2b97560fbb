"""The sessions that a run already knows of, so that the model need not carry their ids."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from ..conversation import newest_request, turn_start
from ..run import Run


@dataclass(frozen=True)
class KnownSession:
    """Read from state or messages, which a client can write: check it before use."""

    session_id: str
    continuity_id: object
    committed: bool
    in_this_turn: bool


def known_sessions(run: Run) -> Iterator[KnownSession]:
    """Those of `slowave_activate` replies and of the turns in state, newest first."""
    messages = run.messages
    this_turn = newest_request(messages).start
    pinned = [(turn_start(messages, turn), turn) for turn in run.turns if turn]
    committed: list[object] = []
    for place in range(len(messages), -1, -1):
        message = messages[place] if place < len(messages) else None
        if closed := _reply_of("slowave_commit", message):
            committed.append(closed.get("session_id"))
        opened = _reply_of("slowave_activate", message)
        for data in (opened, *(turn for start, turn in pinned if start == place)):
            if isinstance(session_id := data.get("session_id"), str):
                yield KnownSession(
                    session_id,
                    data.get("continuity_id"),
                    committed=session_id in committed or bool(data.get("committed")),
                    in_this_turn=place >= this_turn,
                )


def steps_of(run: Run, session_id: str) -> Sequence[BaseMessage]:
    """What followed its `slowave_activate`. Beside a node or the middleware, theirs is the say."""
    if all(turn.get("record", True) is True for turn in run.turns):
        for place, message in enumerate(run.messages):
            if _reply_of("slowave_activate", message).get("session_id") == session_id:
                return run.messages[place:]
    return ()


def _reply_of(tool: str, message: BaseMessage | None) -> Mapping[str, Any]:
    if not isinstance(message, ToolMessage) or message.name != tool:
        return {}
    try:
        data = json.loads(message.text)["data"]
    except (ValueError, KeyError, TypeError):  # a failure, or cleared by context editing
        return {}
    return data if isinstance(data, dict) else {}
