"""The messages to send: the history, with each block where the model has already seen it."""

import asyncio
import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from ..block.wording import CLOSING_TAG, OPENING_TAG
from ..core.background import in_background
from ..core.errors import UnavailableError
from ..engine.ledger import Ledger, Outline, Placement
from ..slowave import Slowave
from ..work.calls import Call, calls_in
from .conversation import Messages, is_from_user, turn_start

_OURS = {"lc_source": "slowave"}
_BEFORE_USERS_WORDS = "\n\n"
_MOST_OPEN_TURNS = 1024
_BINDS_THINKING = ("anthropic", "bedrock")

_open: OrderedDict[str, tuple[Ledger, threading.Lock]] = OrderedDict()
"""By their ids, the ledgers of this process's turns that are under way."""


def outline_of(messages: Messages, turn: Mapping[str, Any]) -> Outline:
    """It goes by roles and text, which is all that a client may resend."""
    running, marks, roles = hashlib.blake2b(digest_size=8), [""], ""
    for message in filter(_counts, messages):
        if isinstance(message, ToolMessage):
            text = f"{message.tool_call_id} {len(message.content)}"
        else:
            text = without_blocks(str(message.text))
        role = "u" if is_from_user(message) else "a" if isinstance(message, AIMessage) else "-"
        running.update(f"\0{role}{text.strip()}".encode(errors="replace"))
        marks.append(running.hexdigest())
        roles += role
    start = sum(map(_counts, messages[: turn_start(messages, turn)]))
    return Outline(marks, roles, start, _new_failures(messages, len(roles)))


def _new_failures(messages: Messages, size: int) -> list[tuple[int, Call]]:
    """Among the results that end the history, and that the model has therefore not yet seen."""
    results = list(takewhile(lambda one: isinstance(one, ToolMessage), reversed(messages)))
    asking = messages[-len(results) - 1 :][:1]
    calls = ((size - n, calls_in([*asking, one])) for n, one in enumerate(results, 1))
    return [(at, call) for at, found in calls for call in found if call.failed]


def keep_open(ledger: Ledger) -> None:
    _open[ledger.id] = ledger, threading.Lock()
    if len(_open) > _MOST_OPEN_TURNS:
        _open.popitem(last=False)


def close(turn: Mapping[str, Any]) -> None:
    _open.pop(str(turn.get("ledger_id")), None)


def is_under_way(turn: Mapping[str, Any], *, is_sent: bool = False) -> bool:
    """Whether it has yet to end. `is_sent` also asks that a model has been sent its messages."""
    held = _open.get(str(turn.get("ledger_id")))
    return held is not None and (held[0].is_sent or not is_sent)


def placement_for(
    messages: Messages, turn: Mapping[str, Any], engines: Iterable[Slowave]
) -> Placement:
    """`engines` are asked for a turn that another process began."""
    outline, ledger_id = outline_of(messages, turn), str(turn.get("ledger_id"))
    if is_known := turn.get("ledger_id") is not None:
        with suppress(UnavailableError):
            if found := _from_ledger(outline, ledger_id, str(turn.get("scope")), engines):
                return found
    # Nothing says what the model saw before, so none of its thinking from then can be sent.
    blocks = [(outline.start, turn["prompt"])] if turn.get("prompt") else []
    return Placement(blocks, len(outline.roles) if is_known else outline.start)


def with_blocks(
    messages: Messages, placements: Sequence[Placement], *, is_marked: bool = False
) -> list[BaseMessage]:
    """Each block opens a human message, as many chat templates refuse two of those in a row.
    One about a tool's error follows that error.

    `is_marked` keeps such a copy from passing for the user's message if it is put into state.
    """
    places = [*(at for at, message in enumerate(messages) if _counts(message)), len(messages)]
    sent = list(messages)
    for at in places[: max(placement.thinking_from for placement in placements)]:
        sent[at] = _without_thinking(sent[at])
    blocks: dict[int, list[str]] = {}
    for place, text in (block for placement in placements for block in placement.blocks):
        blocks.setdefault(places[place], []).append(text)
    for at in sorted(blocks, reverse=True):
        block, first = "\n".join(blocks[at]), sent[at] if at < len(sent) else None
        if isinstance(first, ToolMessage):
            own, text = first.content, f"\n\n{block}"
            content = own + text if isinstance(own, str) else [*own, {"type": "text", "text": text}]
            sent[at] = first.model_copy(update={"content": content})
            continue
        if not isinstance(first, HumanMessage):
            sent.insert(at, HumanMessage(block, additional_kwargs=_OURS))
            continue
        block, own = block + _BEFORE_USERS_WORDS, first.content
        content = block + own if isinstance(own, str) else [{"type": "text", "text": block}, *own]
        marks = {"id": None, "additional_kwargs": first.additional_kwargs | _OURS}
        sent[at] = first.model_copy(update={"content": content} | (marks if is_marked else {}))
    return sent


def without_blocks(text: str) -> str:
    """The user's words, from a message that blocks may have opened."""
    while text.startswith(OPENING_TAG) and CLOSING_TAG + _BEFORE_USERS_WORDS in text:
        text = text.partition(CLOSING_TAG + _BEFORE_USERS_WORDS)[2]
    return text


def _from_ledger(
    outline: Outline, ledger_id: str, scope: str, engines: Iterable[Slowave]
) -> Placement | None:
    def place() -> Placement | None:
        if (held := _open.get(ledger_id)) is None:
            found = (Ledger.resumed(engine.workspace, scope, ledger_id) for engine in engines)
            if (resumed := next(filter(None, found), None)) is None:
                return None
            keep_open(resumed)
            held = _open[ledger_id]
        ledger, lock = held
        with lock:
            ledger.is_sent = True
            if not is_in_loop:
                with suppress(UnavailableError):
                    ledger.look()
            return ledger.place(outline)

    # `with_memory` is called from async nodes too, and must do no I/O on their loop.
    is_in_loop, held = _is_in_loop(), _open.get(ledger_id)
    if is_in_loop and not (held and held[0].is_settled(outline)):
        return in_background(place).result()
    return place()


def _is_in_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


def _counts(message: BaseMessage) -> bool:
    """Whether it is part of the conversation, and not the system's or a block on its own."""
    return not isinstance(message, SystemMessage) and not (
        message.additional_kwargs == _OURS and str(message.text).endswith(CLOSING_TAG)
    )


def _without_thinking(message: BaseMessage) -> BaseMessage:
    provider = message.response_metadata.get("model_provider") or _BINDS_THINKING[0]
    if isinstance(message.content, str) or not provider.startswith(_BINDS_THINKING):
        return message
    kept = [block for block in message.content if not _is_signed_thinking(block)]
    if len(kept) == len(message.content):
        return message
    return message.model_copy(update={"content": kept or ""})


def _is_signed_thinking(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    if block.get("type") == "non_standard":
        return _is_signed_thinking(block.get("value"))
    if block.get("type") == "reasoning":
        return "signature" in block.get("extras", ())
    return block.get("type") in ("thinking", "redacted_thinking", "reasoning_content")
