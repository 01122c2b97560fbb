import pytest

from langchain_slowave import InvalidInputError, NotFoundError, Slowave
from tests.support import SCOPE, contents, ids

SECTIONS = ("recentSessions", "importantFacts", "activeTasks", "constraints")


def sizes(briefing):
    return tuple(len(getattr(briefing.sessionContext, section)) for section in SECTIONS)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    with Slowave(tmp_path_factory.mktemp("full")) as memory:
        kinds = ("fact", "task", "constraint")
        items = [{"content": f"A {kind} {n}.", "type": kind} for kind in kinds for n in range(25)]
        memory.remember_many(items, scope=SCOPE)
        for number in range(12):
            session = memory.activate("Work", scope=SCOPE).session_id
            memory.commit(session, scope=SCOPE, outcome="success", outcome_summary=f"Did {number}")
        memory.write_document("soul", "Be kind.", scope=SCOPE)
        yield memory


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("default", (3, 5, 5, 10)),
        ("planning", (1, 8, 8, 10)),
        ("incident", (5, 8, 3, 10)),
        ("handoff", (5, 5, 8, 10)),
        ("deep", (10, 20, 10, 20)),
        ("minimal", (1, 2, 2, 5)),
        ("none", (0, 0, 0, 0)),
    ],
)
def test_each_mode_has_its_sizes_and_counts_what_it_omits(full, mode, expected):
    briefing = full.session_start(scope=SCOPE, mode=mode)
    assert sizes(briefing) == expected
    omitted = briefing.sessionContext.omitted
    assert [omitted[s] + n for s, n in zip(SECTIONS, expected, strict=True)] == [12, 25, 25, 25]
    assert briefing.documents == ({} if mode == "none" else {"soul": "Be kind."})
    assert [(vault.scope, vault.memoryCount) for vault in briefing.vaults] == [(SCOPE, 87)]


def test_a_given_size_beats_the_mode(full):
    assert sizes(full.session_start(scope=SCOPE, max_facts=0, max_tasks=10)) == (3, 0, 10, 10)
    briefing = full.session_start(scope=SCOPE, mode="none", max_episodic=1, query="task 7")
    assert contents(briefing.sessionContext.recentSessions) == ["Did 11"]
    assert briefing.queryResults[0].content == "A task 7."
    with pytest.raises(InvalidInputError, match="max_tasks: must be from 0 to 10"):
        full.session_start(scope=SCOPE, max_tasks=11)


def test_facts_come_by_importance_then_newest(memory):
    memory.session_start(scope=SCOPE)
    for text, importance in (("Vital.", 5), ("Old.", 3), ("Trivial.", 2), ("New.", 3)):
        memory.remember(text, scope=SCOPE, importance=importance)
    facts = memory.session_start(scope=SCOPE).sessionContext.importantFacts
    assert contents(facts) == ["Vital.", "New.", "Old."]


def test_summaries_shorten_all_but_constraints(memory):
    long = "Mind the tide. " * 40
    items = [{"content": long}, {"content": long, "type": "constraint"}]
    memory.remember_many([*items, {"content": "Long story.", "summary": "Short."}], scope=SCOPE)
    context = memory.session_start(scope=SCOPE).sessionContext
    short, opening = contents(context.importantFacts)
    assert short == "Short."
    assert 150 < len(opening) <= 200
    assert contents(context.constraints) == [long]
    whole = memory.session_start(scope=SCOPE, summary_only=False).sessionContext.importantFacts
    assert contents(whole) == ["Long story.", long]


def test_a_named_agent_sees_its_own_and_unassigned_tasks(memory):
    items = [{"content": f"Task {name}", "type": "task"} for name in "ABCD"]
    mine, theirs, free, done = ids(memory.remember_many(items, scope=SCOPE))
    memory.update_task(mine, scope=SCOPE, assigned_to="builder", priority=5)
    memory.update_task(theirs, scope=SCOPE, assigned_to="tester", priority=1)
    memory.update_task(done, scope=SCOPE, status="Done")

    def tasks(agent):
        return ids(memory.session_start(scope=SCOPE, agent=agent).sessionContext.activeTasks)

    assert (tasks("builder"), tasks(None)) == ([mine, free], [mine, free, theirs])
    assert memory.update_task(theirs, scope=SCOPE, unassign=True).assigned_to is None
    assert tasks("builder") == [mine, free, theirs]


def test_recent_agents_come_with_their_last_summary(memory):
    session = memory.activate("Plan", scope=SCOPE, agent="planner").session_id
    memory.commit(session, scope=SCOPE, outcome="success", outcome_summary="Split the work.")
    memory.session_start(scope=SCOPE, agent="builder")
    for briefing in (memory.session_start(scope=SCOPE), memory.overview()):
        agents = [(agent.agent, agent.lastSummary) for agent in briefing.recentAgents]
        assert agents == [("builder", None), ("planner", "Split the work.")]


def test_a_document_is_the_scopes_own_else_a_shared_one(memory):
    shared = {"scope": SCOPE, "shared_scopes": ["team:a", "team:b"]}
    with pytest.raises(NotFoundError):
        memory.read_document("checks", **shared)
    memory.write_document("checks", "Lint.", scope="team:b")
    assert memory.read_document("checks", **shared).origin_scope == "team:b"
    for _ in range(2):
        memory.write_document("checks", "Test.", append=True, **shared)
    assert memory.read_document("checks", **shared).content == "Lint.\n\nTest."
    assert memory.read_document("checks", scope="team:b").content == "Lint."
    with pytest.raises(InvalidInputError, match="100,000"):
        memory.write_document("checks", "x" * 99_999, scope=SCOPE, append=True)
