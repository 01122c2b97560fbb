"""What a turn's history says: which recorded messages the model sees, and which it answers."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...core.records import Memory
from ...core.validation import clean_text
from ...reading.traces import wording_key
from ...text.frames import read_sentences
from ...text.secrets import mask_secrets
from ..state.scope_state import ScopeState
from .messages import recorded_as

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


def read_history(state: ScopeState, thread_id: str, messages: Sequence["BaseMessage"]) -> History:
    history = History(set(), set(), [])
    last = max((at for at, message in enumerate(messages) if message.type == "human"), default=-1)
    unknown = []
    for at, message in enumerate(messages):
        pieces = recorded_as(state, thread_id, message.id) if thread_id in state.threads else []
        history.visible.update(piece.id for piece in pieces)
        if pieces and at == last:
            text = mask_secrets(clean_text(message.text))
            history.request.append((pieces[-1], not text.endswith(pieces[-1].content)))
        if not pieces and message.type in ("human", "ai"):
            unknown.append(message)
    for message in unknown[-_MOST_COMPARED:]:
        text = str(message.text)
        if message.type == "human":
            sentences = read_sentences(text[:_COMPARED_CHARS])
            history.wordings.update(wording_key(text[a:b], message.name) for a, b, *_ in sentences)
        history.visible.update(state.with_text(text))
    return history


def request_uuid(messages: Sequence["BaseMessage"]) -> str | None:
    """Names a conversation that has no thread id, alike for every agent that answers it."""
    newest = next((message.id for message in reversed(messages) if message.type == "human"), None)
    # An id such as "1" may be used again in another conversation.
    return newest if newest and _UUID.search(newest) else None
