"""The right words are recorded in nested, resumed, cached and off-the-record runs."""

import operator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIDetectionError, PIIMiddleware, wrap_model_call
from langchain.tools import tool
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import CachePolicy, Command, interrupt

from langchain_slowave import (
    InvalidInputError,
    SlowaveMiddleware,
    SlowaveNode,
    SlowaveState,
    backfill,
    with_memory,
)

from .scripted import SCOPE, blocks, calls, chat_graph, on_thread, says, scripted, stored
from .test_several_agents import ASSUME, CAT, OBOE, agent, in_a_row, said

OFF = {"slowave_record": False}


class Form(TypedDict, total=False):
    question: str
    plan: str
    messages: Annotated[list, operator.add]


@pytest.fixture(params=[agent, chat_graph], ids=["middleware", "nodes"])
def inner(request, embedded):
    return request.param(embedded, scripted())


@pytest.fixture(params=["middleware", "nodes"])
def build(request, embedded):
    def compiled(model, **options):
        run = {"checkpointer": InMemorySaver()}
        if request.param == "nodes":
            return chat_graph(embedded, model, run=run, **options)
        middleware = [SlowaveMiddleware(embedded, scope=SCOPE, **options)]
        return create_agent(model, middleware=middleware, **run)

    return compiled


def block_for(memory, request):
    return SlowaveNode(memory, scope=SCOPE).invoke(says(request))["memory"]["prompt"]


def assert_findable_and_not_the_users(memory, text):
    assert said(memory) == said(memory, role="ai") == []
    assert text in [one.content for one in memory.recall(text, scope=SCOPE).memories]
    assert text not in block_for(memory, text) + block_for(memory, "What do you know about me?")
    assert text not in memory.session_start(scope=SCOPE, mode="deep").model_dump_json()
    assert memory.memories(scope=SCOPE, standing=True) == []


def fails_once():
    failures = [RuntimeError("down")]

    def step(_):
        if failures:
            raise failures.pop()
        return {}

    return step


@pytest.mark.parametrize("pause", ["approval", "two approvals", "breakpoint", "error"])
@pytest.mark.parametrize("durability", ["async", "exit"])
def test_a_request_outside_messages_is_recorded_after_a_pause(embedded, inner, pause, durability):
    def approve(_):
        interrupt("Go ahead?")

    def ask(state):
        inner.invoke(says(f"{state['plan']} The user says: {state['question']}"))

    gates = {"approval": [approve], "two approvals": [approve] * 2, "error": [fails_once()]}
    steps = [lambda _: {"plan": ASSUME}, *gates.get(pause, ()), ask]
    stop = ["step1"] if pause == "breakpoint" else []
    graph = in_a_row(Form, *steps, checkpointer=InMemorySaver(), interrupt_before=stop)
    run = partial(graph.invoke, config=on_thread("t"), durability=durability)
    if pause == "error":
        with pytest.raises(RuntimeError):
            run({"question": OBOE})
    else:
        run({"question": OBOE})
    while graph.get_state(on_thread("t")).next:
        run(Command(resume="yes") if "approval" in pause else None)
    assert stored(embedded, type="message") == [OBOE, "Noted."]
    assert said(embedded) == [OBOE]


@pytest.mark.parametrize(
    "held",
    [
        [{"from": "bo@example.com", "body": "The invoice is attached, and it is due on Friday."}],
        [{"role": "sender", "content": "Please pay."}, {"type": "sms"}, 7, None, (1, 2, 3)],
        ["12:00 the worker started, and found its queue empty"],
        [AIMessage("Routing."), HumanMessage("step one is done")],
    ],
    ids=["e-mails", "odd things", "log lines", "log messages"],
)
def test_whatever_the_outer_messages_hold_the_request_is_recorded(embedded, inner, held):
    def ask(state):
        inner.invoke(says(f"{state['question']}\n{state['messages'][0]}"))

    in_a_row(Form, ask).invoke({"question": OBOE, "messages": held})
    assert said(embedded) == [OBOE]


def test_words_that_a_node_fetched_are_kept_out_of_the_profile(embedded, inner):
    in_a_row(Form, lambda _: inner.invoke(says(OBOE)) and {}).invoke({"question": "ticket-7"})
    assert_findable_and_not_the_users(embedded, OBOE)
    embedded.forget_where(scope=SCOPE, containing="oboe")
    assert stored(embedded) == []


