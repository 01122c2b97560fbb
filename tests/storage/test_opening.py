import json
import stat
import subprocess
import sys

import chromadb
import psutil
import pytest

from langchain_slowave import IncompatibleStoreError, InvalidInputError, Settings, Slowave
from tests.storage.raw import raw_client, scope_collections
from tests.support import SCOPE, contents, run_worker

NO_TELEMETRY = {"anonymized_telemetry": False}


def test_importing_loads_neither_chroma_nor_onnx_runtime():
    code = (
        "import sys; from langchain_slowave import Slowave; Slowave('unused');"
        "print({'chromadb', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_folder_is_made_on_first_use_private_and_ignored_by_git(tmp_path):
    folder = tmp_path / "store"
    with Slowave(folder) as memory:
        assert not folder.exists()
        memory.warm_up()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert (folder / ".gitignore").read_text() == "*\n"


def test_two_spellings_of_a_path_are_one_store(tmp_path):
    with Slowave(tmp_path / "a") as first, Slowave(f"{tmp_path}/b/../a/") as second:
        first.remember("One.", scope=SCOPE)
        second.remember("Two.", scope=SCOPE)
        assert contents(first.memories(scope=SCOPE)) == ["One.", "Two."]


def test_a_folder_of_a_newer_format_is_refused_untouched(tmp_path, embedded):
    embedded.remember("Tabs.", scope=SCOPE)
    embedded.close()
    (tmp_path / "store" / "slowave.json").write_text(json.dumps({"format": 99}))
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    with pytest.raises(IncompatibleStoreError, match="Upgrade"):
        embedded.remember("Spaces.", scope=SCOPE)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


def test_collections_of_a_newer_format_are_refused(place, memory):
    memory.remember("Tabs.", scope=SCOPE)
    memory.close()
    with raw_client(place) as client:
        client.get_collection("slowave-store").modify(metadata={"format": 99})
    for call in (lambda: memory.activate("Tabs", scope=SCOPE), lambda: memory.purge(SCOPE)):
        with pytest.raises(IncompatibleStoreError, match="Upgrade"):
            call()


def test_a_persistent_client_is_refused_and_an_in_memory_one_works(tmp_path):
    persistent = chromadb.PersistentClient(tmp_path, chromadb.Settings(**NO_TELEMETRY))
    with persistent, pytest.raises(InvalidInputError, match="path="):
        Slowave(client=persistent)
    in_memory = chromadb.EphemeralClient(chromadb.Settings(**NO_TELEMETRY))
    with in_memory, Slowave(client=in_memory) as memory:
        memory.remember("Use tabs.", scope=SCOPE)
        assert contents(memory.activate("Tabs?", scope=SCOPE)) == ["Use tabs."]


def test_reading_an_empty_scope_creates_no_collection(place, memory):
    memory.activate("Hello", scope=SCOPE, agent="greeter")
    memory.session_start(scope=SCOPE, query="Hello")
    memory.close()
    with raw_client(place) as client:
        assert scope_collections(client) == []


def test_file_handles_stay_bounded_over_many_scopes(tmp_path):
    with Slowave(tmp_path, settings=Settings(cache_megabytes=0.5)) as memory:
        memory.warm_up()
        at_start = most = psutil.Process().num_fds()
        for number in range(110):
            memory.remember(f"My locker is {number}.", scope=f"user:{number}")
            most = max(most, psutil.Process().num_fds())
        assert contents(memory.activate("locker", scope="user:0")) == ["My locker is 0."]
    assert most - at_start < 250


REOPENER = """
    import socket, time
    import psutil

    attempts = []
    sys.addaudithook(lambda event, _: event.startswith("socket.") and attempts.append(event))

    def cycle(times):
        for _ in range(times):
            with open_at(place) as engine:
                engine.remember("Tabs.", scope="a:b")
                engine.activate("Tabs?", scope="a:b")
        time.sleep(0.3)
        return psutil.Process().num_threads(), psutil.Process().num_fds()

    early, late = cycle(5), cycle(95)
    print(json.dumps([early, late, [a for a in attempts if "connect" in a or "addrinfo" in a]]))
"""


def test_opening_and_closing_leaks_nothing_and_connects_nowhere(tmp_path, embedded):
    embedded.warm_up()
    early, late, attempts = json.loads(run_worker({"path": str(tmp_path / "other")}, REOPENER))
    assert attempts == []
    assert late[0] <= early[0] + 2
    assert late[1] <= early[1] + 2
