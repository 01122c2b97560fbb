import shutil

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import NotFoundError, Slowave
from langchain_slowave.storage.transactions import Position
from tests.storage.raw import count_right_vectors, holders_of, raw_client, stored_text
from tests.support import SCOPE, contents, files_holding, ids


def fill(memory, scope, word):
    """Put the word everywhere that a scope can keep text."""
    claim = memory.remember(f"I keep a {word}.", scope=scope, metadata={"pet": word}).memory_id
    task = memory.remember(f"Feed the {word}.", scope=scope, type="task").memory_id
    memory.update_task(task, scope=scope, done_when=f"The {word} sleeps.")
    found = memory.activate(
        f"Do I keep a {word}?",
        scope=scope,
        initial_goal=word,
        task_context={word: word},
        agent=word,
    )
    reason = {"memory_id": claim, "assessment": "used", "reason": word}
    memory.feedback(found.retrieval_id, scope=scope, memory_feedback=[reason])
    memory.end_turn(found.session_id, scope=scope, messages=[HumanMessage(word)], thread_id=word)
    procedure = {"summary": word, "steps": [word]}
    memory.commit(
        found.session_id, scope=scope, outcome="success", outcome_summary=word, procedure=procedure
    )
    memory.write_document("soul", word, scope=scope)
    return found


@pytest.mark.parametrize("others", [0, 130])
def test_purge_leaves_no_trace_of_one_user_and_all_of_the_rest(place, memory, others):
    users = {f"user:{word}@example.com": word for word in ("axolotl", "pangolin", "quokka")}
    sessions = {scope: fill(memory, scope, word).session_id for scope, word in users.items()}
    gone = "user:pangolin@example.com"
    memory.remember_many([{"content": f"pangolin {n}"} for n in range(others)], scope=gone)
    before = {scope: memory.memories(scope=scope) for scope in users}
    memory.purge(gone)
    if "path" in place:
        assert files_holding(place["path"], "pangolin") == []
        assert files_holding(place["path"], "quokka")
    memory.close()
    assert "pangolin" not in stored_text(place)
    assert {scope: memory.memories(scope=scope) for scope in users} == before | {gone: []}
    assert memory.activate("pangolin", scope=gone).memory_state == "cold_start"
    assert [memory.session_state(sessions[s], scope=s) for s in users if s != gone] == [
        "closed"
    ] * 2
    assert memory.check().problems == []


@pytest.mark.parametrize("erase", ["purge", "forget"])
def test_pending_bookkeeping_brings_nothing_back(place, memory, open_memory, monkeypatch, erase):
    monkeypatch.setattr("langchain_slowave.storage.sessions.bookkeeping._FLUSH_DELAY_SECONDS", 60)
    stored = memory.remember("I keep a pangolin.", scope=SCOPE).memory_id
    other = open_memory()
    other.activate("Pets", scope=SCOPE, task_context={"said": "I keep a pangolin."})
    memory.purge(SCOPE) if erase == "purge" else memory.forget(stored, scope=SCOPE)
    other.close()
    memory.close()
    # Files first: a client of the test's own writes this process's spare memory into them.
    assert holders_of(place, "pangolin") == []
    assert "pangolin" not in stored_text(place)


