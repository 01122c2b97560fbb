"""Finding the current turn in a list of messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from ..core.limits import MAX_LABEL_CHARS

Messages = Sequence[BaseMessage]

_PREVIOUS_TURN_CHARS = 2_000


def is_from_user(message: BaseMessage) -> bool:
    # LangChain marks the human messages that it writes itself, such as summaries.
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def newest_request(messages: Messages) -> range:
    """The places of the last unbroken run of user messages."""
    end = len(messages)
    while end and not is_from_user(messages[end - 1]):
        end -= 1
    start = end
    while start and is_from_user(messages[start - 1]):
        start -= 1
    return range(start, end)


def request_ids(messages: Messages, earlier: Mapping[str, Any], scope: str) -> list[str]:
    """The ids of the user messages that open a turn in this scope.

    A run that failed leaves its request unanswered just before the next one. If it was
    another scope's, or off the record, it is no part of this turn.
    """
    ids = [id_ for place in newest_request(messages) if (id_ := messages[place].id)]
    of_earlier_turn = [place for place, id_ in enumerate(ids) if id_ in turn_message_ids(earlier)]
    if not of_earlier_turn:
        return ids
    later = ids[of_earlier_turn[-1] + 1 :]
    if earlier.get("scope") == scope and (earlier.get("record", True) or not later):
        return ids[of_earlier_turn[0] :]
    return later or ids[-1:]


def turn_message_ids(memory: Mapping[str, Any]) -> list[str]:
    ids = memory.get("message_ids")
    return ids if isinstance(ids, list) else []


def turn_start(messages: Messages, memory: Mapping[str, Any]) -> int:
    """Where the turn that `memory` was recalled for begins."""
    ids = turn_message_ids(memory)
    for place, message in enumerate(messages):
        if message.id in ids:
            return place
    if request := newest_request(messages):
        return request.start
    # Summarization can remove the whole request.
    spoken = (i for i, message in enumerate(messages) if not isinstance(message, SystemMessage))
    return next(spoken, len(messages))


def user_messages(messages: Messages, memory: Mapping[str, Any]) -> list[BaseMessage]:
    return list(filter(is_from_user, messages[turn_start(messages, memory) :]))


def steps(messages: Messages, memory: Mapping[str, Any]) -> Messages:
    """The turn's messages, if its work is to be recorded."""
    return messages[turn_start(messages, memory) :] if memory.get("record", True) is True else ()


def final_reply(messages: Messages) -> list[BaseMessage]:
    """The answer that ends the conversation, or nothing if it ends otherwise."""
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return [] if message.tool_calls else [message]
        if is_from_user(message):
            break
    return []


def previous_turn(messages: Messages) -> str | None:
    earlier = messages[: newest_request(messages).start]
    request = [earlier[place] for place in newest_request(earlier)]
    texts = (message.text for message in (*request[-1:], *final_reply(earlier)))
    return bounded("\n".join(texts), _PREVIOUS_TURN_CHARS)


def visible_ids(messages: Messages) -> list[str]:
    return [m.id for m in messages if m.id and isinstance(m, HumanMessage | AIMessage)]


def bounded(text: str, most_chars: int) -> str | None:
    """The text's opening and end, where a request usually is; None if it is blank."""
    text = text.replace("\x00", " ").strip()
    if len(text) > most_chars:
        half = (most_chars - 1) // 2
        return f"{text[:half]}\n{text[-half:]}"
    return text or None


def speaker(messages: Messages) -> str | None:
    """The name on the newest request."""
    request = newest_request(messages)
    return (messages[request[-1]].name or "")[:MAX_LABEL_CHARS] or None if request else None
