"""A scripted chat model, and the small graphs and calls that the adapter tests share."""

import json
import re
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph import START, StateGraph

from langchain_slowave import (
    SlowaveCommitNode,
    SlowaveNode,
    SlowaveState,
    SlowaveToolkit,
    with_memory,
)

BLOCK = r"(?s)<recalled_memory>.*?</recalled_memory>"
SCOPE = "user:ana"
VEGAN = "The user is vegan and eats no animal products."
DINNER = "What food does the user eat?"
TOOL_NAMES = [
    "slowave_activate",
    "session_start",
    "slowave_remember",
    "slowave_recall",
    "slowave_feedback",
    "slowave_commit",
    "slowave_forget",
    "slowave_update_task",
    "read_document",
    "slowave_update_document",
]


class ScriptedModel(BaseChatModel):
    """Plays its steps in order, then says "Noted.". A step may be a function of the prompt."""

    steps: list = []  # noqa: RUF012
    prompts: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        self.prompts.append(messages)
        step = self.steps.pop(0) if self.steps else "Noted."
        reply = step(messages) if callable(step) else step
        reply = AIMessage(reply) if isinstance(reply, str) else reply
        return ChatResult(generations=[ChatGeneration(message=reply)])


def scripted(*steps):
    return ScriptedModel(steps=list(steps))


def calls(tool, /, **args):
    return AIMessage("", tool_calls=[{"name": tool, "args": args, "id": uuid4().hex}])


def replies(messages, tool):
    named = (m for m in messages if isinstance(m, ToolMessage) and m.name == tool)
    return [json.loads(message.text) for message in named]


def data_of(messages, tool):
    reply = replies(messages, tool)[-1]
    assert reply["ok"], reply
    return reply["data"]


def blocks(prompt):
    texts = (message.text for message in prompt if message.type == "human")
    return [one for text in texts for one in re.findall(BLOCK, text)]


def says(text):
    return {"messages": [HumanMessage(text)]}


def on_thread(thread_id, **configurable):
    return {"configurable": {"thread_id": thread_id, **configurable}}


def stored(memory, scope=SCOPE, type=None):
    return [m.content for m in memory.memories(scope=scope) if type in (None, m.type)]


def contents(working_set):
    return [item["content"] for item in working_set["memories"]]


def matched(working_set):
    """What the cue found, without what any new conversation is reminded of."""
    found = working_set["memories"]
    return [item["content"] for item in found if item["pathway"] != "context_reinstatement"]


def bytes_on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def chat_graph(memory, model=None, *, schema=SlowaveState, commit=None, run=None, **node_options):
    """recall -> answer -> commit. `run` holds the arguments of `compile`."""
    model = model or scripted()

    def answer(state):
        return {"messages": [model.invoke(with_memory(state))]}

    graph = StateGraph(schema)
    graph.add_sequence(
        [
            ("recall", SlowaveNode(memory, **{"scope": SCOPE} | node_options)),
            ("answer", answer),
            ("commit", commit or SlowaveCommitNode(memory)),
        ]
    )
    return graph.add_edge(START, "recall").compile(**run or {})


class Tools:
    """Every tool of one toolkit, called directly."""

    def __init__(self, memory, **options):
        toolkit = SlowaveToolkit(memory, **options)
        self.by_name = {tool.name: tool for tool in toolkit.get_tools(names=TOOL_NAMES)}

    def data(self, tool, /, **args):
        reply = self.by_name[tool].invoke(args)
        assert reply["ok"], reply
        return reply["data"]

    def error(self, tool, /, **args):
        reply = self.by_name[tool].invoke(args)
        assert not reply["ok"], reply
        return reply["error"]

    def activate(self, task=DINNER, **args):
        return self.data("slowave_activate", task=task, initial_goal="help the user", **args)
