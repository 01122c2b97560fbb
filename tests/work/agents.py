"""Agents that work with real tools, and a replay of calls with given results."""

import re
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool

from langchain_slowave import SlowaveCommitNode, SlowaveMiddleware, SlowaveNode
from tests.adapters.scripted import SCOPE, calls, on_thread, says, scripted

OTHER = "Draft the announcement for the spring fair."
REFUSED = ("shell", {"command": "oldrun check.job"}, "oldrun: command not found\nExit code: 127")
MENDED = ("shell", {"command": "newrun check.job"}, "ok")
ADVICE = 'use "newrun'


@tool
def book_room(room: str, day: str) -> str:
    """Book a room."""
    is_valid = re.fullmatch(r"\d{4}-\d\d-\d\d", day)
    return "Booked." if is_valid else f"Error 422: day '{day}' is not valid"


def booking(day, room="Atrium"):
    return calls("book_room", room=room, day=day)


def agent_with(memory, model, tools=(book_room,), checkpointer=None, **options):
    middleware = [SlowaveMiddleware(memory, scope=SCOPE, **options)]
    return create_agent(model, tools, middleware=middleware, checkpointer=checkpointer)


def run(memory, request, *steps, **options):
    """Returns what the model was sent."""
    agent_with(memory, model := scripted(*steps), **options).invoke(says(request))
    return model.prompts


def begin(memory, request, scope=SCOPE, **options):
    state, config = {"messages": [HumanMessage(request, id=uuid4().hex)]}, on_thread(uuid4().hex)
    return state | SlowaveNode(memory, scope=scope, **options).invoke(state, config), config


def block_for(memory, request=OTHER, scope=SCOPE):
    return begin(memory, request, scope)[0]["memory"]["prompt"]


def replay(memory, request, *steps, reply="Done.", scope=SCOPE, **options):
    """A step is a tool, its arguments and its result."""
    state, config = begin(memory, request, scope, **options)
    for name, arguments, result in steps:
        asked = calls(name, **arguments)
        state["messages"] += [asked, ToolMessage(result, tool_call_id=asked.tool_calls[0]["id"])]
    state["messages"].append(AIMessage(reply, id=uuid4().hex))
    SlowaveCommitNode(memory).invoke(state, config)


def learn(memory, *steps, **options):
    for request in ("Repair the invoice totals.", "Speed up the search page."):
        replay(memory, request, *(steps or (REFUSED, MENDED)), **options)


def exported(memory, scope=SCOPE):
    return "\n".join(memory.export(scope=scope))
