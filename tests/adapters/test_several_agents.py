"""Parallel agents, subagents and handoffs: each keeps its turn, and who said what is right."""

from typing import TypedDict

import pytest
from deepagents import create_deep_agent
from deepagents.middleware.subagents import GENERAL_PURPOSE_SUBAGENT
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send, interrupt

from langchain_slowave import (
    InvalidInputError,
    SlowaveCommitNode,
    SlowaveMiddleware,
    SlowaveNode,
    SlowaveState,
    with_memory,
)

from .scripted import SCOPE, blocks, calls, chat_graph, on_thread, says, scripted

PROJECT = "project:shop"
OBOE, CAT = "I play the oboe.", "I have a cat."
ASSUME = "Assume the database is MySQL."
RULE = "Never edit files under migrations/."


def said(memory, scope=SCOPE, role="human"):
    return [one.content for one in memory.memories(scope=scope) if one.role == role]


def agent(memory, model=None, scope=SCOPE, tools=(), **options):
    middleware = [SlowaveMiddleware(memory, scope=scope)]
    return create_agent(model or scripted(), tools, middleware=middleware, **options)


def side_by_side(schema, *agents, **options):
    graph = StateGraph(schema)
    for number, one in enumerate(agents):
        graph.add_node(f"agent{number}", one).add_edge(START, f"agent{number}")
    return graph.compile(**options)


def in_a_row(schema, *nodes, **options):
    graph = StateGraph(schema).add_sequence([(f"step{n}", one) for n, one in enumerate(nodes)])
    return graph.add_edge(START, "step0").compile(**options)


@pytest.fixture(params=[agent, chat_graph], ids=["middleware", "nodes"])
def build(request, embedded):
    return lambda *replies, scope=SCOPE: request.param(embedded, scripted(*replies), scope=scope)


@pytest.mark.parametrize("schema", [SlowaveState, MessagesState])
@pytest.mark.parametrize("arrange", [side_by_side, in_a_row])
def test_agents_on_one_thread_record_the_user_once_and_keep_every_reply(
    embedded, build, saved, schema, arrange
):
    graph = arrange(schema, build("A1", "A2", "A3"), build("B1", "B2", "B3"), **saved)
    for text in (OBOE, CAT, "Thanks."):
        graph.invoke(says(text), on_thread("t"))
    assert said(embedded) == [OBOE, CAT, "Thanks."]
    assert sorted(said(embedded, role="ai")) == ["A1", "A2", "A3", "B1", "B2", "B3"]


async def test_with_no_thread_id_the_user_is_still_recorded_once(embedded, build):
    await side_by_side(SlowaveState, build(), build()).ainvoke(says(OBOE))
    assert said(embedded) == [OBOE]


def test_replies_that_leave_the_history_are_no_fork(embedded, build, saved):
    def quietly(inner):
        return lambda state: {"memory": inner.invoke(state)["memory"]}

    first, second = quietly(build("A1", "A2", "A3")), quietly(build("B1", "B2", "B3"))
    graph = in_a_row(SlowaveState, first, second, lambda _: {"messages": [("ai", "Ok")]}, **saved)
    for text in (OBOE, CAT, "Thanks."):
        graph.invoke(says(text), on_thread("t"))
    assert said(embedded) == [OBOE, CAT, "Thanks."]
    assert len(said(embedded, role="ai")) == 6


def test_sent_subgraphs_keep_their_own_scopes(embedded):
    embedded.remember("Ana likes tea.", scope=SCOPE)
    embedded.remember("The shop sells hats.", scope=PROJECT)
    models = {SCOPE: scripted("To Ana."), PROJECT: scripted("To the shop.")}
    graph = StateGraph(SlowaveState)
    for scope, model in models.items():
        graph.add_node(scope[:4], chat_graph(embedded, model, scope=scope))
    graph.add_conditional_edges(START, lambda state: [Send(s[:4], state) for s in models])
    graph.compile().invoke(says(OBOE), on_thread("t"))
    seen = {scope: blocks(model.prompts[0])[0] for scope, model in models.items()}
    assert [("tea" in block, "hats" in block) for block in seen.values()] == [(1, 0), (0, 1)]
    assert [said(embedded, scope, "ai") for scope in models] == [["To Ana."], ["To the shop."]]


@pytest.mark.parametrize("commits", [True, False])
def test_a_nested_turn_does_not_displace_the_one_around_it(embedded, build, commits):
    inner = build("Inner.", scope=PROJECT)
    inner = inner if commits else in_a_row(SlowaveState, SlowaveNode(embedded, scope=PROJECT))
    outer = in_a_row(
        SlowaveState,
        SlowaveNode(embedded, scope=SCOPE),
        inner,
        lambda _: {"messages": [("ai", "Outer.")]},
        SlowaveCommitNode(embedded),
    )
    assert outer.invoke(says(OBOE), on_thread("t"))["memory"]["scope"] == SCOPE
    assert (said(embedded), said(embedded, role="ai")) == ([OBOE], ["Outer."])
    assert said(embedded, PROJECT, "ai") == ["Inner."] * commits


def test_two_scopes_in_one_key_are_refused_and_not_mixed_up(embedded):
    graph = StateGraph(SlowaveState).add_node("answer", lambda s: {"messages": with_memory(s)})
    for scope in (SCOPE, PROJECT):
        graph.add_node(scope[:4], SlowaveNode(embedded, scope=scope))
        graph.add_edge(START, scope[:4]).add_edge(scope[:4], "answer")
    with pytest.raises(InvalidInputError, match="key="):
        graph.compile().invoke(says(OBOE))