def test_forget_erases_a_memory_and_what_quotes_it(place, memory):
    text = "The vault code is zebrafish."
    memory.remember_many([{"content": f"Crate {n}."} for n in range(120)], scope=SCOPE)
    stored = memory.remember(text, scope=SCOPE, summary="Code: zebrafish").memory_id
    memory.remember(text, scope=SCOPE, metadata={"hint": "zebrafish"})
    found = memory.activate("What is the vault code?", scope=SCOPE, task_context={"known": text})
    used = {"memory_id": stored, "assessment": "used", "reason": "zebrafish worked"}
    memory.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=[used])
    turn = [HumanMessage("What is the vault code?"), AIMessage("It is zebrafish.")]
    memory.end_turn(found.session_id, scope=SCOPE, messages=turn, thread_id="t")
    memory.commit(
        found.session_id,
        scope=SCOPE,
        outcome="success",
        outcome_summary="Opened it: the vault code is  Zebrafish, and it was empty.",
        procedure={"summary": "Open the vault", "caveats": [text, "Lock it again."]},
    )

    assert memory.forget(stored, scope=SCOPE).erased[0] == stored
    if "path" in place:
        assert files_holding(place["path"], "zebrafish") == []
    memory.close()
    assert "zebrafish" not in stored_text(place).lower()
    with pytest.raises(NotFoundError):
        memory.get(stored, scope=SCOPE)
    sessions = memory.session_start(scope=SCOPE).sessionContext.recentSessions
    assert contents(sessions) == ["Opened it: [forgotten], and it was empty."]
    (procedure,) = memory.activate("Open the vault", scope=SCOPE).procedures
    assert procedure.caveats == ["[forgotten].", "Lock it again."]
    assert len(memory.memories(scope=SCOPE, types=["fact"])) == 120


def test_forget_keeps_the_other_vectors_and_claims(place, memory):
    texts = ["The key is under the mat.", "The key is under the mat. Except on Sundays."]
    first, second = ids(memory.remember_many([{"content": t} for t in texts], scope=SCOPE))
    memory.forget(first, scope=SCOPE)
    assert ids(memory.activate("Where is the key?", scope=SCOPE)) == [second]
    memory.close()
    assert count_right_vectors(place) == 1


def test_a_large_scope_is_listed_and_purged_completely(place, memory, open_memory):
    memory.remember_many([{"content": f"pangolin {n}"} for n in range(1500)], scope=SCOPE)
    assert len(set(contents(open_memory().memories(scope=SCOPE)))) == 1500
    memory.purge(SCOPE)
    assert (memory.scopes(), open_memory().memories(scope=SCOPE)) == ([], [])


def test_other_collections_are_left_alone(place, memory):
    with raw_client(place) as client:
        theirs = client.create_collection("slowave-of-my-own", embedding_function=None)
        theirs.add(ids=["a"], embeddings=[[1.0, 2.0]], documents=["Mine"], metadatas=[{"k": 1}])
    memory.forget(memory.remember("Passing through.", scope=SCOPE).memory_id, scope=SCOPE)
    assert memory.scopes() == [SCOPE]
    memory.purge(SCOPE)
    memory.close()
    with raw_client(place) as client:
        theirs = client.get_collection("slowave-of-my-own", embedding_function=None)
        found = theirs.query(query_embeddings=[[1.0, 2.0]], where_document={"$contains": "Mine"})
    assert (found["documents"], found["metadatas"]) == ([["Mine"]], [[{"k": 1}]])


def test_a_deleted_folder_is_a_new_store(tmp_path):
    Slowave(tmp_path / "store").remember("Old.", scope=SCOPE)
    shutil.rmtree(tmp_path / "store")
    with Slowave(tmp_path / "store") as memory:
        memory.remember("New.", scope=SCOPE)
        assert contents(memory.memories(scope=SCOPE)) == ["New."]


def test_scrubbing_keeps_the_vector_of_a_write_that_won_a_race(tmp_path, embedded):
    embedded.remember("First.", scope=SCOPE)
    loser = embedded.workspace.store.log(SCOPE)
    _, (first,) = loser.read_new()
    embedded.remember("The mast is cracked.", scope=SCOPE)
    assert loser.transactions.try_append(Position(2), [first]) is None
    embedded.purge("user:other")
    embedded.close()
    assert count_right_vectors({"path": str(tmp_path / "store")}) == 2


def test_index_files_hold_no_uninitialised_memory(tmp_path, embedded):
    embedded.remember("One.", scope="user:small")
    embedded.remember_many([{"content": f"Crate {n}."} for n in range(60)], scope=SCOPE)
    embedded.close()
    embedded.activate("One", scope="user:small")
    indexes = [file.parent for file in tmp_path.glob("store/*/header.bin")]
    sizes = sorted((index / "data_level0.bin").stat().st_size for index in indexes)
    assert sizes[:-1] == [0] * (len(indexes) - 1)
    assert not any(any((index / "length.bin").read_bytes()) for index in indexes)
