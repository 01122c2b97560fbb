"""Only the surviving branch of a thread is recalled, and a shortened history loses nothing."""

import pytest
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage, RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from langchain_slowave import SlowaveMiddleware, SlowaveNode

from .scripted import SCOPE, blocks, calls, chat_graph, on_thread, says, scripted, stored

THREAD = on_thread("t")
OBOE, SKODA, VOLVO, CAT = (
    "I play the oboe.",
    "I drive a Skoda.",
    "I drive a Volvo.",
    "I have a cat.",
)


def agent(memory, model, run):
    return create_agent(model, middleware=[SlowaveMiddleware(memory, scope=SCOPE)], **run)


@pytest.fixture(params=["nodes", "middleware", "nested nodes", "nested middleware"])
def build(request, embedded):
    def compiled(model):
        run = {"checkpointer": InMemorySaver()}
        build = chat_graph if "nodes" in request.param else agent
        if "nested" not in request.param:
            return build(embedded, model, run=run)
        parent = StateGraph(MessagesState).add_node("agent", build(embedded, model, run={}))
        return parent.add_edge(START, "agent").compile(**run)

    return compiled


def checkpoints(graph, last_text):
    """Those at which this is the newest message, earliest first."""
    history = reversed(list(graph.get_state_history(THREAD)))
    return [
        s for s in history if [m.text for m in s.values.get("messages", ())][-1:] == [last_text]
    ]


def block(memory):
    request = says("Where were we with my car?")
    return SlowaveNode(memory, scope=SCOPE).invoke(request)["memory"]["prompt"]


def chat(graph, *texts):
    for text in texts:
        graph.invoke(says(text), THREAD)


@pytest.mark.parametrize("step", [0, -1], ids=["before recall", "after recall"])
@pytest.mark.parametrize("earlier", [[], [OBOE]], ids=["first turn", "later turn"])
def test_a_regenerated_reply_takes_the_place_of_the_first(embedded, build, earlier, step):
    model = scripted(
        *["Fine."] * len(earlier), "Skodas are thrifty.", "Miaow.", "Skodas are roomy."
    )
    graph = build(model)
    chat(graph, *earlier, SKODA, CAT)
    graph.invoke(None, checkpoints(graph, SKODA)[step].config)
    assert not any(word in str(blocks(model.prompts[-1])) for word in ("thrifty", "cat"))
    assert stored(embedded, type="message")[-2:] == [SKODA, "Skodas are roomy."]
    chat(graph, "I moved to Graz.")
    assert len(stored(embedded, type="message")) == 2 * len(earlier) + 4


@pytest.mark.parametrize("same_id", [True, False])
@pytest.mark.parametrize("earlier", [[], [OBOE]], ids=["first turn", "later turn"])
def test_an_edit_leaves_the_old_message_and_all_that_followed(embedded, build, earlier, same_id):
    model = scripted()
    graph = build(model)
    chat(graph, *earlier, SKODA, CAT)
    before = checkpoints(graph, SKODA)[0]
    old = before.values["messages"][-1].id
    edit = [HumanMessage(VOLVO, id=old)] if same_id else [RemoveMessage(old), HumanMessage(VOLVO)]
    graph.invoke(None, graph.update_state(before.config, {"messages": edit}))
    assert not any(word in str(blocks(model.prompts[-1])) for word in ("Skoda", "cat"))
    assert [text for text in stored(embedded, type="message") if text != "Noted."] == [
        *earlier,
        VOLVO,
    ]
    prompt = block(embedded)
    assert ("Volvo" in prompt, "Skoda" in prompt, "cat." in prompt) == (True, False, False)


def test_going_back_to_a_branch_brings_it_back(embedded, build):
    graph = build(scripted("Fine.", "Thrifty.", "Roomy."))
    chat(graph, OBOE, SKODA)
    first_branch = graph.get_state(THREAD).config
    graph.invoke(says(VOLVO), checkpoints(graph, "Fine.")[-1].config)
    assert SKODA not in stored(embedded)
    graph.invoke(says(CAT), first_branch)
    assert stored(embedded, type="message") == [OBOE, "Fine.", SKODA, "Thrifty.", CAT, "Noted."]


