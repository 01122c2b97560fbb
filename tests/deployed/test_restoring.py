import shutil
import subprocess

import pytest

from langchain_slowave import Slowave, UnavailableError
from langchain_slowave.storage.transactions import Position, Transactions
from tests.servers import ChromaServer, open_at
from tests.storage.raw import count_right_vectors
from tests.support import SCOPE, contents, files_holding, run_worker


def copy_over(backup, store):
    subprocess.run(["cp", "-a", f"{backup}/.", store], check=True)


def swap(backup, store):
    store.rename(store.with_name("old"))
    backup.rename(store)


@pytest.fixture(params=["copied over", "swapped", "under a server"])
def restorable(request, tmp_path):
    """A store's place, and the calls that back it up and restore it."""
    store, backup = tmp_path / "store", tmp_path / "backup"
    if request.param != "under a server":
        restore = copy_over if request.param == "copied over" else swap
        yield (
            {"path": str(store)},
            lambda: shutil.copytree(store, backup),
            lambda: restore(backup, store),
        )
        return

    def while_stopped(action, *paths):
        server.kill()
        action(*paths)
        server.start()

    with ChromaServer(store) as server:
        yield (
            {"port": server.port},
            lambda: while_stopped(shutil.copytree, store, backup),
            lambda: while_stopped(swap, backup, store),
        )


@pytest.mark.parametrize("written_by_another", [0, 3, 8])
def test_writes_after_a_restore_are_kept(restorable, written_by_another):
    place, back_up, restore = restorable
    with open_at(place) as memory:
        memory.remember("Before the backup.", scope=SCOPE)
        memory.activate("Backup", scope=SCOPE)
        memory.workspace.store.bookkeeping.flush()
        back_up()
        for number in range(3):
            memory.remember(f"Undone {number}.", scope=SCOPE)
        memory.remember("Undone in a new scope.", scope="user:new")
        restore()
        others = [f"Another's {number}." for number in range(written_by_another)]
        run_worker(place, f"for text in {others}: memory.remember(text, scope='{SCOPE}')")
        memory.remember("After the restore.", scope=SCOPE)
        expected = ["Before the backup.", *others, "After the restore."]
        assert contents(memory.memories(scope=SCOPE)) == expected
        assert memory.memories(scope="user:new") == []
        assert memory.check().problems == []
        assert run_worker(place, f"print(len(memory.memories(scope='{SCOPE}')))") == str(
            len(expected)
        )

        run_worker(place, f"memory.purge('{SCOPE}')")
        assert memory.activate("restore", scope=SCOPE).memory_state == "cold_start"


def test_a_restore_between_the_look_and_the_write_loses_nothing(restorable, monkeypatch):
    place, back_up, restore = restorable
    with open_at(place) as memory:
        memory.remember("Before the backup.", scope=SCOPE)
        back_up()
        memory.remember("Undone.", scope=SCOPE)
        embedder, chores = memory.workspace.embedder, [restore]

        def traces(sources, real=embedder.traces):
            while chores:
                chores.pop()()
            return real(sources)

        monkeypatch.setattr(embedder, "traces", traces)
        memory.remember("After the restore.", scope=SCOPE)
    with open_at(place) as memory:
        assert contents(memory.memories(scope=SCOPE)) == [
            "Before the backup.",
            "After the restore.",
        ]
        assert memory.check().problems == []


def test_a_restore_in_the_middle_of_a_load_is_not_taken_for_damage(restorable, monkeypatch):
    place, back_up, restore = restorable
    with open_at(place) as memory:
        memory.remember("Before the backup.", scope=SCOPE)
    back_up()
    with open_at(place) as memory:
        memory.remember_many([{"content": "Undone."}, {"content": "Undone too."}], scope=SCOPE)
    chores = [restore]

    def fetch(*arguments, real=Transactions._fetch):
        while chores:
            chores.pop()()
        return real(*arguments)

    monkeypatch.setattr(Transactions, "_fetch", fetch)
    with open_at(place) as memory:
        assert contents(memory.memories(scope=SCOPE)) == ["Before the backup."]


def test_a_folder_that_was_moved_away_is_an_error_and_is_not_made_again(tmp_path, embedded):
    embedded.remember("Tabs.", scope=SCOPE)
    (tmp_path / "store").rename(tmp_path / "away")
    for call in (embedded.scopes, lambda: embedded.activate("Tabs?", scope=SCOPE)):
        with pytest.raises(UnavailableError, match="is gone"):
            call()
    (tmp_path / "away").rename(tmp_path / "store")
    assert contents(embedded.memories(scope=SCOPE)) == ["Tabs."]


def test_check_recovers_a_write_that_lies_past_a_gap(memory, open_memory):
    memory.remember("First.", scope=SCOPE)
    memory.remember("Past the gap.", scope="user:other")
    store = memory.workspace.store
    (stranded,), log = store.log("user:other").read_new()[1], store.log(SCOPE)
    log.read_new()
    assert log.transactions.try_append(Position(5), [stranded])
    assert "past a gap" in memory.check(repair=False).problems[0]
    assert memory.check().problems == []
    assert contents(open_memory().memories(scope=SCOPE)) == ["First.", "Past the gap."]


def test_a_damaged_sessions_file_costs_one_call_and_no_memory(tmp_path, folder, embedded):
    embedded.remember("Tabs.", scope=SCOPE)
    embedded.close()
    (tmp_path / "store" / "sessions.sqlite3").write_bytes(b"garbled " * 1000)
    with pytest.raises(UnavailableError):
        embedded.activate("Tabs?", scope=SCOPE)
    assert contents(embedded.activate("Tabs?", scope=SCOPE)) == ["Tabs."]
    assert files_holding(folder["path"], "garbled") == []
    embedded.close()
    assert count_right_vectors(folder) == 1


def test_a_relative_path_stays_the_same_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    memory = Slowave("./memory")
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        with memory:
            memory.remember(name, scope=SCOPE)
    with Slowave(tmp_path / "memory") as same:
        assert contents(same.memories(scope=SCOPE)) == ["first", "second"]
