"""Who really said a human message. Agents use that role for what they tell each other too."""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from functools import cached_property
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langgraph.types import Command
from pydantic import BaseModel

from ..text.words import LEAST_COPIED_WORDS
from .conversation import Messages, is_from_user, newest_request
from .graph_internals import OutermostGraph, outermost_graph
from .run import Run

Relayed = dict[str, dict[str, str] | None]
"""By id, the messages that an agent wrote: the user's words that each passes on, if any."""

_NAMES_FOR_PEOPLE = ("user", "human")
_DEEPEST_INPUT = 6


def find_relayed(run: Run, messages: Messages) -> Relayed:
    origins = _Origins(run)
    found = (one for one in messages if is_from_user(one) and not origins.is_users(one))
    return {one.id: origins.passed_on(one) for one in found if one.id}


def as_users_words(messages: Messages, relayed: Relayed) -> list[BaseMessage]:
    """The messages, with each relayed one dropped or turned back into what the user wrote."""
    return [
        HumanMessage(**fields) if (fields := relayed.get(one.id or "")) else one
        for one in messages
        if relayed.get(one.id or "", True)
    ]


class _Origins:
    def __init__(self, run: Run) -> None:
        self._run = run

    def is_users(self, message: BaseMessage) -> bool:
        if not self._run.depth:
            return not self._is_made_by_graph(message, self._run.messages)
        if self._outer is None:
            return "tools:" not in self._run.namespace
        is_shared = any(one.id == message.id for one in self._outer_messages)
        return is_shared and not self._is_made_by_graph(message, self._outer_messages)

    def passed_on(self, message: BaseMessage) -> dict[str, str] | None:
        """The user's own request, if the message quotes all of it."""
        text = message.text.strip()
        quoted = (
            {"id": message_id, "content": said}
            for message_id, said in self._requests()
            if said.strip() == text or (_is_long_enough(said) and said.strip() in text)
        )
        return max(quoted, key=lambda fields: len(fields["content"]), default=None)

    def _requests(self) -> Iterator[tuple[str, str]]:
        """What the outermost graph was asked, with ids that all of its agents agree on."""
        history = [
            one
            for one in self._outer_messages
            if not (is_from_user(one) and self._is_made_by_graph(one, self._outer_messages))
        ]
        request = [history[place] for place in newest_request(history)]
        step = self._outer.checkpoint_id if self._outer else ""
        given = [(one.id, str(one.text)) for one in request] or [(None, t) for t in self._input]
        for message_id, text in given:
            yield message_id or str(uuid5(NAMESPACE_OID, ascii([step, text]))), text

    def _is_made_by_graph(self, message: BaseMessage, history: Messages) -> bool:
        """Whether it bears an agent's name or repeats a model's output, and was not passed in."""
        place = next((at for at, one in enumerate(history) if one.id == message.id), len(history))
        since = history[newest_request(history[:place]).stop : place]
        outputs = (text for one in since if isinstance(one, AIMessage) for text in _outputs(one))
        text = message.text.strip()
        is_suspect = _is_long_enough(text) and text in map(str.strip, outputs)
        if message.name and message.name.lower() not in _NAMES_FOR_PEOPLE:
            agents = {one.name for one in history if isinstance(one, AIMessage)}
            is_suspect |= message.name in {*agents, *(self._outer or OutermostGraph()).node_names}
        return is_suspect and self._outer is not None and text not in map(str.strip, self._input)

    @cached_property
    def _outer(self) -> OutermostGraph | None:
        return outermost_graph(self._run.configurable)

    @cached_property
    def _outer_messages(self) -> list[BaseMessage]:
        if self._outer is None:
            return []
        if isinstance(self._outer.messages, list):
            return convert_to_messages(self._outer.messages)
        return [one for one in _leaves(self._outer.input) if isinstance(one, BaseMessage)]

    @cached_property
    def _input(self) -> list[str]:
        leaves = _leaves(self._outer.input if self._outer else None)
        return [str(one.text) if isinstance(one, BaseMessage) else one for one in leaves]


def _is_long_enough(text: str) -> bool:
    """A word or two are the same by chance. Scripts with no spaces are judged by their bytes."""
    opening = text[:200]
    return len(opening.split()) >= LEAST_COPIED_WORDS or len(ascii(opening)) > 40


def _outputs(message: AIMessage) -> Iterator[str]:
    yield str(message.text)
    for call in message.tool_calls:
        yield from (leaf for leaf in _leaves(call["args"]) if isinstance(leaf, str))


def _leaves(value: Any, depth: int = 0) -> Iterator[str | BaseMessage]:
    """The texts and messages in a graph's input."""
    if isinstance(value, str | BaseMessage):
        yield value
        return
    if isinstance(value, Command):
        value = [value.resume, value.update]
    elif isinstance(value, BaseModel) or is_dataclass(value):
        value = getattr(value, "__dict__", {})
    if isinstance(value, Mapping | list | tuple) and depth < _DEEPEST_INPUT:
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item, depth + 1)
