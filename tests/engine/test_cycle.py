import time

import pytest

from langchain_slowave import InvalidInputError, NotFoundError, Settings
from tests.support import SCOPE, contents, ids

RULES = [
    f"Deploy rule: {rule}"
    for rule in (
        "run the migrations first",
        "announce it in the channel",
        "never on a Friday",
        "tag the release",
        "warm the cache afterwards",
        "watch the error rate",
    )
]


def commit_method(memory, summary, outcome="success", **fields):
    session = memory.activate("Rotate the TLS certificate", scope=SCOPE).session_id
    procedure = {"goal": "Rotate the TLS certificate", "summary": summary, **fields}
    receipt = memory.commit(
        session, scope=SCOPE, outcome=outcome, outcome_summary="Tried.", procedure=procedure
    )
    return receipt.procedure_id


def test_an_empty_scope_is_a_cold_start(memory):
    assert memory.activate("Hello", scope=SCOPE).memory_state == "cold_start"
    memory.remember("Tabs, not spaces.", scope=SCOPE)
    assert memory.activate("Hello", scope=SCOPE).memory_state == "available"


def test_a_continuity_token_stays_valid(memory, open_memory):
    first = memory.activate("Hello", scope=SCOPE)
    second = open_memory().activate("Again", scope=SCOPE, continuity_id=first.continuity_id)
    assert (first.continuity_state, second.continuity_state) == ("started", "continued")
    assert second.continuity_id == first.continuity_id


def test_a_new_conversation_reinstates_the_latest_one_that_wrote(memory):
    for text in ("The mast is cracked.", "The sail needs patching."):
        session = memory.activate("Survey", scope=SCOPE).session_id
        memory.remember(text, scope=SCOPE, session_id=session)
    memory.activate("A conversation that writes nothing", scope=SCOPE)
    found = memory.activate("Compute 17 times 23", scope=SCOPE)
    assert [(m.content, m.pathway) for m in found.memories] == [
        ("The sail needs patching.", "context_reinstatement")
    ]
    later = memory.activate("Compute 17 times 23", scope=SCOPE, continuity_id=found.continuity_id)
    assert later.memories == []
    assert memory.recall("Compute 17 times 23", scope=SCOPE).memories == []


def test_a_scope_that_differs_by_separators_is_pointed_out(memory):
    memory.remember("Tabs.", scope="project:my-repo")
    (warning,) = memory.activate("Style?", scope="project:My_Repo").warnings
    assert warning.code == "scope_fragmentation"
    assert "project:my-repo" in warning.message
    assert memory.activate("Style?", scope="project:my-repo").warnings == []


@pytest.mark.parametrize("query", ["What are the deploy rules?", "more rules for a deploy"])
def test_recall_brings_what_was_left_out(memory, query):
    memory.remember_many([{"content": rule} for rule in RULES], scope=SCOPE)
    first = memory.activate("What are the deploy rules?", scope=SCOPE, limit=3)
    rest = memory.recall(query, scope=SCOPE, session_id=first.session_id)
    assert (first.more_available, rest.more_available) == (True, False)
    assert sorted(contents(first) + contents(rest)) == sorted(RULES)


def test_recall_uses_and_extends_the_sessions_context(memory):
    claims = [f"The {language} tests run with {tool}." for language, tool in TOOLS.items()]
    memory.remember_many([{"content": claim} for claim in claims], scope=SCOPE)
    session = memory.activate("Fix it", scope=SCOPE, task_context={"language": "Rust"}).session_id
    arguments = {"scope": SCOPE, "session_id": session}
    assert "cargo" in contents(memory.recall("How do the tests run?", **arguments))[0]
    memory.recall("Anything else?", task_context={"language": "Ruby"}, **arguments)
    assert "rspec" in contents(memory.recall("How do the tests run?", **arguments))[0]


TOOLS = {"Rust": "cargo", "Ruby": "rspec", "Python": "pytest"}


def test_recall_filters_by_type_and_date(memory):
    items = [
        {"content": "Outage from a full disk.", "occurred_at": "2024-03-05T15:00"},
        {"content": "Outage from a bad deploy.", "occurred_at": "2025-06-01"},
        {"content": "An outage needs a review.", "type": "lesson"},
    ]
    disk, deploy, lesson = ids(memory.remember_many(items, scope=SCOPE))
    assert ids(memory.recall("outage", scope=SCOPE, types=["lesson"])) == [lesson]
    assert ids(memory.recall("outage", scope=SCOPE, until="2024-03-05")) == [disk]
    assert ids(memory.recall("outage", scope=SCOPE, since="2025-01-01", types="fact")) == [deploy]


