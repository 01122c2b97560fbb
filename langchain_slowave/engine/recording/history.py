"""What a turn's history says: which recorded messages the model sees, and which it answers."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...core.records import Memory
from ...reading.traces import wording_key
from ...text.frames import read_sentences
from ..state.scope_state import ScopeState
from .messages import read_messages, recorded_as, text_of

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

_MOST_COMPARED = 40
"""Messages with no known id are compared by their words, so only the latest are."""
_COMPARED_CHARS = 4000
_UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


class History(NamedTuple):
    visible: set[str]
    """The ids of the memories that hold its messages."""
    wordings: set[int]
    """The sentences of the user's other messages."""
    request: list[tuple[Memory, bool]]
    """The turn's own messages, if they were recorded before, and whether each has been edited."""
    edited: list[tuple[Memory, str]]
    """Earlier messages that have been changed in place, each with its new text."""


def read_history(state: ScopeState, thread_id: str, messages: Sequence["BaseMessage"]) -> History:
    history = History(set(), set(), [], [])
    last = max((at for at, message in enumerate(messages) if message.type == "human"), default=-1)
    unknown = []
    for at, message in enumerate(messages):
        pieces = recorded_as(state, thread_id, message.id) if thread_id in state.threads else []
        history.visible.update(piece.id for piece in pieces)
        new = _new_text(state, thread_id, message, pieces) if pieces else None
        if pieces and at == last:
            history.request.append((pieces[-1], new is not None))
        elif new is not None:
            history.edited.append((pieces[0], new))
        if not pieces and message.type in ("human", "ai"):
            unknown.append(message)
    for message in unknown[-_MOST_COMPARED:]:
        text = text_of(message)
        if message.type == "human":
            sentences = read_sentences(text[:_COMPARED_CHARS])
            history.wordings.update(wording_key(text[a:b], message.name) for a, b, *_ in sentences)
        history.visible.update(state.with_text(text))
    return history


def _new_text(
    state: ScopeState, thread_id: str, message: "BaseMessage", pieces: list[Memory]
) -> str | None:
    """None if it is as it was recorded, or if it was we who changed it, to forget or to edit."""
    recorded = "".join(piece.content for piece in pieces)
    if recorded == message.content or any(p.message_key in state.forgotten_keys for p in pieces):
        return None
    text = "".join(one.text for one in read_messages([message], thread_id, split_long=True))
    return text if text and text != recorded else None


def request_uuid(messages: Sequence["BaseMessage"]) -> str | None:
    """Names a conversation that has no thread id, alike for every agent that answers it."""
    newest = next((message.id for message in reversed(messages) if message.type == "human"), None)
    # An id such as "1" may be used again in another conversation.
    return newest if newest and _UUID.search(newest) else None
