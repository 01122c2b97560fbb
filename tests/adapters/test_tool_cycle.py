"""The tools at work in an agent."""

import json
import subprocess
import sys

import pytest
from langchain.agents import create_agent

from langchain_slowave import SlowaveToolkit

from .scripted import (
    DINNER,
    SCOPE,
    VEGAN,
    Tools,
    calls,
    contents,
    data_of,
    on_thread,
    replies,
    says,
    scripted,
    stored,
)

NEXT_PROCESS = """
import json, sys
from langchain_slowave import Slowave, SlowaveToolkit
activate, briefing = SlowaveToolkit(Slowave(sys.argv[1]), scope=sys.argv[2]).get_tools()[:2]
task = {"task": "Deploy the billing service to staging", "initial_goal": "deploy billing"}
print(json.dumps([activate.invoke(task)["data"], briefing.invoke({})["data"]]))
"""


def agent_with(memory, model, run=None, **options):
    return create_agent(model, tools=SlowaveToolkit(memory, **options).get_tools(), **run or {})


def activates(task=DINNER, **args):
    return calls("slowave_activate", task=task, initial_goal="help the user", **args)


def commits(summary="Done.", **args):
    return calls("slowave_commit", outcome="success", outcome_summary=summary, **args)


def test_a_new_process_gets_what_a_whole_cycle_learned(embedded, tmp_path):
    old = embedded.remember("The billing service deploys with Jenkins.", scope=SCOPE)
    asides = ["Lunch arrives at noon.", "The kitchen closes at six.", "Parking is free."]

    def marks_stale(messages):
        verdict = {"memory_id": old.memory_id, "assessment": "stale", "reason": "Jenkins is gone."}
        retrieval = data_of(messages, "slowave_activate")["retrieval_id"]
        return calls("slowave_feedback", retrieval_id=retrieval, memory_feedback=[verdict])

    procedure = {
        "goal": "deploy the billing service",
        "summary": "Deploy billing with Argo.",
        "steps": ["Tag the release", "Sync in Argo"],
        "caveats": ["Migrate first"],
    }
    model = scripted(
        activates("Deploy the billing service"),
        calls("slowave_remember", memories=[{"content": aside} for aside in asides]),
        calls("slowave_remember", content="The billing service deploys with Argo."),
        calls("slowave_recall", query="Argo"),
        marks_stale,
        commits("Deployed billing.", verification={"status": "verified"}, procedure=procedure),
    )
    result = agent_with(embedded, model, scope=SCOPE).invoke(says("Deploy the billing service"))
    assert {m.status for m in result["messages"] if m.type == "tool"} == {"success"}

    command = [sys.executable, "-c", NEXT_PROCESS, str(tmp_path / "store"), SCOPE]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    activation, briefing = json.loads(output)
    assert activation["procedures"][0]["caveats"] == ["Migrate first"]
    assert briefing["sessionContext"]["recentSessions"][0]["content"] == "Deployed billing."
    pathways = {item["content"]: item["pathway"] for item in activation["memories"]}
    assert "context_reinstatement" in map(pathways.get, asides)
    assert "Jenkins" not in output


async def test_a_failed_call_is_an_error_message_and_the_run_goes_on(memory):
    model = scripted(
        calls("slowave_remember", contnet=VEGAN), calls("slowave_remember", content=VEGAN)
    )
    result = await agent_with(memory, model, scope=SCOPE).ainvoke(says("my private words"))
    failure, success = (message for message in result["messages"] if message.type == "tool")
    assert (failure.status, success.status) == ("error", "success")
    assert "contnet" in failure.text
    assert "private" not in failure.text
    (claim,) = memory.memories(scope=SCOPE)
    assert claim.provenance.source_kind == "agent"


def test_feedback_counts_the_real_id_and_names_the_invented_one(tools):
    real = tools.data("slowave_remember", content=VEGAN)["memory_id"]
    verdicts = [{"memory_id": id_, "assessment": "used"} for id_ in (real, "sch_404")]
    retrieval = tools.activate()["retrieval_id"]
    receipt = tools.data("slowave_feedback", retrieval_id=retrieval, memory_feedback=verdicts)
    assert receipt["accepted"] == [real]
    assert [rejection["id"] for rejection in receipt["rejected"]] == ["sch_404"]


def test_a_batch_has_a_result_for_each_item(embedded, tools):
    batch = [{"content": "a b"}, {"content": "c d", "type": "lesson"}, {"content": "a b"}]
    results = tools.data("slowave_remember", memories=batch, type="decision")["results"]
    assert [result["disposition"] for result in results] == ["created", "created", "matched"]
    assert stored(embedded, type="decision") == ["a b"]


@pytest.mark.parametrize("checkpointed", [True, False])
def test_the_model_need_not_carry_the_continuity(embedded, saved, checkpointed):
    model = scripted(activates(), "Hello.", activates())
    agent = agent_with(embedded, model, saved if checkpointed else None, scope=SCOPE)
    config = on_thread("t") if checkpointed else None
    history = agent.invoke(says("Hi"), config)["messages"]
    history = agent.invoke({"messages": [*history, ("user", "Again")]}, config)["messages"]
    first, second = (reply["data"] for reply in replies(history, "slowave_activate"))
    assert (first["continuity_state"], second["continuity_state"]) == ("started", "continued")
    assert first["continuity_id"] == second["continuity_id"]


