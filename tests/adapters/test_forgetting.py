"""Forgetting and purging from inside a run."""

import re

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool

from langchain_slowave import SlowaveMiddleware, Source
from tests.storage.raw import holders_of

from .scripted import SCOPE, blocks, calls, chat_graph, data_of, on_thread, says, scripted, stored


def agent_for(memory, model, **options):
    return create_agent(model, middleware=[SlowaveMiddleware(memory, scope=SCOPE)], **options)


def forgets(word):
    """A step that finds the id beside the word in the block, and has it forgotten."""

    def step(prompt):
        found = re.search(rf'{word}[^"]*"(?: \(private\))? \((sch_\d+)\)', blocks(prompt)[0])
        return calls("slowave_forget", memory_ids=[found[1]])

    return step


@pytest.mark.parametrize(
    ("told", "asked", "kept"),
    [
        (
            "I take sertraline. My son is six.",
            "Please forget that I take sertraline. I moved to Graz.",
            ["My son is six.", "I moved to Graz."],
        ),
        ("Ich nehme sertraline.", "Bitte vergiss, dass ich sertraline nehme.", []),
    ],
)
def test_the_model_can_forget_and_the_request_is_not_kept(place, memory, told, asked, kept):
    model = scripted("Noted.", forgets("sertraline"), "I no longer know about your sertraline.")
    agent_for(memory, model).invoke(says(told), on_thread(1))
    result = agent_for(memory, model).invoke(says(asked), on_thread(2))
    assert "sertraline" not in str(data_of(result["messages"], "slowave_forget"))
    assert stored(memory, type="message") == kept
    assert holders_of(place, "sertraline") == []


def test_the_tool_erases_only_what_it_was_shown_and_nothing_of_the_applications(embedded, tools):
    theirs = embedded.remember("The user takes sertraline.", scope=SCOPE).memory_id
    unseen = tools.data("slowave_remember", content="Recycling is on Tuesdays.")["memory_id"]
    assert "No session" in tools.error("slowave_forget", memory_ids=[unseen])["message"]
    session = tools.activate("What does the user take?")["session_id"]
    for memory_id, cause in ((theirs, "application"), (unseen, "not shown")):
        error = tools.error("slowave_forget", memory_ids=[memory_id], session_id=session)
        assert (error["code"], cause in error["message"]) == ("forbidden", True)
    tools.data("slowave_recall", query="recycling", session_id=session)
    assert tools.data("slowave_forget", memory_ids=unseen, session_id=session)["erased"] == [unseen]


def test_the_tool_spares_the_applications_copy_and_stops_at_twenty(embedded, tools):
    embedded.remember("Crate 0 is full.", scope=SCOPE, type="constraint")
    session = tools.activate()["session_id"]
    crates = [{"content": f"Crate {n} is full."} for n in range(21)]
    where = {"scope": SCOPE, "session_id": session, "source": Source(source_kind="agent")}
    ids = [result.memory_id for result in embedded.remember_many(crates, **where)]
    tools.data("slowave_forget", memory_ids=ids[:15], session_id=session)
    assert "20" in tools.error("slowave_forget", memory_ids=ids[15:], session_id=session)["message"]
    assert len(stored(embedded)) == 7


def test_a_forget_while_the_model_answers_keeps_its_quotation_out(place, memory, open_memory):
    claim = memory.remember("The vault code is zebrafish.", scope=SCOPE).memory_id

    def answers(_):
        open_memory().forget(claim, scope=SCOPE)
        return "It is zebrafish."

    chat_graph(memory, scripted(answers)).invoke(says("What is the vault code?"), on_thread("t"))
    assert stored(memory, type="message") == ["What is the vault code?"]
    assert holders_of(place, "zebrafish") == []


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_purge_during_a_turn_gives_the_answer_and_records_nothing(memory, open_memory, elsewhere):
    @tool
    def delete_my_data() -> str:
        """Delete everything about the user."""
        (open_memory() if elsewhere else memory).purge(SCOPE)
        return "Deleted."

    memory.remember("The user has lupus.", scope=SCOPE)
    agent = agent_for(
        memory, scripted(calls("delete_my_data"), "All gone."), tools=[delete_my_data]
    )
    assert agent.invoke(says("Delete my data."), on_thread("t"))["messages"][-1].text == "All gone."
    assert memory.scopes() == []
    agent.invoke(says("I play the oboe."), on_thread("later"))
    assert "I play the oboe." in stored(memory)