@pytest.mark.parametrize("node", ["tools", "helpers"])
async def test_what_a_tool_tells_an_agent_is_not_the_users(embedded, build, node):
    embedded.remember(RULE, scope=SCOPE, type="constraint")
    inner = build("Done, on MySQL.")

    @tool
    def delegate(task: str) -> str:
        """Ask the worker."""
        return inner.invoke(says(task))["memory"]["prompt"]

    graph = StateGraph(MessagesState).add_sequence(
        [
            ("plan", lambda _: {"messages": [calls("delegate", task=ASSUME)]}),
            (node, ToolNode([delegate])),
        ]
    )
    result = await graph.add_edge(START, "plan").compile().ainvoke(says(OBOE), on_thread("t"))
    assert RULE in result["messages"][-1].text
    assert [one.content for one in embedded.memories(scope=SCOPE)] == [RULE]


@pytest.mark.parametrize("how", ["send", "call"])
def test_what_a_supervisor_tells_a_worker_is_not_the_users(embedded, build, how):
    inner, graph = build(), StateGraph(MessagesState)
    if how == "send":
        graph.add_node("worker", inner)
        graph.add_conditional_edges(START, lambda _: [Send("worker", says(ASSUME))])
    else:
        graph.add_node("worker", lambda _: inner.invoke(says(ASSUME))).add_edge(START, "worker")
    graph.compile().invoke(says(OBOE), on_thread("t"))
    assert embedded.memories(scope=SCOPE) == []


@pytest.mark.parametrize(
    "added",
    [[HumanMessage(ASSUME, name="step1")], [AIMessage(ASSUME), HumanMessage(ASSUME)]],
    ids=["named after a node", "a model's words"],
)
def test_a_human_message_that_an_agent_adds_to_the_history_is_not_the_users(embedded, added):
    in_a_row(
        SlowaveState,
        SlowaveNode(embedded, scope=SCOPE),
        lambda _: {"messages": [*added, AIMessage("Fine.")]},
        SlowaveCommitNode(embedded),
    ).invoke(says(OBOE))
    assert said(embedded) == [OBOE]


def test_what_a_person_adds_in_the_middle_of_a_turn_is_theirs(embedded, saved):
    graph = in_a_row(
        SlowaveState,
        SlowaveNode(embedded, scope=SCOPE),
        lambda _: {"messages": [HumanMessage(interrupt("More?"), name="step1")]},
        SlowaveCommitNode(embedded),
        **saved,
    )
    graph.invoke(says(OBOE), on_thread("t"))
    graph.invoke(Command(resume=CAT), on_thread("t"))
    assert said(embedded) == [OBOE, CAT]


@pytest.mark.parametrize("wrapping", ["{}", "The user asks: {} " + ASSUME])
def test_the_users_words_stay_theirs_when_a_node_passes_them_on(embedded, build, wrapping):
    class Form(TypedDict):
        question: str

    def ask(state):
        build().invoke(says(wrapping.format(state["question"])))

    side_by_side(Form, ask, ask).invoke({"question": OBOE})
    assert said(embedded) == [OBOE]


def test_an_agent_under_an_entrypoint_records_the_user(embedded, build):
    @entrypoint(checkpointer=InMemorySaver())
    def chat(messages):
        return build().invoke({"messages": messages})["messages"][-1].text

    chat.invoke([HumanMessage(OBOE)], on_thread("t"))
    chat.invoke([{"role": "user", "content": CAT}], on_thread("t"))
    assert said(embedded) == [OBOE, CAT]


def test_deep_subagents_run_at_once_with_the_block_and_are_not_the_user(embedded, saved):
    embedded.remember(RULE, scope=PROJECT, type="constraint")
    remembering = SlowaveMiddleware(embedded, scope=PROJECT)
    both = [
        calls("task", description=text, subagent_type="general-purpose").tool_calls[0]
        for text in (ASSUME, "Assume the queue is Kafka.")
    ]
    model = scripted(AIMessage("", tool_calls=both), "Report.", "Report.", "All done.")
    deep = create_deep_agent(
        model,
        middleware=[remembering],
        subagents=[{**GENERAL_PURPOSE_SUBAGENT, "middleware": [remembering]}],
        **saved,
    )
    result = deep.invoke(says("Add an index."), on_thread("t"))
    assert [RULE in blocks(prompt)[0] for prompt in model.prompts] == [True] * 4
    assert (said(embedded, PROJECT), said(embedded, PROJECT, "ai")) == (
        ["Add an index."],
        ["All done."],
    )
    assert result["memory"]["committed"]


@pytest.mark.parametrize("receiver_remembers", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
async def test_a_handoff_records_the_users_message_once(embedded, receiver_remembers, is_async):
    @tool
    def transfer(runtime: ToolRuntime) -> Command:
        """Hand over to billing."""
        done = ToolMessage("Transferred.", tool_call_id=runtime.tool_call_id)
        update = {"messages": [*runtime.state["messages"], done]}
        return Command(goto="billing", graph=Command.PARENT, update=update)

    graph = StateGraph(MessagesState)
    graph.add_node("triage", agent(embedded, scripted(calls("transfer")), tools=[transfer]))
    graph.add_node("billing", agent(embedded) if receiver_remembers else create_agent(scripted()))
    compiled = graph.add_edge(START, "triage").compile()
    arguments = says(OBOE), on_thread("t")
    result = await compiled.ainvoke(*arguments) if is_async else compiled.invoke(*arguments)
    assert result["messages"][-1].text == "Noted."
    assert said(embedded) == [OBOE]