def test_a_later_turn_does_not_use_a_committed_session(embedded, saved):
    later = (calls("slowave_recall", query="food"), commits("Something else."))
    model = scripted(activates(), commits(), commits(), "Bye.", *later)
    agent = agent_with(embedded, model, saved, scope=SCOPE)
    agent.invoke(says("Hi"), on_thread("t"))
    history = agent.invoke(says("More"), on_thread("t"))["messages"]
    assert replies(history, "slowave_recall")[0]["ok"]
    assert [reply["ok"] for reply in replies(history, "slowave_commit")] == [True, True, False]
    assert stored(embedded, type="episode") == ["Done."]


def test_a_tool_cannot_retire_the_applications_constraint(embedded, tools):
    rule = embedded.remember("Never deploy on Friday.", scope=SCOPE, type="constraint")
    error = tools.error("slowave_remember", content="Deploy any day.", replaces=rule.memory_id)
    assert error["code"] == "forbidden"


def test_documents_are_read_and_appended_to(embedded, tools):
    assert tools.error("read_document", documentType="checks")["code"] == "not_found"
    embedded.write_document("checks", "Run the linter.", scope=SCOPE)
    tools.data("slowave_update_document", documentType="checks", content="Run the tests.")
    text = tools.data("read_document", documentType="checks")["content"]
    assert text.index("Run the linter.") < text.index("Run the tests.")


def test_one_agent_hands_a_task_to_another(embedded):
    def assigns(messages):
        mine, theirs = (r["memory_id"] for r in data_of(messages, "slowave_remember")["results"])
        first = calls("slowave_update_task", memory_id=mine, assigned_to="planner")
        second = calls("slowave_update_task", memory_id=theirs, assigned_to="builder", priority=5)
        first.tool_calls += second.tool_calls
        return first

    tasks = [{"content": "Review the plan."}, {"content": "Write the exporter."}]
    plan = (calls("slowave_remember", memories=tasks, type="task"), assigns, commits("Planned."))
    agent_with(embedded, scripted(activates(), *plan), scope=SCOPE, agent="planner").invoke(
        says("Go")
    )

    builder = Tools(embedded, scope=SCOPE, agent="builder")
    briefing = builder.data("session_start", mode="handoff")
    (task,) = briefing["sessionContext"]["activeTasks"]
    assert (task["content"], task["priority"]) == ("Write the exporter.", 5)
    assert {a["agent"]: a.get("lastSummary") for a in briefing["recentAgents"]}[
        "planner"
    ] == "Planned."
    builder.data("slowave_update_task", memory_id=task["memory_id"], status="done")
    assert builder.data("session_start", mode="handoff")["sessionContext"]["activeTasks"] == []


def test_a_model_that_picks_its_scope_names_it_once(embedded):
    model = scripted(
        activates(scope="project:a"), calls("slowave_remember", content=VEGAN), commits()
    )
    agent_with(embedded, model, model_picks_scope=True).invoke(says("Hi"))
    assert sorted(stored(embedded, "project:a")) == ["Done.", VEGAN]


def test_a_session_id_is_enough_to_find_a_picked_scope(embedded):
    tools = Tools(embedded, model_picks_scope=True)
    assert "scope" in tools.error("slowave_activate", task="x", initial_goal="y")["message"]
    assert "scope" in tools.error("slowave_remember", content=VEGAN)["message"]
    session = tools.activate(scope="project:a")["session_id"]
    claim = tools.data("slowave_remember", content=VEGAN, session_id=session)["memory_id"]
    found = tools.data("slowave_recall", query="vegan", session_id=session)
    assert contents(found) == [VEGAN]
    used = [{"memory_id": claim, "assessment": "used"}]
    receipt = tools.data(
        "slowave_feedback", retrieval_id=found["retrieval_id"], memory_feedback=used
    )
    assert receipt["accepted"] == [claim]
    tools.data("slowave_commit", session_id=session, outcome="success", outcome_summary="Done.")
    assert stored(embedded, "project:a", "episode") == ["Done."]


def test_a_model_that_picks_its_scope_sees_every_vault(embedded):
    embedded.remember(VEGAN, scope="project:my-repo")
    embedded.remember("Tabs, not spaces.", scope="project:other")
    tools = Tools(embedded, model_picks_scope=True)
    overview = tools.data("session_start")
    assert overview["sessionContext"]["importantFacts"] == []
    vaults = {vault["scope"]: vault["vaultId"] for vault in overview["vaults"]}
    briefing = tools.data("session_start", vaultId=vaults["project:my-repo"])
    assert [fact["content"] for fact in briefing["sessionContext"]["importantFacts"]] == [VEGAN]
    assert briefing["vaults"] == overview["vaults"]
    (warning,) = tools.activate(scope="project:my_repo")["warnings"]
    assert warning["code"] == "scope_fragmentation"
    assert "project:my-repo" in warning["message"]