@pytest.mark.parametrize("text", [ASSUME, OBOE])
async def test_a_node_with_a_timeout_is_seen_through(embedded, inner, text):
    async def instruct(_):
        await inner.ainvoke(says(text))

    graph = StateGraph(MessagesState).add_node(instruct, timeout=60).add_edge(START, "instruct")
    await graph.compile().ainvoke(says(OBOE))
    assert [one for one in stored(embedded, type="message") if one != "Noted."] == said(embedded)
    assert said(embedded) == [OBOE] * (text == OBOE)


def test_a_subagent_on_a_thread_of_its_own_does_not_speak_for_the_user(embedded, inner):
    graph = in_a_row(MessagesState, lambda _: inner.invoke(says(ASSUME), on_thread("own")) and {})
    graph.invoke(says(OBOE), on_thread("t"))
    assert_findable_and_not_the_users(embedded, ASSUME)


def test_a_tools_subagent_on_a_thread_of_its_own_records_nothing(embedded, inner):
    @tool
    def delegate() -> str:
        """Ask the worker."""
        return inner.invoke(says(ASSUME), on_thread("own"))["messages"][-1].text

    create_agent(scripted(calls("delegate")), [delegate]).invoke(says(OBOE), on_thread("t"))
    assert stored(embedded) == []


def test_a_mark_says_whose_words_they_are_where_we_cannot_tell(embedded, inner):
    def work(_):
        theirs = HumanMessage(CAT, additional_kwargs={"slowave_record": True})
        inner.invoke({"messages": [theirs]}, on_thread("own"))
        with ThreadPoolExecutor() as pool:
            ours = HumanMessage(ASSUME, additional_kwargs=OFF)
            pool.submit(inner.invoke, {"messages": [ours]}).result()

    in_a_row(MessagesState, work).invoke(says(OBOE))
    assert (stored(embedded, type="message"), said(embedded)) == ([CAT, "Noted."], [CAT])


@pytest.mark.parametrize("by_graph", [True, False])
def test_backfill_does_not_take_a_nodes_message_for_the_users(embedded, saved, by_graph):
    graph = in_a_row(
        MessagesState,
        lambda _: {"messages": [AIMessage("A draft."), HumanMessage(ASSUME)]},
        lambda _: {"messages": [HumanMessage(interrupt("More?")), AIMessage("Done.")]},
        **saved,
    )
    graph.invoke(says(OBOE), on_thread("t"))
    graph.invoke(Command(resume=CAT), on_thread("t"))
    backfill(embedded, graph if by_graph else saved["checkpointer"], scope=SCOPE)
    assert (said(embedded), said(embedded, role=None)) == ([OBOE, CAT], [ASSUME])


def test_backfill_leaves_out_what_a_guard_blocked_and_keeps_what_was_answered_late(embedded, saved):
    def down(_):
        raise RuntimeError("down")

    guard = PIIMiddleware("email", strategy="block")
    graph = create_agent(scripted(down), middleware=[guard], **saved)
    with pytest.raises(RuntimeError):
        graph.invoke(says(OBOE), on_thread("t"))
    graph.invoke(says(CAT), on_thread("t"))
    with pytest.raises(PIIDetectionError):
        graph.invoke(says("I am ana@example.com."), on_thread("t"))
    backfill(embedded, graph, scope=SCOPE)
    assert said(embedded) == [OBOE, CAT]


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
async def test_a_cached_node_never_gives_one_users_block_to_another(embedded, is_nested, is_async):
    for user in ("ana", "bo"):
        embedded.remember(f"The user's locker is {user}-7.", scope=f"user:{user}")
    model, recall = scripted(), SlowaveNode(embedded, scope="user:{user_id}")
    recall = in_a_row(SlowaveState, recall) if is_nested else recall
    graph = StateGraph(SlowaveState).add_node("recall", recall, cache_policy=CachePolicy())
    graph.add_node("answer", lambda state: {"messages": [model.invoke(with_memory(state))]})
    graph = graph.add_edge(START, "recall").add_edge("recall", "answer")
    graph, request = graph.compile(cache=InMemoryCache()), HumanMessage("My locker?", id="1")
    for user in ("ana", "bo"):
        arguments = {"messages": [request]}, {"configurable": {"user_id": user}}
        await graph.ainvoke(*arguments) if is_async else graph.invoke(*arguments)
    assert [("ana-7" in b, "bo-7" in b) for (b,) in map(blocks, model.prompts)] == [(1, 0), (0, 1)]


