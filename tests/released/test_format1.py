"""What the first release wrote opens whole: as a folder, under a server and as an export."""

import json
from pathlib import Path

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.messages import HumanMessage

from langchain_slowave import IncompatibleStoreError, Slowave
from tests.released.opening import WAYS, opened, unpack
from tests.storage.raw import raw_client, scope_collections
from tests.support import contents, files_holding, start_worker

FILES = Path(__file__).parent / "format1"
RELEASED = json.loads((FILES / "memories.json").read_text(encoding="utf-8"))
PROJECT, USER, TEAM = "project:harbour", "user:zoë@example.com", "team:docks"


def in_format_2(memory):
    """The turn that a replaced claim was learned in is no longer retired with it."""
    history = [
        one for one in memory["history"] if one["detail"] != "with the claim that it carried"
    ]
    links = [link for link in memory["links"] if link["kind"] != "echo_of"]
    state = memory["state"] if history == memory["history"] else "current"
    return memory | {"history": history, "links": links, "state": state}


@pytest.fixture(scope="module", params=WAYS)
def released(request, tmp_path_factory):
    with opened(FILES, request.param, tmp_path_factory.mktemp("released")) as memory:
        yield memory


def test_every_memory_has_its_fields_history_and_links(released):
    assert released.scopes() == sorted(RELEASED)
    for scope, memories in RELEASED.items():
        listed = released.memories(scope=scope, include_retired=True)
        assert [one.memory_id for one in listed] == [one["memory_id"] for one in memories]
        for expected in memories:
            found = released.get(expected["memory_id"], scope=scope).model_dump(mode="json")
            expected = in_format_2(expected)
            found["links"] = [link for link in found["links"] if link["kind"] != "drew_on"]
            assert {field: found[field] for field in expected} == expected


@pytest.mark.parametrize(
    ("scope", "cue", "words"),
    [
        (PROJECT, "What do we deploy with?", "We deploy with Helm."),
        (PROJECT, "Where is the spare key?", "under the blue flowerpot"),
        (PROJECT, "数据库什么时候备份", "数据库每天备份。"),
        (USER, "Which instrument did I learn as a child?", "The oboe."),
        (USER, "How long do the lentils simmer?", "twenty minutes"),
    ],
)
def test_it_is_recalled(released, scope, cue, words):
    assert any(words in text for text in contents(released.recall(cue, scope=scope))[:2])


def test_documents_tasks_and_procedures_are_there(released):
    briefing = released.session_start(scope=PROJECT, include_documents=["soul", "checks"])
    assert briefing.documents == {"soul": "Be brief.", "checks": "Run the linter."}
    assert contents(briefing.sessionContext.activeTasks) == ["Rotate the signing key."]
    assert contents(briefing.sessionContext.constraints) == ["Never deploy on a Friday."]
    (procedure,) = released.recall("Deploy the API", scope=PROJECT).procedures
    assert (procedure.steps, procedure.caveats) == (["Lint", "Upgrade"], ["Migrate first"])
    assert procedure.helped == 1


def test_what_was_retired_or_forgotten_stays_so(released):
    assert "We deploy with Ansible." not in contents(released.recall("Ansible", scope=PROJECT))
    assert contents(released.recall("standup", scope=TEAM)) == ["Standup is at nine."]
    shared = released.recall("standup", scope=PROJECT, shared_scopes=[TEAM])
    assert "Standup is at nine." not in contents(shared)
    again = [HumanMessage("My locker code is zebrafish.", id="secret")]
    assert released.record_messages(again, scope=USER, thread_id="5") == []


def test_it_is_healthy_and_takes_new_writes(released):
    stored = released.remember("The quay is resurfaced in May.", scope=TEAM).memory_id
    assert released.recall("quay", scope=TEAM).memories[0].memory_id == stored
    released.forget(stored, scope=TEAM)
    assert released.check(repair=False).problems == []


def test_a_reembedding_that_the_release_left_half_done_is_finished(tmp_path):
    with Slowave(unpack(FILES / "switching", tmp_path)) as memory:
        with pytest.raises(IncompatibleStoreError, match="reembed"):
            memory.scopes()
        assert memory.reembed() == 2
        assert contents(memory.recall("ferry", scope=PROJECT)) == ["The ferry leaves at nine."]
        assert contents(memory.recall("standup", scope=TEAM)) == ["Standup is at nine."]


def test_a_turn_that_a_correction_hid_comes_back_with_that_correction(released):
    found = released.recall("Does my son have an allergy?", scope=USER).memories
    (told,) = (memory for memory in found if "peanut" in memory.content)
    assert [(one.withdrawn, one.replacement) for one in told.corrections] == [
        ("I live in Berlin", "The user lives in Graz.")
    ]
    for memory in released.recall("Where did you say that I live?", scope=USER).memories:
        assert "Berlin" not in memory.content or memory.corrections


def test_it_is_listed_and_exported_with_no_embedder_and_no_upgrade(tmp_path):
    with Slowave(
        unpack(FILES / "store", tmp_path), embeddings=DeterministicFakeEmbedding(size=4)
    ) as memory:
        assert len(memory.memories(scope=PROJECT, include_retired=True)) == len(RELEASED[PROJECT])
        assert len(list(memory.export())) == len((FILES / "export.jsonl").read_bytes().splitlines())
    assert json.loads((tmp_path / "slowave.json").read_text()) == {"format": 1}


def test_an_upgrade_that_is_killed_is_resumed(tmp_path):
    code = f"""
        from langchain_slowave.engine import batches
        from langchain_slowave.storage.log import ScopeLog
        batches._RECORDS_PER_BATCH, sweeps = 8, iter([ScopeLog.sweep, ScopeLog.sweep])
        ScopeLog.sweep = lambda log: next(sweeps, lambda _: os._exit(9))(log)
        memory.recall("deploy", scope="{PROJECT}")
    """
    worker = start_worker({"path": str(unpack(FILES / "store", tmp_path))}, code)
    worker.communicate(timeout=120)
    assert worker.returncode == 9
    with Slowave(tmp_path) as memory:
        assert "flowerpot" in contents(memory.recall("Where is the spare key?", scope=PROJECT))[0]
        for expected in RELEASED[PROJECT]:
            found = memory.get(expected["memory_id"], scope=PROJECT)
            assert (found.content, found.state) == (expected["content"], expected["state"])
        memory.forget_where(scope=PROJECT, containing="Helm")
        assert memory.check(repair=False).problems == []
    assert files_holding(tmp_path, "Helm") == []


def test_a_format_1_worker_reads_up_to_a_seal_that_sends_it_to_the_new_header(tmp_path):
    with Slowave(unpack(FILES / "store", tmp_path)) as memory:
        memory.remember("The quay is resurfaced in May.", scope=TEAM)
    assert json.loads((tmp_path / "slowave.json").read_text()) == {"format": 3}
    with raw_client({"path": str(tmp_path)}) as client:
        assert client.get_collection("slowave-store").metadata["format"] == 3
        (log,) = (one for one in scope_collections(client) if one.metadata["scope"] == TEAM)
        records = log.get()
    assert records["ids"] == ["1", "2", "4"]
    assert '"kind":"seal"' in records["metadatas"][1]["entry0"]
