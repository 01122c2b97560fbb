"""One agent that reads and writes a user's scope and a project's."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from langchain_slowave import (
    MemoryField,
    SlowaveCommitNode,
    SlowaveMiddleware,
    SlowaveNode,
    SlowaveState,
    with_memory,
)

from .scripted import (
    SCOPE,
    ScriptedModel,
    blocks,
    calls,
    on_thread,
    replies,
    says,
    scripted,
    stored,
)

PROJECT = "project:shop"
CONTEXT = {"user": "ana", "project": "shop"}
TEMPLATES = ("user:{user}", "project:{project}")
CALLABLES = (
    lambda _, runtime: f"user:{runtime.context['user']}",
    lambda _, runtime: f"project:{runtime.context['project']}",
)


@pytest.fixture
def both(embedded):
    embedded.remember("Ana likes tea.", scope=SCOPE)
    embedded.remember("The shop sells hats.", scope=PROJECT)
    return embedded


@pytest.mark.parametrize("scopes", [TEMPLATES, CALLABLES], ids=["templates", "callables"])
def test_two_middleware_each_read_and_write_their_own_scope(both, saved, scopes):
    model = scripted(
        calls("slowave_remember", content="We use Helm.", scope="project"),
        calls("slowave_remember", content="Ana is left-handed."),
        calls("slowave_remember", content="Nowhere.", scope="user:ben"),
    )
    middleware = [SlowaveMiddleware(both, scope=scope) for scope in scopes]
    middleware.append(HumanInTheLoopMiddleware({"slowave_remember": True}))
    agent = create_agent(model, middleware=middleware, **saved)
    agent.invoke(says("Hello there."), on_thread("t"), context=CONTEXT)
    for _ in range(3):  # Resumed with no context.
        result = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), on_thread("t"))
    agent.invoke(says("Goodbye."), on_thread("t"), context=CONTEXT)

    assert [one["ok"] for one in replies(result["messages"], "slowave_remember")] == [1, 1, 0]
    assert stored(both, SCOPE, "fact") == ["Ana likes tea.", "Ana is left-handed."]
    assert stored(both, PROJECT, "fact") == ["The shop sells hats.", "We use Helm."]
    for scope in (SCOPE, PROJECT):
        assert stored(both, scope, "message") == ["Hello there.", "Noted.", "Goodbye.", "Noted."]
        assert both.memories(scope=scope, types=["fact"])[-1].session_id
    project, user = blocks(model.prompts[0])
    assert 'Scope: "project"' in project and "hats" in project and "tea" not in project
    assert 'Scope: "user"' in user and "tea" in user and "hats" not in user


def test_the_model_chooses_among_the_scopes_that_have_the_tool(both):
    class Watching(ScriptedModel):
        def bind_tools(self, tools, **kwargs):
            for one in map(convert_to_openai_tool, tools):
                schema = one["function"]["parameters"]["properties"]["scope"]
                choices[one["function"]["name"]] = schema.get("enum") or [schema["const"]]
            return self

    choices = {}
    middleware = [
        SlowaveMiddleware(both, scope=SCOPE),
        SlowaveMiddleware(both, scope=PROJECT, tools=["slowave_recall"], record=False),
    ]
    model = Watching(steps=[calls("slowave_remember", content="We use Helm.", scope="project")])
    create_agent(model, middleware=middleware).invoke(says("Hello there."))
    assert choices["slowave_recall"] == ["user", "project"]
    assert choices["slowave_remember"] == ["user"]
    assert stored(both, PROJECT) == ["The shop sells hats."]
    assert stored(both, SCOPE, "message") == ["Hello there.", "Noted."]


def test_two_nodes_each_keep_their_turn_under_a_key(both):
    class State(SlowaveState):
        project: MemoryField

    def answer(state):
        return {"messages": [model.invoke(with_memory(state, "memory", "project"))]}

    model, graph = scripted(), StateGraph(State).add_node(answer)
    for key, scope in (("memory", SCOPE), ("project", PROJECT)):
        graph.add_node(f"recall {key}", SlowaveNode(both, scope=scope, key=key))
        graph.add_node(f"commit {key}", SlowaveCommitNode(both, key=key))
        graph.add_edge(START, f"recall {key}").add_edge(f"recall {key}", "answer")
        graph.add_edge("answer", f"commit {key}")
    graph.compile().invoke(says("Hello there."))
    assert ["tea" in block for block in blocks(model.prompts[0])] == [True, False]
    assert stored(both, SCOPE, "message") == stored(both, PROJECT, "message") != []