@pytest.mark.parametrize(
    "record", ["{keep}", lambda state: "cat" not in state["messages"][-1].text]
)
@pytest.mark.parametrize("fails", [False, True])
def test_one_run_can_be_off_the_record(embedded, build, record, fails):
    def answer(_):
        if fails:
            raise RuntimeError("down")
        return "Cats are fine."

    graph = build(scripted(answer), record=record)
    with pytest.raises(RuntimeError) if fails else nullcontext():
        graph.invoke(says(CAT), on_thread("t", keep="false"))
    graph.invoke(says(OBOE), on_thread("t"))
    backfill(embedded, graph, scope=SCOPE)
    assert stored(embedded, type="message") == [OBOE, "Noted."]


def test_a_value_that_record_cannot_take_is_refused(embedded, build):
    with pytest.raises(InvalidInputError, match="record"):
        build(scripted(), record="never")
    with pytest.raises(InvalidInputError, match="record"):
        build(scripted(), record="{keep}").invoke(says(CAT), on_thread("t", keep="never"))
    assert stored(embedded) == []


@pytest.mark.parametrize("is_nested", [False, True])
def test_marked_prompts_are_not_kept_and_the_real_chat_comes_back(embedded, inner, is_nested):
    def ask(state):
        inner.invoke(says(f"Do this: {state['messages'][-1].text}"))

    inner.invoke(says("Help me plan my trip to Kyoto."), on_thread("real"))
    before, graph = stored(embedded), in_a_row(MessagesState, ask) if is_nested else inner
    for hour in range(24):
        prompt = HumanMessage(f"Check the inbox at {hour}:00.", additional_kwargs=OFF)
        graph.invoke({"messages": [prompt]}, on_thread(hour))
    assert stored(embedded) == before
    assert "Kyoto" in block_for(embedded, "Let's pick up where we left off.")


def test_rewording_the_history_for_one_request_is_no_edit(embedded, saved):
    @wrap_model_call
    def hide_instruments(request, handler):
        hidden = [
            one.model_copy(update={"content": one.text.replace("oboe", "***")})
            for one in request.messages
        ]
        return handler(request.override(messages=hidden))

    middleware = [hide_instruments, SlowaveMiddleware(embedded, scope=SCOPE)]
    graph = create_agent(scripted(), middleware=middleware, **saved)
    for text in (OBOE, CAT):
        graph.invoke(says(text), on_thread("t"))
    assert said(embedded) == ["I play the ***.", CAT]


def scope_of(kind, state, runtime, name="ana"):
    return f"{kind}:{name}"


class Scoper:
    def __init__(self, kind):
        self.kind = kind

    def __call__(self, state, runtime):
        return f"{self.kind}:ana"


@pytest.mark.parametrize(
    "make",
    [
        lambda kind: partial(scope_of, kind),
        lambda kind: partial(lambda state, runtime, of: f"{of}:ana", of=kind),
        lambda kind: lambda state, runtime, of=kind: f"{of}:ana",
        Scoper,
        lambda kind: Scoper(kind).__call__,
    ],
)
def test_two_middleware_may_have_scopes_of_one_function(embedded, make):
    middleware = [SlowaveMiddleware(embedded, scope=make(kind)) for kind in ("user", "team")]
    create_agent(scripted(), middleware=middleware).invoke(says(OBOE))
    assert said(embedded) == said(embedded, "team:ana") == [OBOE]
    assert SlowaveMiddleware(embedded, scope=make("user")).name == middleware[0].name


@pytest.mark.parametrize(
    "block",
    [
        {"guardContent": {"text": {"text": OBOE}}},
        {"type": "guard_content", "text": OBOE},
    ],
)
def test_text_in_a_guarded_block_is_recorded(embedded, inner, block):
    inner.invoke(says([block]))
    assert said(embedded) == [OBOE]
