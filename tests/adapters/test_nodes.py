"""The recall and commit nodes in a graph."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import pytest
from blockbuster import blockbuster_ctx
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.func import entrypoint
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from pydantic import BaseModel

from langchain_slowave import (
    InvalidInputError,
    Slowave,
    SlowaveCommitNode,
    SlowaveMiddleware,
    SlowaveNode,
    SlowaveRetriever,
    SlowaveState,
    SlowaveToolkit,
    with_memory,
)

from .scripted import (
    DINNER,
    SCOPE,
    VEGAN,
    blocks,
    bytes_on_disk,
    chat_graph,
    contents,
    matched,
    on_thread,
    says,
    scripted,
    stored,
)

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}

RESUME = """
import sys
from langgraph.checkpoint.sqlite import SqliteSaver
from langchain_slowave import Slowave
from tests.adapters.scripted import chat_graph, on_thread
with SqliteSaver.from_conn_string(sys.argv[2]) as saver, Slowave(sys.argv[1]) as memory:
    graph = chat_graph(memory, scope="user:{user_id}", run={"checkpointer": saver})
    graph.invoke(None, on_thread("t"))
"""


def test_a_later_thread_recalls_an_earlier_one(memory, saved):
    model = scripted()
    graph = chat_graph(memory, model, run=saved)
    first = graph.invoke(says(VEGAN), on_thread("monday"))["memory"]
    assert (first["memory_state"], first["scope"]) == ("cold_start", SCOPE)
    result = graph.invoke(says(DINNER), on_thread("tuesday"))
    assert VEGAN in blocks(model.prompts[-1])[0]
    assert matched(result["memory"]) == [VEGAN]
    unrelated = graph.invoke(says("Compute 17 times 23"), on_thread("wednesday"))
    assert matched(unrelated["memory"]) == []
    assert blocks(result["messages"]) == []
    assert json.loads(json.dumps(result["memory"])) == result["memory"]


def test_a_thread_is_one_continuity_with_one_summary(embedded, saved):
    graph = chat_graph(embedded, run=saved)
    first, second = (graph.invoke(says(text), on_thread(7))["memory"] for text in (VEGAN, DINNER))
    assert (first["continuity_state"], second["continuity_state"]) == ("started", "continued")
    assert first["session_id"] != second["session_id"]
    assert "vegan" not in second["prompt"]
    (summary,) = embedded.session_start(scope=SCOPE).sessionContext.recentSessions
    assert summary.outcome == "unknown"


def test_state_handed_back_without_a_checkpointer_continues_the_conversation(embedded):
    graph = chat_graph(embedded)
    state = graph.invoke(says(VEGAN))
    state["messages"].append(HumanMessage(DINNER))
    recalled = graph.invoke(state)["memory"]
    assert recalled["continuity_state"] == "continued"
    assert "vegan" not in recalled["prompt"]


def test_history_kept_by_the_caller_is_not_recalled_to_the_model(embedded):
    graph = chat_graph(embedded)
    graph.invoke(says(VEGAN))
    history = [("user", VEGAN), ("assistant", "Noted."), ("user", DINNER)]
    assert VEGAN not in contents(graph.invoke({"messages": history})["memory"])


def test_a_thread_that_records_nothing_is_still_one_continuity(embedded, saved):
    graph = chat_graph(embedded, run=saved, record=False)
    graph.invoke(says(VEGAN), on_thread("t"))
    assert graph.invoke(says(DINNER), on_thread("t"))["memory"]["continuity_state"] == "continued"


def test_the_outcome_comes_from_the_state(embedded):
    commit = SlowaveCommitNode(embedded, outcome=lambda state: state["messages"][-1].text)
    chat_graph(embedded, scripted("failure"), commit=commit, agent="chef").invoke(says(DINNER))
    briefing = embedded.session_start(scope=SCOPE)
    assert briefing.sessionContext.recentSessions[0].outcome == "failure"
    assert [agent.agent for agent in briefing.recentAgents] == ["chef"]


def test_the_task_may_be_a_key_or_a_callable_of_a_pydantic_state(embedded):
    class State(BaseModel):
        messages: Annotated[list, add_messages] = []
        memory: dict | None = None
        question: str

    embedded.remember(VEGAN, scope=SCOPE)
    for task in ("question", lambda state: state.question):
        result = chat_graph(embedded, schema=State, task=task).invoke({"question": DINNER})
        assert contents(result["memory"])[0] == VEGAN
    with pytest.raises(InvalidInputError, match="questoin"):
        chat_graph(embedded, schema=State, task="questoin").invoke({"question": DINNER})


def test_a_state_schema_without_memory_is_named(embedded):
    with pytest.raises(InvalidInputError, match="SlowaveState"):
        chat_graph(embedded, schema=MessagesState).invoke(says(DINNER))

    def answer(state: MessagesState):
        return {"messages": with_memory(state)}

    graph = StateGraph(SlowaveState).add_sequence([SlowaveNode(embedded, scope=SCOPE), answer])
    with pytest.raises(InvalidInputError, match="annotation"):
        graph.add_edge(START, "SlowaveNode").compile().invoke(says(DINNER))


def test_the_nodes_can_be_called_from_the_functional_api(embedded):
    @entrypoint()
    def chat(state):
        state |= SlowaveNode(embedded, scope="user:{user_id}").invoke(state)
        state["messages"].append(scripted().invoke(with_memory(state)))
        return SlowaveCommitNode(embedded).invoke(state)

    chat.invoke(says(VEGAN), context={"user_id": "ana"})
    assert sorted(stored(embedded, type="message")) == ["Noted.", VEGAN]


@pytest.mark.parametrize(
    "option",
    [
        {"mode": "fast"},
        {"recrod": False},
        {"limit": 0},
        {"max_prompt_chars": 10},
        {"on_unavailable": "x"},
    ],
)
def test_a_bad_option_is_refused_at_construction(embedded, option):
    with pytest.raises(InvalidInputError, match=next(iter(option))):
        SlowaveNode(embedded, scope=SCOPE, **option)


def test_a_turn_that_skipped_recall_is_neither_prompted_nor_recorded(embedded):
    embedded.remember(VEGAN, scope=SCOPE)
    state = chat_graph(embedded).invoke(says(DINNER))
    assert blocks(with_memory(state))
    state["messages"].append(HumanMessage("Someone else's words.", id="new"))
    assert blocks(with_memory(state)) == []
    assert SlowaveCommitNode(embedded).invoke(state) == {}


def test_only_the_text_of_content_blocks_is_used(embedded):
    thinking = {"type": "thinking", "thinking": "private musing", "signature": "s"}
    reply = AIMessage([thinking, {"type": "text", "text": "A fine salad."}])
    graph = chat_graph(embedded, scripted(reply))
    graph.invoke(says([{"type": "text", "text": "This is my lunch."}, IMAGE]))
    embedded.remember("Reply in French.", scope=SCOPE, type="constraint")
    for messages in ([HumanMessage([IMAGE])], [HumanMessage("\x00")], []):
        recalled = graph.invoke({"messages": messages})["memory"]
        assert recalled["memories"] == []
        assert "Reply in French." in recalled["prompt"]
    assert sorted(stored(embedded, type="message")) == ["A fine salad.", "This is my lunch."]


def test_a_very_long_message_is_cued_on_and_recorded_in_pieces(embedded):
    embedded.remember(VEGAN, scope=SCOPE)
    result = chat_graph(embedded).invoke(says(f"Hello.{' ' * 110_000}Is the user vegan?"))
    assert VEGAN in matched(result["memory"])
    assert any(text.endswith("Is the user vegan?") for text in stored(embedded, type="message"))


def test_a_thin_follow_up_draws_on_the_previous_turn(embedded, saved):
    fact = "The Halden warehouse ships on Tuesdays."
    others = ["Invoices are paid monthly.", "The logo is teal.", VEGAN]
    embedded.remember_many([{"content": text} for text in (fact, *others)], scope=SCOPE)
    graph = chat_graph(embedded, scripted("Two: Norvik and Halden."), run=saved, mode="none")
    graph.invoke(says("Which warehouses do we ship from?"), on_thread("t"))
    assert fact in contents(graph.invoke(says("and the second one?"), on_thread("t"))["memory"])


def test_a_fact_repeated_for_twenty_turns_still_ranks_first(embedded):
    embedded.remember(VEGAN, scope=SCOPE)
    graph = chat_graph(embedded, scripted(*[VEGAN] * 20))
    for turn in range(20):
        graph.invoke(says(DINNER), on_thread(turn))
    recalled = graph.invoke(says(DINNER), on_thread("last"))["memory"]
    assert recalled["memories"][0]["type"] == "fact"
    assert contents(recalled).count(VEGAN) == 1
    assert stored(embedded, type="fact") == [VEGAN]


def test_record_false_keeps_no_message_or_task_text(embedded, tmp_path):
    graph = chat_graph(embedded, scripted("Goodbye zebrafish."), record=False)
    session = graph.invoke(says("Hello zebrafish."), on_thread("t"))["memory"]["session_id"]
    assert embedded.session_state(session, scope=SCOPE) == "closed"
    assert b"zebrafish" not in bytes_on_disk(tmp_path / "store")


def test_secrets_in_a_recorded_turn_are_masked_on_disk(embedded, tmp_path):
    key, password = "sk-proj-" + "a1B2" * 8, "hunter2hunter2"
    text = f"Use {key} and postgres://app:{password}@db.example.com/main"
    options = {"initial_goal": lambda state: text, "task_context": {"note": text}}
    chat_graph(embedded, scripted(text), **options).invoke(says(text), on_thread("t"))
    on_disk = bytes_on_disk(tmp_path / "store")
    assert b"db.example.com" in on_disk
    assert key.encode() not in on_disk
    assert password.encode() not in on_disk


def test_a_turn_resumed_in_a_new_process_and_replayed_counts_once(embedded, tmp_path):
    database = str(tmp_path / "checkpoints.sqlite")
    with SqliteSaver.from_conn_string(database) as saver:
        run = {"checkpointer": saver, "interrupt_before": ["commit"]}
        graph = chat_graph(embedded, scope="user:{user_id}", run=run)
        paused = graph.invoke(says(VEGAN), on_thread("t"), context={"user_id": "ana"})
        before_commit = graph.get_state(on_thread("t")).config

        command = [sys.executable, "-c", RESUME, str(tmp_path / "store"), database]
        root = Path(__file__).parents[2]
        assert subprocess.run(command, cwd=root, capture_output=True, text=True).stderr == ""
        resumed = graph.get_state(on_thread("t")).values
        assert resumed["memory"] == paused["memory"] | {"committed": True}
        graph.invoke(None, before_commit)
    assert sorted(stored(embedded, type="message")) == ["Noted.", VEGAN]
    assert len(stored(embedded, type="episode")) == 1


async def test_a_first_call_that_is_async_never_blocks_the_loop(tmp_path):
    with blockbuster_ctx():
        memory = Slowave(tmp_path / "store")
        (remember,) = SlowaveToolkit(memory, scope=SCOPE).get_tools(names=["slowave_remember"])
        graph = chat_graph(memory)
        agent = create_agent(scripted(), middleware=[SlowaveMiddleware(memory, scope=SCOPE)])
        await graph.ainvoke(says("Hello."))
        await remember.ainvoke({"content": VEGAN})
        result = await agent.ainvoke(says(DINNER))
        documents = await SlowaveRetriever(memory=memory, scope=SCOPE).ainvoke("vegan")
    memory.close()
    assert VEGAN in matched(result["memory"])
    assert documents[0].page_content == VEGAN
