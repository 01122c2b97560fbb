import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from langchain_slowave import OnnxEmbeddings, Settings, Slowave, UnavailableError
from tests.servers import ChromaServer, http_client
from tests.storage.embedders import Plain
from tests.storage.raw import count_right_vectors
from tests.support import ROOT, SCOPE, contents, files_holding, ids, run_worker, start_worker

NOTES = [{"content": f"Crate {number} is on the quay."} for number in range(300)]


@pytest.fixture
def folder(tmp_path):
    return {"path": str(tmp_path / "store")}


def test_acknowledged_writes_survive_a_kill(place, memory):
    code = f"""
        for number in range(10_000):
            stored = memory.remember(f"Note {{sys.argv[2]}} {{number}}.", scope="{SCOPE}")
            print(stored.memory_id, flush=True)
    """
    acknowledged = set()
    for writes in (5, 110):
        worker = start_worker(place, code, str(writes))
        lines = [worker.stdout.readline() for _ in range(writes)]
        worker.kill()
        acknowledged |= set("".join([*lines, worker.communicate()[0]]).split())
    assert acknowledged <= set(ids(memory.memories(scope=SCOPE)))
    assert memory.remember("Still writable.", scope=SCOPE).disposition == "created"


def damage(folder, file_name):
    indexes = [file.parent for file in folder.glob("*/index_metadata.pickle")]
    (index,) = indexes
    if file_name is None:
        shutil.rmtree(index)
    else:
        os.truncate(index / file_name, 0)


@pytest.mark.parametrize("file_name", ["index_metadata.pickle", "header.bin", "data_level0.bin"])
def test_an_index_that_does_not_load_is_rebuilt_on_the_next_read(
    tmp_path, folder, embedded, file_name
):
    embedded.remember_many(NOTES, scope=SCOPE)
    embedded.close()
    damage(tmp_path / "store", file_name)
    assert contents(embedded.activate("Where is crate 217?", scope=SCOPE))[0].startswith(
        "Crate 217"
    )
    embedded.close()
    assert count_right_vectors(folder) == len(NOTES)


def test_check_finds_and_repairs_missing_vectors(tmp_path, folder, embedded):
    embedded.remember_many(NOTES, scope=SCOPE)
    embedded.close()
    damage(tmp_path / "store", None)
    assert len(embedded.check(repair=False).problems) == 1
    assert len(embedded.check().repaired) == 1
    report = embedded.check()
    assert (report.memories, report.problems, report.repaired) == (len(NOTES), [], [])
    embedded.close()
    assert count_right_vectors(folder) == len(NOTES)


def test_a_forget_that_dies_halfway_is_finished_by_the_next_worker(folder, embedded):
    secret = embedded.remember("The vault code is zebrafish.", scope=SCOPE).memory_id
    code = f"""
        from langchain_slowave.storage.log import ScopeLog
        ScopeLog.sweep = lambda self: os._exit(0)
        memory.forget("{secret}", scope="{SCOPE}")
    """
    embedded.close()
    run_worker(folder, code)
    assert files_holding(folder["path"], "zebrafish")
    assert embedded.memories(scope=SCOPE) == []
    assert files_holding(folder["path"], "zebrafish") == []


def test_a_stuck_holder_gives_an_error_and_a_dead_one_blocks_nobody(folder):
    code = """
        with memory.workspace.store.backend.exclusive():
            print("holding", flush=True)
            sys.stdin.read()
    """
    holder = start_worker(folder, code)
    holder.stdout.readline()
    with Slowave(folder["path"], settings=Settings(timeout_seconds=0.2)) as memory:
        with pytest.raises(UnavailableError, match="lock"):
            memory.remember("Hello.", scope=SCOPE)
        holder.kill()
        holder.communicate()
        assert memory.remember("Hello.", scope=SCOPE).disposition == "created"


def test_an_embedder_that_fails_midway_says_what_was_not_stored(open_memory):
    embeddings = Plain(OnnxEmbeddings(), fails_on="Crate 200 ")
    memory = open_memory(embeddings=embeddings)
    with pytest.raises(UnavailableError, match=r"out of quota.*181 to 300 as not stored"):
        memory.remember_many(NOTES, scope=SCOPE)
    assert len(memory.memories(scope=SCOPE)) == 180
    embeddings.fails_on = None
    memory.remember_many(NOTES, scope=SCOPE)
    assert contents(memory.memories(scope=SCOPE)) == [note["content"] for note in NOTES]


def test_a_full_disk_says_what_was_not_stored(folder, embedded):
    code = f"""
        import resource
        from langchain_slowave import UnavailableError
        memory.warm_up()
        resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, -1))
        try:
            memory.remember_many(json.loads(sys.argv[2]), scope="{SCOPE}")
        except UnavailableError as error:
            print(error)
    """
    assert "to 300 as not stored" in run_worker(folder, code, json.dumps(NOTES))
    embedded.remember_many(NOTES, scope=SCOPE)
    embedded.close()
    assert count_right_vectors(folder) == len(NOTES)


def test_a_server_that_hangs_or_dies_gives_a_retryable_error(tmp_path):
    with ChromaServer(tmp_path) as server:
        memory = Slowave(client=http_client(server.port), settings=Settings(timeout_seconds=2))
        stored = memory.remember("Deploys go out on Tuesdays.", scope=SCOPE).memory_id
        for stop in (lambda: server.process.send_signal(signal.SIGSTOP), server.kill):
            stop()
            for scope in (SCOPE, "user:new"):
                with pytest.raises(UnavailableError) as error:
                    memory.activate("When do we deploy?", scope=scope)
                assert error.value.retryable
        server.start()
        assert ids(memory.activate("When do we deploy?", scope=SCOPE)) == [stored]
        memory.close()


def test_a_servers_damaged_index_is_repaired_by_checking_its_folder(tmp_path):
    notes = [{"content": f"Crate {number}."} for number in range(1050)]
    with ChromaServer(tmp_path) as server, Slowave(client=http_client(server.port)) as memory:
        memory.remember_many(notes, scope=SCOPE)
        server.kill()
        damage(tmp_path, "index_metadata.pickle")
        server.start()
        with pytest.raises(UnavailableError) as error:
            memory.activate("Crate 7", scope=SCOPE)
        server.kill()
        command = str(error.value).split("`")[1]
        assert command in (ROOT / "docs" / "storage.md").read_text(encoding="utf-8")
        program, *arguments = command.replace("FOLDER", str(tmp_path)).split()
        subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)
        server.start()
        memory.remember("One more crate.", scope=SCOPE)
        assert count_right_vectors({"port": server.port}) == len(notes) + 1
