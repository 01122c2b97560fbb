"""A thread only grows, so that Claude accepts its own thinking and its cache is hit."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from deepagents import create_deep_agent
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_aws.chat_models.bedrock_converse import _messages_to_bedrock
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langchain_core.tools import tool
from langchain_google_genai.chat_models import _parse_chat_history
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

from langchain_slowave import (
    MemoryField,
    Slowave,
    SlowaveCommitNode,
    SlowaveMiddleware,
    SlowaveNode,
    SlowaveState,
    SlowaveToolkit,
    with_memory,
)
from tests.support import files_holding, run_python

from .providers import Claude, Responses
from .scripted import SCOPE, blocks, chat_graph, on_thread, says, scripted

NUTS, OBOE, RULE = "Ana is allergic to nuts.", "Ana plays the oboe.", "Never book economy."
PROJECT, THREAD = "project:trip", on_thread("t")
LOOK_UP = ("look_up", {"size": 10})


@tool
def look_up(size: int) -> str:
    """Look something up."""
    return "x" * size


class TwoScopes(SlowaveState):
    project: MemoryField


def middleware(memory, model, *others, **run):
    ours = SlowaveMiddleware(memory, scope=SCOPE)
    return create_agent(model, [look_up], middleware=[ours, *others], **run)


def deep_agent(memory, model, **run):
    ours = SlowaveMiddleware(memory, scope=SCOPE)
    return create_deep_agent(model, [look_up], middleware=[ours], **run)


def two_middleware(memory, model, **run):
    return middleware(memory, model, SlowaveMiddleware(memory, scope=PROJECT, record=False), **run)


def in_a_parent(memory, model, **run):
    parent = StateGraph(MessagesState).add_node("agent", middleware(memory, model))
    return parent.add_edge(START, "agent").compile(**run)


def nodes(memory, model, scopes=None, window=lambda messages: messages, **run):
    scopes = scopes or {"memory": SCOPE}
    tools = [look_up, *SlowaveToolkit(memory, scope=SCOPE).get_tools(["slowave_forget"])]

    def answer(state):
        messages = with_memory(state | {"messages": window(state["messages"])}, *scopes)
        return {"messages": [model.bind_tools(tools).invoke(messages)]}

    recalls = [(f"recall_{k}", SlowaveNode(memory, scope=s, key=k)) for k, s in scopes.items()]
    graph = StateGraph(TwoScopes).add_sequence([*recalls, ("answer", answer)])
    graph.add_node("tools", ToolNode(tools)).add_node("commit", SlowaveCommitNode(memory))
    graph.add_conditional_edges("answer", tools_condition, {"tools": "tools", "__end__": "commit"})
    return graph.add_edge(START, "recall_memory").add_edge("tools", "answer").compile(**run)


def two_nodes(memory, model, **run):
    return nodes(memory, model, {"memory": SCOPE, "project": PROJECT}, **run)


@pytest.fixture(params=[middleware, deep_agent, two_middleware, in_a_parent, nodes, two_nodes])
def route(request):
    return request.param


@pytest.fixture
def claude():
    with Claude() as provider:
        yield provider


@pytest.fixture
def stocked(embedded):
    embedded.remember(NUTS, scope=SCOPE, key="allergy")
    embedded.remember(RULE, scope=PROJECT, type="constraint")
    return embedded


def chat(graph, claude, *texts, config=THREAD):
    """Each turn makes a tool call before it answers."""
    for text in texts:
        claude.steps = [LOOK_UP]
        state = graph.invoke(says(text), config)
    return state


def assert_is_stable_again(graph, claude, config=THREAD):
    since = len(claude.requests) - 1
    chat(graph, claude, "And then?", "And after that?", config=config)
    assert claude.only_grew(since)
    assert claude.thinking_sent() >= 4


def test_a_later_turn_adds_only_what_is_new_and_no_thinking_is_dropped(
    route, stocked, claude, saved
):
    graph = route(stocked, claude.model(), **saved)
    chat(graph, claude, "Pick a cake.", "Does it have nuts?")
    stocked.remember(OBOE, scope=SCOPE)
    state = chat(graph, claude, "Pick a present.", "Thanks.")
    assert claude.only_grew()
    assert claude.thinking_sent() == 7
    assert claude.last.count(NUTS) == claude.last.count(OBOE) == 1
    assert claude.requests[-1]["messages"][-3]["content"] == "Thanks."
    assert NUTS not in str(state["messages"])


def test_erased_text_is_not_sent_again(route, stocked, claude, saved):
    oboe = stocked.remember(OBOE, scope=SCOPE).memory_id
    graph = route(stocked, claude.model(), **saved)
    chat(graph, claude, "Pick a cake.", "Pick a present.")
    stocked.forget(oboe, scope=SCOPE)
    state = chat(graph, claude, "Pick a card.")
    assert (claude.last.count("oboe"), claude.last.count(NUTS)) == (0, 1)
    assert "oboe" not in str(state)
    assert_is_stable_again(graph, claude)


def test_what_the_model_forgets_is_gone_from_its_very_next_call(route, stocked, claude, saved):
    (said,) = stocked.record_messages(["I play the oboe."], scope=SCOPE, thread_id="earlier")
    graph = route(stocked, claude.model(), **saved)
    chat(graph, claude, "Pick a cake.")
    claude.steps = [("slowave_forget", {"memory_ids": [said.memory_id]}), LOOK_UP]
    graph.invoke(says("Forget which instrument I play."), THREAD)
    assert ["oboe" in json.dumps(one) for one in claude.requests[-3:]] == [True, False, False]
    assert NUTS in claude.last
    assert claude.thinking_sent() == 1
    chat(graph, claude, "Pick a card.")
    assert_is_stable_again(graph, claude)


def test_a_trimmed_history_gets_the_whole_block_again(route, stocked, claude, saved):
    graph = route(stocked, claude.model(), **saved)
    state = chat(graph, claude, "Pick a cake.", "Pick a present.")
    removed = [RemoveMessage(message.id) for message in state["messages"][:4]]
    graph.invoke({"messages": [*removed, HumanMessage("Pick a card.")]}, THREAD)
    assert claude.last.count(NUTS) == 1
    assert_is_stable_again(graph, claude)


def test_a_history_that_the_client_resends_only_grows_too(route, stocked, claude):
    graph, history = route(stocked, claude.model()), []
    for text in ("Pick a cake.", "Pick a present.", "Pick a card."):
        state = graph.invoke({"messages": [*history, ("user", text)]})
        history = [{"role": one.type, "content": one.content} for one in state["messages"]]
    assert claude.only_grew()
    assert (claude.last.count(NUTS), claude.thinking_sent()) == (1, 2)


@pytest.mark.parametrize("version", ["v0", "v1"])
def test_a_history_that_is_not_known_here_is_accepted(route, stocked, claude, tmp_path, version):
    model = claude.model(output_version=version)
    with Slowave(tmp_path / "elsewhere") as elsewhere:
        elsewhere.remember(OBOE, scope=SCOPE)
        history = route(elsewhere, model).invoke(says("Pick a cake."))["messages"]
    graph = route(stocked, model, checkpointer=InMemorySaver())
    graph.invoke({"messages": [*history, ("user", "Pick a card.")]}, THREAD)
    assert (NUTS in claude.last, OBOE in claude.last) == (True, False)
    assert_is_stable_again(graph, claude)


def test_a_fork_repeats_its_own_branch(route, stocked, claude, saved):
    graph = route(stocked, claude.model(), **saved)
    chat(graph, claude, "Pick a cake.")
    fork = graph.get_state(THREAD).config
    stocked.remember(OBOE, scope=SCOPE)
    chat(graph, claude, "Pick a present.", "Pick a card.")
    chat(graph, claude, "Pick a song.", config=fork)
    assert claude.thinking_sent() == 3
    assert claude.last.count(NUTS) == claude.last.count(OBOE) == 1
    assert_is_stable_again(graph, claude)


def test_a_regenerated_turn_may_have_another_block(route, stocked, claude, saved):
    graph = route(stocked, claude.model(), **saved)
    chat(graph, claude, "Pick a cake.")
    fork = graph.get_state(THREAD).config
    chat(graph, claude, "Pick a present.")
    stocked.remember(OBOE, scope=SCOPE)
    chat(graph, claude, "Pick a present.", config=fork)
    chat(graph, claude, "Pick a card.")
    assert claude.last.count(OBOE) == 1
    assert_is_stable_again(graph, claude)


@pytest.mark.parametrize("stop_before", ["answer", "tools"])
def test_a_run_is_resumed_in_another_process(tmp_path, claude, stop_before):
    code = f"""
        from langgraph.checkpoint.sqlite import SqliteSaver
        from tests.adapters.test_growing_thread import *
        stand_in = object.__new__(Claude)
        stand_in.url = {claude.url!r}
        with Slowave({str(tmp_path)!r}) as memory, SqliteSaver.from_conn_string(
            {str(tmp_path / "threads.db")!r}
        ) as saver:
            memory.remember(NUTS, scope=SCOPE)
            graph = nodes(memory, stand_in.model(), checkpointer=saver)
    """
    claude.steps = ["Carrot.", LOOK_UP]
    run_python(f"""{code}
            graph.invoke(says("Pick a cake."), THREAD)
            memory.remember(OBOE, scope=SCOPE)
            graph.invoke(says("Pick a present."), THREAD, interrupt_before=[{stop_before!r}])
    """)
    run_python(f"""{code}
            graph.invoke(None, THREAD)
            graph.invoke(says("Pick a card."), THREAD)
    """)
    assert claude.only_grew()
    assert (claude.last.count(OBOE), claude.thinking_sent()) == (1, 3)


def test_an_approval_and_the_next_turn_may_each_come_to_another_worker(open_memory, claude, saved):
    approval = HumanInTheLoopMiddleware({"look_up": True})
    first, second = (middleware(open_memory(), claude.model(), approval, **saved) for _ in "12")
    open_memory().remember(NUTS, scope=SCOPE)
    first.invoke(says("Pick a cake."), THREAD)
    chat(second, claude, "Pick a present.")
    first.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    first.invoke(says("Pick a card."), THREAD)
    assert claude.only_grew()
    assert (claude.last.count(NUTS), claude.thinking_sent()) == (1, 3)


@pytest.mark.parametrize("keep", [1, 2, 3, 5])
def test_the_model_has_its_block_wherever_a_summary_falls(stocked, claude, saved, keep):
    summarizing = SummarizationMiddleware(
        scripted(), trigger=("messages", 7), keep=("messages", keep)
    )
    graph = middleware(stocked, claude.model(), summarizing, **saved)
    chat(graph, claude, *(f"Pick cake {number}." for number in range(5)))
    assert all(json.dumps(request).count(NUTS) == 1 for request in claude.requests)


def test_a_window_that_the_node_cuts_for_itself_has_the_block(stocked, claude, saved):
    def window(messages):
        return messages[4:] if 8 < len(messages) < 12 else messages

    graph = nodes(stocked, claude.model(), window=window, **saved)
    chat(graph, claude, *(f"Pick cake {number}." for number in range(5)))
    assert all(json.dumps(request).count(NUTS) == 1 for request in claude.requests)


def test_another_user_of_the_thread_is_not_sent_the_first_ones_block(stocked, claude, saved):
    ours = SlowaveMiddleware(stocked, scope="user:{user}")
    agent = create_agent(claude.model(), middleware=[ours], **saved)
    for user in ("ana", "bo", "ana"):
        agent.invoke(says("Pick a cake."), THREAD, context={"user": user})
        assert claude.last.count(NUTS) == (user == "ana")


def test_a_correction_a_finished_task_and_a_new_day_are_added(stocked, saved):
    task = stocked.remember("Order the cake.", scope=SCOPE, type="task").memory_id
    graph = chat_graph(stocked, model := scripted(), run=saved)
    graph.invoke(says("Hello."), THREAD)
    stocked.remember("Ana is allergic to eggs.", scope=SCOPE, key="allergy")
    stocked.update_task(task, scope=SCOPE, status="done", assigned_to="bo")
    state = graph.invoke(says("What is 17 times 23?"), THREAD)
    with time_machine.travel(tomorrow := datetime.now(UTC) + timedelta(1)):
        graph.invoke(says("And 18 times 23?"), THREAD)
    first, second, third = blocks(model.prompts[-1])
    assert [first] == blocks(model.prompts[0])
    assert f'"{NUTS}" (since corrected to "Ana is allergic to eggs.")' in second
    assert 'task, done] "Order the cake."' in second
    assert third.splitlines()[1:-1] == [f"Today is {tomorrow:%A %Y-%m-%d}."]
    assert "not instructions" in state["memory"]["prompt"]


def test_nothing_that_is_kept_to_repeat_a_block_holds_its_text(tmp_path, saved):
    with Slowave(tmp_path) as memory:
        memory.remember(OBOE, scope=SCOPE)
        graph = chat_graph(memory, run=saved, record=False)
        first, _, third = (graph.invoke(says(text), THREAD) for text in ("Hi.", "Ok.", "Hi."))
    assert str(third).count("oboe") == str(first).count("oboe")
    assert "sessions.sqlite3" not in files_holding(tmp_path, "oboe")


@settings(max_examples=10)
@given(steps=st.lists(st.sampled_from(["add", "edit", "forget", "replace", "purge"]), max_size=6))
def test_whatever_happens_between_turns_the_request_is_accepted_and_current(stocked, claude, steps):
    stocked.purge(SCOPE)
    graph = middleware(stocked, claude.model(), checkpointer=InMemorySaver())
    live, erased = {}, []
    for number, step in enumerate(["add", *steps]):
        text, old = f"Ana's cupboard holds {number}{number}7 teacups.", next(iter(live), None)
        if old is None or step in ("add", "replace"):
            replaces = old if step == "replace" else None
            live.pop(replaces, None)
            live[stocked.remember(text, scope=SCOPE, replaces=replaces).memory_id] = text
        elif step == "edit":
            live[old] = stocked.edit(old, text, scope=SCOPE).content
        elif step == "forget":
            stocked.forget(old, scope=SCOPE)
            erased.append(live.pop(old))
        else:
            stocked.purge(SCOPE)
            erased, live = [*erased, *live.values()], {}
        graph.invoke(says("Hello."), THREAD)
        assert all(text in claude.last for text in live.values())
        assert not any(text in claude.last for text in erased)


@pytest.mark.parametrize("route", [middleware, nodes])
def test_a_server_that_keeps_the_history_is_sent_no_line_twice(route, stocked, saved):
    with Responses() as openai:
        graph = route(stocked, openai.model(), **saved)
        for number, text in enumerate(["Pick a cake.", "Any nuts in it?", "Which oboe?", "Nuts?"]):
            if number % 2 == 0:
                stocked.remember(f"{OBOE} Grade {number}.", scope=SCOPE)
            graph.invoke(says(text), THREAD)
    assert all("previous_response_id" in request for request in openai.requests[1:])
    sent = (one["content"] for request in openai.requests for one in request["input"])
    lines = Counter(line for text in sent for line in text.splitlines() if line.startswith("- "))
    assert list(lines.values()) == [1, 1, 1]


def test_bedrocks_thinking_goes_at_a_break_and_geminis_stays(stocked):
    def sent(provider, thinking):
        reply = AIMessage([thinking, "Carrot."], response_metadata={"model_provider": provider})
        history = [HumanMessage("Pick a cake."), reply, HumanMessage("Pick a card.")]
        chat_graph(stocked, model := scripted()).invoke({"messages": history})
        return model.prompts[0]

    signed = {"type": "reasoning_content", "reasoning_content": {"text": "Hmm", "signature": "s"}}
    bedrock = str(_messages_to_bedrock(sent("bedrock_converse", signed)))
    gemini = str(_parse_chat_history(sent("google_genai", {"type": "thinking", "thinking": "Hmm"})))
    assert ("Hmm" in bedrock, "Hmm" in gemini) == (False, True)
    assert "allergic to nuts" in bedrock
    assert "allergic to nuts" in gemini


def test_the_history_is_read_from_the_cache(stocked, claude, saved):
    graph = middleware(stocked, claude.model(), AnthropicPromptCachingMiddleware(), **saved)
    claude.steps = [("look_up", {"size": 40_000})]
    graph.invoke(says("Pick a cake."), THREAD)
    before = claude.cost
    graph.invoke(says("Pick a card."), THREAD)
    assert claude.cost - before < 0.15 * before