def test_feedback_counts_once_and_only_for_what_was_returned(memory):
    shown = memory.remember("Deploys go out on Tuesdays.", scope=SCOPE).memory_id
    found = memory.activate("When do we deploy?", scope=SCOPE)
    unseen = memory.remember("Lunch is at noon.", scope=SCOPE).memory_id
    items = [{"memory_id": i, "assessment": "used"} for i in (shown, unseen, "sch_1")]
    for _ in range(2):
        receipt = memory.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=items)
    assert (receipt.accepted, [r.id for r in receipt.rejected]) == ([shown], [unseen, "sch_1"])
    assert [e.event for e in memory.get(shown, scope=SCOPE).history] == ["created", "used"]


def test_stale_retires_a_memory_and_keeps_the_reason(memory):
    old = memory.remember("Deploys go out on Tuesdays.", scope=SCOPE).memory_id
    found = memory.activate("When do we deploy?", scope=SCOPE)
    item = {"memory_id": old, "assessment": "stale"}
    with pytest.raises(InvalidInputError, match="reason"):
        memory.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=[item])
    memory.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=[item | {"reason": "Daily."}])
    assert ids(memory.activate("When do we deploy?", scope=SCOPE)) == []
    assert "Daily." in [event.detail for event in memory.get(old, scope=SCOPE).history]


def test_repeating_a_commit_is_harmless_and_missing_feedback_is_listed(memory, open_memory):
    shown = memory.remember("Deploys go out on Tuesdays.", scope=SCOPE).memory_id
    session = memory.activate("Deploy", scope=SCOPE, initial_goal="ship it").session_id
    fields = {"scope": SCOPE, "outcome": "success", "procedure": {"summary": "Tag, then push."}}
    first = memory.commit(session, outcome_summary="Deployed.", **fields)
    again = open_memory().commit(session, outcome_summary="Deployed.", **fields)
    assert first.missing_feedback == [shown]
    assert again == first.model_copy(update={"disposition": "matched"})
    assert memory.commit(session, outcome_summary="Twice.", **fields).disposition == "updated"
    (summary,) = memory.session_start(scope=SCOPE).sessionContext.recentSessions
    assert (summary.content, summary.goal) == ("Twice.", "ship it")


def test_procedures_are_ordered_by_their_record(memory):
    failed = commit_method(memory, "Edit the file by hand.", "failure")
    script = commit_method(memory, "Run the renewal script.")
    portal = commit_method(memory, "Renew it in the portal.")
    found = memory.activate("The TLS certificate needs rotating", scope=SCOPE)
    effects = {script: "harmed", portal: "helped"}
    items = [{"procedure_id": i, "use": "used", "effect": e} for i, e in effects.items()]
    memory.feedback(found.retrieval_id, scope=SCOPE, procedure_feedback=items)
    procedures = memory.activate("The TLS certificate needs rotating", scope=SCOPE).procedures
    assert [(p.procedure_id, p.outcome) for p in procedures] == [
        (portal, "success"),
        (script, "success"),
        (failed, "failure"),
    ]
    assert memory.activate("Suggest a birthday cake recipe", scope=SCOPE).procedures == []


def test_a_procedure_that_does_not_fit_is_left_out_whole_for_recall(memory):
    caveats = ["Check the chain. " * 500]
    commit_method(memory, "Run the renewal script.", caveats=caveats)
    found = memory.activate("Rotate the TLS certificate", scope=SCOPE)
    assert (found.procedures, found.more_available) == ([], True)
    rest = memory.recall("Rotate the TLS certificate", scope=SCOPE, session_id=found.session_id)
    assert rest.procedures[0].caveats == caveats


def test_an_idle_session_is_closed_but_takes_late_writes(open_memory):
    memory = open_memory(settings=Settings(session_idle_seconds=0.01))
    session = memory.activate("Deploy", scope=SCOPE).session_id
    time.sleep(0.02)
    assert memory.session_state(session, scope=SCOPE) == "closed"
    with pytest.raises(InvalidInputError, match="closed"):
        memory.recall("Deploy", scope=SCOPE, session_id=session)
    memory.remember("It was approved.", scope=SCOPE, session_id=session)
    receipt = memory.commit(session, scope=SCOPE, outcome="success", outcome_summary="Done.")
    assert receipt.disposition == "created"


def test_old_bookkeeping_is_pruned(open_memory):
    with open_memory() as memory:
        old = memory.activate("Deploy", scope=SCOPE).session_id
    with open_memory(settings=Settings(bookkeeping_days=1e-8)) as impatient:
        impatient.activate("Deploy", scope=SCOPE)
    with pytest.raises(NotFoundError):
        memory.commit(old, scope=SCOPE, outcome="success", outcome_summary="Late.")
