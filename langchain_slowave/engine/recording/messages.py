"""Reads LangChain messages into the text that is recorded."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

from ...core.errors import InvalidInputError
from ...core.ids import digest
from ...core.limits import MAX_LABEL_CHARS, MAX_TEXT_CHARS
from ...core.records import Memory
from ...core.validation import clean_text, is_blank
from ...core.vocabulary import Role
from ...text.secrets import mask_secrets
from ..state.scope_state import ScopeState

_UNRECORDED_ROLES = ("system", "developer", "tool", "function", "remove")
_TIME_FIELDS = ("timestamp", "created_at", "create_time")
_TEXT_BLOCKS = (None, "text", "input_text", "output_text", "guard_content", "guardContent")
RECORD_MARK = "slowave_record"
"""In `additional_kwargs`. False keeps a message off the record, and True says it is the user's."""
UNSURE = "unsure"
"""Our own value of that mark, for words that may be the user's or an agent's."""
# Some templates write the opening tag themselves, so the reply has only the closing one.
_THINKING = re.compile(
    r"\A\s*(?:<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|(?:(?!<think>|`).)*?</think>)\s*",
    re.DOTALL | re.IGNORECASE,
)


@dataclass(frozen=True)
class Utterance:
    """A message, or one piece of a long one."""

    key: str
    role: Role | None
    speaker: str | None
    text: str
    is_last_piece: bool
    place: int
    """Among the messages that were given."""
    sent_at: object
    """The time that the message itself names, unchecked."""


def read_messages(messages: Iterable[Any], thread_id: str, *, split_long: bool) -> list[Utterance]:
    """The masked text of what people and the model said. Other messages and blocks are skipped."""
    # Imported here so that the command line starts without LangChain.
    from langchain_core.messages import AIMessage, convert_to_messages

    try:
        converted = convert_to_messages(map(_with_content, messages))
    except (ValueError, TypeError, NotImplementedError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InvalidInputError(f"messages must be LangChain messages: {cause}") from None
    utterances, is_off_record = [], False
    for place, message in enumerate(converted):
        role = getattr(message, "role", message.type)
        is_model = isinstance(message, AIMessage) or role in ("ai", "assistant")
        text = without_thinking(text_of(message)) if is_model else text_of(message)
        if not (is_model or role in _UNRECORDED_ROLES):
            is_off_record = is_marked_off(message)
        if role in _UNRECORDED_ROLES or is_blank(text) or is_off_record or is_marked_off(message):
            continue
        if len(text) > MAX_TEXT_CHARS and not split_long:
            raise InvalidInputError(
                f"messages.{place} is past the limit of {MAX_TEXT_CHARS:,} characters"
            )
        text = mask_secrets(clean_text(text))
        key = _key(thread_id, message.id) if message.id else digest(thread_id, str(place), text)
        speaker = clean_text(message.name)[:MAX_LABEL_CHARS] if message.name else None
        # Masks can push even a checked message past the limit.
        pieces = [piece for piece in _pieces(text) if not is_blank(piece)]
        sent_at = next(filter(None, map(message.additional_kwargs.get, _TIME_FIELDS)), None)
        is_unsure = message.additional_kwargs.get(RECORD_MARK) == UNSURE
        utterances += [
            Utterance(
                f"{key}.{n}",
                "ai" if is_model else None if is_unsure else "human",
                speaker,
                piece,
                n == len(pieces),
                place,
                sent_at,
            )
            for n, piece in enumerate(pieces, start=1)
        ]
    return utterances


def text_of(message: Any) -> str:
    """LangChain's own `text` skips some blocks of text, such as Bedrock's guarded ones."""

    def text_in(block: Any) -> str:
        if isinstance(block, dict) and block.get("type") in _TEXT_BLOCKS:
            return text_in(block.get("guardContent") or block.get("text"))
        return block if isinstance(block, str) else ""

    content = message.content
    return content if isinstance(content, str) else "".join(map(text_in, content))


def mark_of(message: Any) -> dict[str, Any]:
    """The field that passes its mark on to a copy."""
    marks = message.additional_kwargs.items()
    return {"additional_kwargs": {key: value for key, value in marks if key == RECORD_MARK}}


def is_marked_off(message: Any) -> bool:
    return message.additional_kwargs.get(RECORD_MARK) in (False, "false", "False")


def _with_content(message: Any) -> Any:
    """OpenAI's format leaves out the content of a message that only calls tools."""
    return (
        {"content": ""} | message
        if isinstance(message, dict) and "tool_calls" in message
        else message
    )


def without_thinking(reply: str) -> str:
    """A self-hosted model may put its reasoning in the text, before the answer."""
    return _THINKING.sub("", reply) if "<" in reply else reply


def recorded_pieces(state: ScopeState, key: str, after: int = 0) -> list[Memory]:
    pieces = (state.message(f"{key}.{n}") for n in count(after + 1))
    return [piece for piece in takewhile(bool, pieces) if piece]


def recorded_ids(state: ScopeState, thread_id: str | None, message_ids: Iterable[str]) -> set[str]:
    """The memories that hold these messages of a thread."""
    if thread_id is None or thread_id not in state.threads:
        return set()
    return {piece.id for one in message_ids for piece in recorded_as(state, thread_id, one)}


def _key(thread_id: str, message_id: str) -> str:
    return digest(thread_id, clean_text(message_id))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while (end := start + MAX_TEXT_CHARS) < len(text):
        # Cut after a space, if one is near, so that no word is split.
        end = max(text.rfind(space, end - 200, end) for space in " \n") + 1 or end
        yield text[start:end]
        start = end
    yield text[start:]


def recorded_as(state: ScopeState, thread_id: str, message_id: str | None) -> list[Memory]:
    return recorded_pieces(state, _key(thread_id, message_id)) if message_id else []
