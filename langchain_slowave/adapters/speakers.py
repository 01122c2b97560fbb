"""Who really said a human message. Agents use that role for what they tell each other too."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import is_dataclass
from functools import cached_property
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from langchain_core.messages import AIMessage, BaseMessage
from langgraph.types import Command
from pydantic import BaseModel

from ..engine.recording.messages import RECORD_MARK, UNSURE, mark_of
from ..text.words import LEAST_COPIED_WORDS
from .conversation import Messages, is_from_user, newest_request
from .graph_internals import OutermostGraph, outermost_graph
from .run import Run, as_messages, read_field

Relayed = dict[str, dict[str, Any] | None]
"""By id, the messages that an agent may have written: the fields to record each with, if any."""

AS_UNSURE = {"additional_kwargs": {RECORD_MARK: UNSURE}}
_NAMES_FOR_PEOPLE = ("user", "human")
_DEEPEST_INPUT = 7


def find_relayed(run: Run, messages: Messages) -> Relayed:
    origins = _Origins(run)
    unmarked = (one for one in messages if RECORD_MARK not in one.additional_kwargs)
    found = (one for one in unmarked if is_from_user(one) and not origins.is_users(one))
    return {one.id: origins.passed_on(one) for one in found if one.id}


def as_users_words(messages: Messages, relayed: Relayed) -> list[BaseMessage]:
    """The messages, with each relayed one dropped, marked, or turned back into the user's."""
    return [
        one.model_copy(update=fields) if (fields := relayed.get(one.id or "")) else one
        for one in messages
        if relayed.get(one.id or "", True)
    ]


def has_agents_name(message: BaseMessage, agents: Container[str | None]) -> bool:
    name = message.name
    return bool(name and name.lower() not in _NAMES_FOR_PEOPLE and name in agents)


def texts_given(value: Any, depth: int = 0) -> Iterator[BaseMessage | tuple[int, str]]:
    """The messages in a graph's input, and its other texts, each with how deep it lies."""
    if isinstance(value, Command):
        value = {"resume": value.resume, "update": value.update}
    elif isinstance(value, BaseMessage | str):
        yield value if isinstance(value, BaseMessage) else (depth, value)
    elif isinstance(value, BaseModel) or is_dataclass(value):
        value = getattr(value, "__dict__", {})
    if isinstance(value, Mapping | list | tuple) and depth < _DEEPEST_INPUT:
        for item in value.values() if isinstance(value, Mapping) else value:
            messages = [] if isinstance(item, str) else _as_chat(item)
            # A list of records, such as e-mails, is what a request is about.
            if messages or not (isinstance(value, list) and isinstance(item, Mapping)):
                yield from messages or texts_given(item, depth + 1)


class _Origins:
    def __init__(self, run: Run) -> None:
        self._run = run

    def is_users(self, message: BaseMessage) -> bool:
        if self._outer.caller is not None:
            return False
        if not self._run.depth:
            return not self._is_made_by_graph(message, self._run.messages)
        is_shared = any(one.id == message.id for one in self._outer_messages)
        return is_shared and not self._is_made_by_graph(message, self._outer_messages)

    def passed_on(self, message: BaseMessage) -> dict[str, Any] | None:
        """The user's own request, if the message quotes all of it."""
        outer, text = self._outer, message.text.strip()
        said = [one for one in self._request if _quotes(text, one.text)]
        known = {str(one.text) for one in self._outer_messages}
        given = [one for one in self._input if isinstance(one, tuple) and one[1] not in known]
        given = [(depth, one) for depth, one in given if _quotes(text, one)]
        if given and not said:
            quoted = {one for depth, one in given if depth == min(given)[0]}
            whole = (one for one in quoted if not any(one in other for other in quoted - {one}))
            said = _as_chat("\n\n".join(sorted(whole, key=text.find)))
        if said and outer.caller is None:
            own = max(said, key=lambda one: len(one.text))
            name = own.id or str(uuid5(NAMESPACE_OID, ascii([outer.checkpoint_id, own.text])))
            return {"id": name, "content": str(own.text), "name": own.name, **mark_of(own)}
        is_by_tool = "tools:" in self._run.namespace + (outer.caller or "")
        # With no request in sight, a node may have fetched the user's words from elsewhere.
        return None if is_by_tool or (self._request and outer.caller is None) else AS_UNSURE

    @cached_property
    def _request(self) -> list[BaseMessage]:
        """What the outermost graph was asked, if it is a chat."""
        history = [
            one
            for one in self._outer_messages
            if not (is_from_user(one) and self._is_made_by_graph(one, self._outer_messages))
        ]
        return [history[place] for place in newest_request(history)]

    def _is_made_by_graph(self, message: BaseMessage, history: Messages) -> bool:
        """Whether it bears an agent's name or repeats a model's output, and was not passed in."""
        place = next((at for at, one in enumerate(history) if one.id == message.id), len(history))
        since = history[newest_request(history[:place]).stop : place]
        outputs = (text for one in since if isinstance(one, AIMessage) for text in _outputs(one))
        text = message.text.strip()
        agents = {one.name for one in history if isinstance(one, AIMessage)}
        is_suspect = has_agents_name(message, {*agents, *self._outer.node_names}) or (
            _is_long_enough(text) and text in map(str.strip, outputs)
        )
        given = (one[1] if isinstance(one, tuple) else one.text for one in self._input)
        return is_suspect and bool(self._outer.node_names) and text not in map(str.strip, given)

    @cached_property
    def _outer(self) -> OutermostGraph:
        return outermost_graph(self._run.configurable) or OutermostGraph()

    @cached_property
    def _outer_messages(self) -> list[BaseMessage]:
        """A graph's `messages` may hold anything, such as e-mails or the lines of a log."""
        held = self._outer.messages if isinstance(self._outer.messages, list) else []
        chat = [one for item in held if not isinstance(item, str) for one in _as_chat(item)]
        return chat or [one for one in self._input if isinstance(one, BaseMessage)]

    @cached_property
    def _input(self) -> list[BaseMessage | tuple[int, str]]:
        return list(texts_given(self._outer.input))


def _as_chat(item: Any) -> list[BaseMessage]:
    """The message that it stands for, if any, without the random id that converting gives it."""
    if not isinstance(item, BaseMessage | Mapping | tuple | str):
        return []
    own = {"id": read_field(item, "id")}
    return [one if one is item else one.model_copy(update=own) for one in as_messages([item])]


def _quotes(text: str, said: str) -> bool:
    return said.strip() == text or (_is_long_enough(said) and said.strip() in text)


def _is_long_enough(text: str) -> bool:
    """A word or two are the same by chance. Scripts with no spaces are judged by their bytes."""
    opening = text[:200]
    return len(opening.split()) >= LEAST_COPIED_WORDS or len(ascii(opening)) > 40


def _outputs(message: AIMessage) -> Iterator[str]:
    yield str(message.text)
    for call in message.tool_calls:
        yield from (one[1] for one in texts_given(call["args"]) if isinstance(one, tuple))
