"""Each adapter, less the framework's cost for an empty one, against the engine calls it makes."""

import asyncio
from collections.abc import Callable, Iterator
from itertools import count

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph

from langchain_slowave import (
    Slowave,
    SlowaveMiddleware,
    SlowaveNode,
    SlowaveRetriever,
    SlowaveState,
    SlowaveToolkit,
)
from tests.adapters.scripted import scripted

from .bench import SCOPE, Bench, Row


@tool
def empty_tool(task: str, initial_goal: str) -> dict:
    """Does nothing."""
    return {}


class EmptyRetriever(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return []


class EmptyMiddleware(AgentMiddleware):
    def before_agent(self, state, runtime):
        return None

    def after_agent(self, state, runtime):
        return None

    def wrap_model_call(self, request, handler):
        return handler(request)

    async def awrap_model_call(self, request, handler):
        return await handler(request)


def adapters(bench: Bench) -> Iterator[Row]:
    threads = count()

    def graph_of(node):
        return StateGraph(SlowaveState).add_node("node", node).add_edge(START, "node").compile()

    def chat(cue: str) -> dict:
        return {"messages": [HumanMessage(cue)]}

    with Slowave(bench.store(500)) as memory, asyncio.Runner() as loop:

        def begin_turn(cue: str) -> str:
            memory.session_start(scope=SCOPE)
            return memory.activate(cue, scope=SCOPE).session_id

        def whole_turn(cue: str) -> None:
            turn = [HumanMessage(cue), AIMessage("Noted.")]
            memory.end_turn(begin_turn(cue), scope=SCOPE, messages=turn, thread_id=next(threads))

        cases = {
            "Tool": (
                SlowaveToolkit(memory, scope=SCOPE).get_tools(["slowave_activate"])[0],
                empty_tool,
                lambda cue: {"task": cue, "initial_goal": "answer the question"},
                lambda cue: memory.activate(cue, scope=SCOPE, initial_goal="answer the question"),
            ),
            "Retriever": (
                SlowaveRetriever(memory=memory, scope=SCOPE),
                EmptyRetriever(),
                str,
                lambda cue: memory.recall(cue, scope=SCOPE),
            ),
            "Node": (
                graph_of(SlowaveNode(memory, scope=SCOPE)),
                graph_of(lambda state: {"memory": {}}),
                chat,
                begin_turn,
            ),
            "Middleware": (
                create_agent(scripted(), middleware=[SlowaveMiddleware(memory, scope=SCOPE)]),
                create_agent(scripted(), middleware=[EmptyMiddleware()]),
                chat,
                whole_turn,
            ),
        }
        styles: dict[str, Callable] = {
            "sync": lambda runnable, given: runnable.invoke(given),
            "async": lambda runnable, given: loop.run(runnable.ainvoke(given)),
        }
        for name, (adapter, empty, make_input, engine_calls) in cases.items():
            for style, call in styles.items():
                full, framework, engine = bench.medians(
                    _calling(call, adapter, make_input),
                    _calling(call, empty, make_input),
                    engine_calls,
                    runs=60,
                )
                yield Row(f"{name}, {style}", full - framework, "its engine calls", engine, 1.5)


def _calling(call: Callable, runnable: object, make_input: Callable) -> Callable[[str], object]:
    return lambda cue: call(runnable, make_input(cue))
