"""What LangChain and LangGraph know about the call in progress."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self

from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.runtime import Runtime, get_runtime

from ..core.ids import is_continuity_id, new_continuity_id
from ..core.validation import is_blank

MEMORY_KEY = "memory"
OTHER_TURNS_KEY = "slowave_other_turns"
"""Where an agent has several of our middleware, all but the first keep their turns here."""


def read_field(holder: object, name: str) -> Any:
    """State and context may each be a mapping, a dataclass or a pydantic model."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def messages_of(state: object) -> list[BaseMessage]:
    messages = state if isinstance(state, list) else read_field(state, "messages")
    return as_messages(messages if isinstance(messages, Iterable) else ())


def as_messages(items: Iterable[Any]) -> list[BaseMessage]:
    """Those that are chat messages. A graph is free to keep other things under that name."""
    messages = []
    for item in items:
        try:
            messages += [item] if isinstance(item, BaseMessage) else convert_to_messages([item])
        except (ValueError, TypeError, KeyError, NotImplementedError):
            continue
    return messages


def is_open(turn: object) -> bool:
    """Whether it is a turn that has a session and has not been committed."""
    if not isinstance(turn, Mapping) or turn.get("committed"):
        return False
    return isinstance(turn.get("scope"), str) and isinstance(turn.get("session_id"), str)


@dataclass(frozen=True)
class Run:
    state: Any
    runtime: Any
    config: RunnableConfig
    key: str = MEMORY_KEY
    """The state key of the caller's turn."""
    owner: str | None = None
    """The name of the middleware that is calling."""

    @classmethod
    def current(
        cls, state: object = None, config: RunnableConfig | None = None, runtime: object = None
    ) -> Self:
        state = {} if state is None else state
        return cls(state, runtime or _graph_runtime(), config or ensure_config())

    @property
    def configurable(self) -> Mapping[str, Any]:
        return self.config.get("configurable") or {}

    @property
    def namespace(self) -> str:
        return str(self.configurable.get("checkpoint_ns", ""))

    @property
    def depth(self) -> int:
        """How many graphs are around this one."""
        return self.namespace.count("|")

    @cached_property
    def messages(self) -> list[BaseMessage]:
        return messages_of(self.state)

    @property
    def memory(self) -> Mapping[str, Any]:
        """The caller's turn. A client can write state, so nothing in it is trusted unchecked."""
        memory = self.other_turns.get(self.owner or "") or read_field(self.state, self.key)
        return memory if isinstance(memory, Mapping) else {}

    @property
    def other_turns(self) -> Mapping[str, Mapping[str, Any]]:
        return read_field(self.state, OTHER_TURNS_KEY) or {}

    @property
    def turns(self) -> list[Mapping[str, Any]]:
        """Every turn in the state, whichever node or middleware began it."""
        fields = (
            self.state if isinstance(self.state, Mapping) else getattr(self.state, "__dict__", {})
        )
        values = (*fields.values(), *self.other_turns.values())
        others = (one for one in values if isinstance(one, Mapping) and "message_ids" in one)
        return [self.memory, *(one for one in others if one is not self.memory)]

    @property
    def thread_id(self) -> str | None:
        thread_id = self.configurable.get("thread_id")
        return None if is_blank(thread_id) else str(thread_id)

    def continuity_id(self, scope: str) -> str | None:
        """The token that an earlier turn left in state, if it is this scope's and thread's."""
        token = self.memory.get("continuity_id")
        if self.thread_id is None:
            return token if is_continuity_id(token, scope) else None
        return token if token == new_continuity_id(scope, self.thread_id) else None

    def recorded_thread(self, scope: str) -> str | None:
        """With no thread id, the engine records a conversation under its continuity id."""
        return self.thread_id or self.continuity_id(scope)

    def follows(self, scope: str) -> str | None:
        """The session of the turn before. A fork restores the state, and so this, of its day."""
        earlier = self.memory.get("session_id") or self.memory.get("follows")
        return earlier if isinstance(earlier, str) and self.memory.get("scope") == scope else None

    def missed(self, scope: str) -> list[dict[str, Any]]:
        """The messages of earlier turns in this scope that an outage kept from being recorded."""
        return self.memory.get("missed", []) if self.memory.get("scope") == scope else []

    @property
    def is_from_checkpoint(self) -> bool:
        """Whether the caller chose the checkpoint that the run began from."""
        return bool((self.config.get("metadata") or {}).get("checkpoint_id"))

    def value_of(self, name: str) -> Any:
        """What a placeholder stands for. Graph state is read only for `state.name`."""
        path, holders = name.split("."), [self.runtime.context, self.configurable]
        if path[0] == "state" and path[1:]:
            path, holders = path[1:], [self.state]
        values = (reduce(read_field, path, holder) for holder in holders)
        return next((value for value in values if value is not None), None)


def _graph_runtime() -> Runtime[Any]:
    try:
        return get_runtime() or Runtime()
    except (RuntimeError, KeyError):  # called outside a graph
        return Runtime()
