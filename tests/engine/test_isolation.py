import pytest

from langchain_slowave import InvalidInputError, NotFoundError
from tests.support import SCOPE, contents, ids

TEAM = "team:docks"


def test_scopes_of_every_shape_work_and_share_nothing(memory, open_memory):
    names = [
        "jo_ann",
        "jo-ann",
        "Jo_Ann",
        "a@example.com",
        "42",
        "🙂" * 500,
        "../x",
        "a:b:c",
        "{x}",
    ]
    scopes = [f"user:{name}" for name in names]
    for number, scope in enumerate(scopes):
        memory.remember(f"My locker is {number}.", scope=scope)
    reader = open_memory()
    assert reader.scopes() == sorted(scopes)
    for number, scope in enumerate(scopes):
        briefing = reader.session_start(scope=scope, query="locker")
        reads = [
            reader.activate("locker", scope=scope),
            reader.recall("locker", scope=scope),
            reader.explain("locker", scope=scope),
            reader.memories(scope=scope),
            briefing.queryResults,
            briefing.sessionContext.importantFacts,
        ]
        assert list(map(contents, reads)) == [[f"My locker is {number}."]] * len(reads)
        assert [vault.scope for vault in briefing.vaults] == [scope]


def test_another_scopes_id_looks_like_an_unknown_one(open_memory, monkeypatch):
    monkeypatch.setattr("langchain_slowave.engine.sessions._WAIT_SECONDS", 0)
    memory = open_memory()
    memory.remember("Mine.", scope=SCOPE)
    theirs = memory.remember("Sweep the deck.", scope=TEAM, type="task").memory_id
    found = memory.activate("Sweep the deck", scope=TEAM)
    calls = [
        (theirs, lambda i: memory.get(i, scope=SCOPE)),
        (theirs, lambda i: memory.forget(i, scope=SCOPE)),
        (theirs, lambda i: memory.update_task(i, scope=SCOPE, status="done")),
        (theirs, lambda i: memory.remember("x", scope=SCOPE, replaces=i)),
        (theirs, lambda i: memory.remember("x", scope=SCOPE, links=[i])),
        (found.session_id, lambda i: memory.remember("x", scope=SCOPE, session_id=i)),
        (found.session_id, lambda i: memory.recall("x", scope=SCOPE, session_id=i)),
        (found.session_id, lambda i: memory.end_turn(i, scope=SCOPE)),
        (
            found.session_id,
            lambda i: memory.commit(i, scope=SCOPE, outcome="success", outcome_summary="x"),
        ),
        (found.retrieval_id, lambda i: memory.feedback(i, scope=SCOPE)),
        (found.continuity_id, lambda i: memory.activate("x", scope=SCOPE, continuity_id=i)),
    ]
    for real, call in calls:
        errors = []
        for given in (real, "invented"):
            with pytest.raises((NotFoundError, InvalidInputError)) as error:
                call(given)
            errors.append((error.type, str(error.value).replace(given, "ID")))
        assert errors[0] == errors[1]
    assert contents(memory.memories(scope=SCOPE)) == ["Mine."]


def test_a_shared_scope_is_read_and_never_written(memory):
    shared = memory.remember("Deploys go out on Tuesdays.", scope=TEAM).memory_id
    found = memory.activate("When do we deploy?", scope=SCOPE, shared_scopes=[TEAM])
    assert [(m.memory_id, m.provenance.origin_scope) for m in found.memories] == [(shared, TEAM)]
    briefing = memory.session_start(scope=SCOPE, shared_scopes=[TEAM])
    assert ids(briefing.sessionContext.importantFacts) == [shared]

    stale = [{"memory_id": shared, "assessment": "stale", "reason": "Not for us."}]
    assert memory.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=stale).accepted
    assert ids(memory.activate("When do we deploy?", scope=SCOPE, shared_scopes=[TEAM])) == []
    context = memory.session_start(scope=SCOPE, shared_scopes=[TEAM]).sessionContext
    assert (context.importantFacts, context.omitted["importantFacts"]) == ([], 0)
    assert ids(memory.activate("When do we deploy?", scope="user:b", shared_scopes=[TEAM]))
    assert len(memory.get(shared, scope=TEAM).history) == 1
