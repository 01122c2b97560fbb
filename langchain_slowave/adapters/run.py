"""What LangChain and LangGraph know about the call in progress."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self

from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.runtime import Runtime, get_runtime

from ..core.ids import is_continuity_id, new_continuity_id
from ..core.validation import is_blank


def read_field(holder: object, name: str) -> Any:
    """State and context may each be a mapping, a dataclass or a pydantic model."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def messages_of(state: object) -> list[BaseMessage]:
    messages = state if isinstance(state, list) else read_field(state, "messages")
    return convert_to_messages(messages or ())


def memory_of(state: object) -> Mapping[str, Any]:
    """`state["memory"]`. A client can write it, so nothing in it is trusted unchecked."""
    memory = read_field(state, "memory")
    return memory if isinstance(memory, Mapping) else {}


@dataclass(frozen=True)
class Run:
    state: Any
    runtime: Any
    configurable: Mapping[str, Any]
    metadata: Mapping[str, Any]

    @classmethod
    def current(
        cls, state: object = None, config: RunnableConfig | None = None, runtime: object = None
    ) -> Self:
        config = config or ensure_config()
        given = config.get("configurable") or {}, config.get("metadata") or {}
        return cls({} if state is None else state, runtime or _graph_runtime(), *given)

    @cached_property
    def messages(self) -> list[BaseMessage]:
        return messages_of(self.state)

    @property
    def memory(self) -> Mapping[str, Any]:
        return memory_of(self.state)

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

    @property
    def is_rewound(self) -> bool:
        """Whether the caller sent the run back to a checkpoint before the thread's first turn."""
        is_nested = "|" in self.configurable.get("checkpoint_ns", "")
        is_first_turn = not any(message.type == "ai" for message in self.messages)
        return bool(self.metadata.get("checkpoint_id")) and is_first_turn and not is_nested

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
