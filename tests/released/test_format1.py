"""What the first release wrote opens whole: as a folder, under a server and as an export."""

import json
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage

from langchain_slowave import IncompatibleStoreError, Slowave
from tests.servers import ChromaServer, http_client
from tests.support import contents

FILES = Path(__file__).parent / "format1"
RELEASED = json.loads((FILES / "memories.json").read_text(encoding="utf-8"))
PROJECT, USER, TEAM = "project:harbour", "user:zoë@example.com", "team:docks"


def unpack(name, folder):
    with tarfile.open(FILES / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module", params=["folder", "server", "export"])
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with ExitStack() as stack:
        if request.param == "server":
            server = stack.enter_context(ChromaServer(unpack("store", folder)))
            memory = Slowave(client=http_client(server.port))
        elif request.param == "folder":
            memory = Slowave(unpack("store", folder))
        else:
            memory = Slowave(folder)
            assert memory.import_(FILES / "export.jsonl").conflicts == []
        yield stack.enter_context(memory)


def test_every_memory_has_its_fields_history_and_links(released):
    assert released.scopes() == sorted(RELEASED)
    for scope, memories in RELEASED.items():
        listed = released.memories(scope=scope, include_retired=True)
        assert [one.memory_id for one in listed] == [one["memory_id"] for one in memories]
        for expected in memories:
            found = released.get(expected["memory_id"], scope=scope).model_dump(mode="json")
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
    with Slowave(unpack("switching", tmp_path)) as memory:
        with pytest.raises(IncompatibleStoreError, match="reembed"):
            memory.scopes()
        assert memory.reembed() == 2
        assert contents(memory.recall("ferry", scope=PROJECT)) == ["The ferry leaves at nine."]
        assert contents(memory.recall("standup", scope=TEAM)) == ["Standup is at nine."]