def test_what_the_model_stored_on_an_abandoned_branch_goes_with_it(embedded, saved):
    model = scripted("Fine.", calls("slowave_remember", content="The user drives a Skoda."))
    graph = agent(embedded, model, saved)
    chat(graph, OBOE, SKODA)
    graph.invoke(says(VOLVO), checkpoints(graph, "Fine.")[-1].config)
    assert "Skoda" not in str(blocks(model.prompts[-1])) + str(stored(embedded))


@pytest.mark.parametrize(
    "kept", [slice(0), slice(2), slice(-2, None)], ids=["none", "head", "tail"]
)
def test_a_trimmed_history_is_no_fork(embedded, build, kept):
    graph = build(scripted())
    chat(graph, OBOE, SKODA)
    history = graph.get_state(THREAD).values["messages"][kept]
    trimmed = [RemoveMessage(REMOVE_ALL_MESSAGES), *history, HumanMessage(CAT)]
    graph.invoke({"messages": trimmed}, graph.get_state(THREAD).config)
    assert {OBOE, SKODA, CAT} <= set(stored(embedded))


def test_a_thread_whose_checkpoints_were_lost_is_no_fork(embedded, build):
    for text in (OBOE, SKODA):
        chat(build(scripted()), text)
    chat(chat_graph(embedded), CAT, VOLVO)
    assert {OBOE, SKODA, CAT, VOLVO} <= set(stored(embedded))


@pytest.mark.parametrize("durability", ["async", "sync"])
def test_a_fork_is_seen_when_the_thread_goes_on_from_its_new_end(embedded, build, durability):
    graph = build(scripted("Fine.", "Thrifty."))
    chat(graph, OBOE, SKODA, CAT)
    graph.update_state(checkpoints(graph, "Fine.")[-1].config, {"messages": []})
    graph.invoke(says(VOLVO), THREAD, durability=durability)
    chat(graph, "Thanks.")
    assert [one for one in stored(embedded, type="message") if one != "Noted."] == [
        OBOE,
        "Fine.",
        VOLVO,
        "Thanks.",
    ]


async def test_a_fork_is_seen_in_an_async_checkpointer(embedded, tmp_path):
    async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "saved")) as saver:
        parent = StateGraph(MessagesState).add_node("agent", agent(embedded, scripted(), {}))
        graph, ends = parent.add_edge(START, "agent").compile(saver), []
        for text in (OBOE, SKODA):
            await graph.ainvoke(says(text), THREAD)
            ends.append(await graph.aget_state(THREAD))
        await graph.ainvoke(says(VOLVO), ends[0].config)
    assert stored(embedded, type="message") == [OBOE, "Noted.", VOLVO, "Noted."]


def test_a_fork_is_seen_in_a_checkpointer_that_locks_while_it_lists(embedded, tmp_path):
    with SqliteSaver.from_conn_string(str(tmp_path / "saved")) as saver:
        parent = StateGraph(MessagesState).add_node("agent", agent(embedded, scripted("Fine."), {}))
        graph = parent.add_edge(START, "agent").compile(saver)
        chat(graph, OBOE, SKODA, CAT)
        graph.invoke(says(VOLVO), checkpoints(graph, "Fine.")[-1].config, durability="sync")
    assert stored(embedded, type="message") == [OBOE, "Fine.", VOLVO, "Noted."]


def test_a_message_that_is_changed_in_place_loses_its_old_words(embedded, build):
    graph = build(scripted())
    chat(graph, SKODA, CAT)
    old = graph.get_state(THREAD).values["messages"][0].id
    graph.update_state(THREAD, {"messages": [HumanMessage(VOLVO, id=old)]})
    chat(graph, OBOE)
    assert sorted(stored(embedded, type="message")) == sorted([VOLVO, CAT, OBOE, *["Noted."] * 3])
    prompt = block(embedded)
    assert ("Volvo" in prompt, "Skoda" in prompt) == (True, False)


def test_what_the_model_stored_from_words_that_are_changed_in_place_goes_too(embedded, saved):
    claims = [{"content": "The user drives a Skoda."}, {"content": "The user has a cat."}]
    graph = agent(embedded, scripted(calls("slowave_remember", memories=claims)), saved)
    chat(graph, f"{SKODA} {CAT}")
    old = graph.get_state(THREAD).values["messages"][0].id
    graph.update_state(THREAD, {"messages": [HumanMessage(f"{VOLVO} {CAT}", id=old)]})
    chat(graph, OBOE)
    assert stored(embedded, type="fact") == ["The user has a cat."]
    assert "Skoda" not in block(embedded)
