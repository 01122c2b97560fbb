"""A turn that goes on while the store is down, and the recording of it afterwards."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal

from ..block.wording import AWAY, CLOSING_TAG, OPENING_TAG
from ..core.errors import UnavailableError
from ..core.ids import new_id
from ..engine.recording.messages import mark_of, text_of
from ..engine.verbs.record_messages import record_messages
from ..slowave import Slowave
from .conversation import Messages
from .replies import source_of
from .run import Run

logger = logging.getLogger(__name__)

OnUnavailable = Literal["raise", "continue"]
AWAY_BLOCK = f"{OPENING_TAG}\n{AWAY}\n{CLOSING_TAG}"


def excuse(error: UnavailableError, on_unavailable: OnUnavailable) -> Mapping[str, str]:
    if on_unavailable != "continue":
        raise error
    logger.warning("Going on without memory: %s", error)
    return {"code": error.code, "message": str(error)}


def is_without_memory(turn: Mapping[str, Any]) -> bool:
    return turn.get("prompt") == AWAY_BLOCK and not turn.get("committed")


def with_missed(turn: Mapping[str, Any], messages: Messages) -> dict[str, Any]:
    """They wait in the state, which the thread's next turn finds in any process."""
    now = {"timestamp": datetime.now(UTC).isoformat()}
    missed = [
        {"type": one.type, "id": one.id or new_id(), "name": one.name, "content": text_of(one)}
        | {"additional_kwargs": mark_of(one)["additional_kwargs"] | now}
        for one in messages
    ]
    return {**turn, "missed": [*turn.get("missed", ()), *missed]}


def record_missed(memory: Slowave, run: Run, scope: str, agent: str | None) -> None:
    if missed := run.missed(scope):
        record_messages(
            memory.workspace,
            missed,
            scope=scope,
            thread_id=run.recorded_thread(scope) or missed[0]["id"],
            occurred_at=None,
            source=source_of("conversation", agent),
            split_long=True,
        )
