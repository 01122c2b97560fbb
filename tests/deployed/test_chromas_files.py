import os
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from langchain_slowave import IncompatibleStoreError
from langchain_slowave.storage.free_space import clear_free_space
from tests.storage.raw import count_right_vectors, raw_client
from tests.support import SCOPE, contents, files_holding, start_worker

NOTES = [{"content": f"Crate {number} is on the quay."} for number in range(70)]


def query(folder, statement):
    with closing(sqlite3.connect(f"{folder['path']}/chroma.sqlite3")) as database, database:
        return database.execute(statement).fetchall()


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO migrations VALUES ('fulltext', 1, '', '', '')",
        "INSERT INTO embeddings_queue(seq_id, operation, topic, id) VALUES (0, 0, 'new-style', '')",
    ],
)
def test_unknown_tables_are_not_touched_and_erasure_says_so(folder, embedded, change):
    secret = embedded.remember("The vault code is zebrafish.", scope=SCOPE).memory_id
    embedded.remember("I keep a pangolin.", scope="user:gone")
    embedded.close()
    query(folder, change)
    queue = query(folder, "SELECT * FROM embeddings_queue WHERE metadata LIKE '%zebrafish%'")
    for erase in (
        lambda: embedded.forget(secret, scope=SCOPE),
        lambda: embedded.purge("user:gone"),
    ):
        with pytest.raises(IncompatibleStoreError, match="may still be in the files"):
            erase()
    assert queue[0] in query(folder, "SELECT * FROM embeddings_queue")
    embedded.remember("Tabs.", scope=SCOPE)
    assert contents(embedded.memories(scope=SCOPE)) == ["Tabs."]
    assert embedded.scopes() == [SCOPE]


def test_an_index_with_an_unknown_header_is_not_touched(folder, embedded):
    embedded.remember_many(NOTES, scope="user:newer")
    secret = embedded.remember("The vault code is zebrafish.", scope=SCOPE).memory_id
    embedded.close()
    (index,) = (file.parent for file in Path(folder["path"]).glob("*/index_metadata.pickle"))
    (index / "header.bin").write_bytes(b"\2" + bytes(99))
    before = {file: file.read_bytes() for file in index.iterdir()}
    with pytest.raises(IncompatibleStoreError, match="vector index"):
        embedded.forget(secret, scope=SCOPE)
    assert {file: file.read_bytes() for file in index.iterdir()} == before
    assert files_holding(folder["path"], "zebrafish") == []


def test_erasure_leaves_what_other_collections_left(folder, embedded):
    with raw_client(folder) as client:
        for name in ("slowave-of-my-own", "deleted"):
            theirs = client.create_collection(name, embedding_function=None)
            theirs.upsert(ids=["a"], embeddings=[[1.0, 2.0]], documents=["Mine"])
        client.delete_collection("deleted")
    queue = query(folder, "SELECT * FROM embeddings_queue")
    indexes = {file: file.read_bytes() for file in Path(folder["path"]).glob("*/*.bin")}
    embedded.remember("Passing through.", scope=SCOPE)
    embedded.purge(SCOPE)
    assert set(queue) <= set(query(folder, "SELECT * FROM embeddings_queue"))
    assert all(file.read_bytes() == content for file, content in indexes.items())


def test_no_search_term_of_erased_text_is_left(folder, embedded):
    secret = embedded.remember("The code is 🦓🐟🦓🐟.", scope=SCOPE).memory_id
    for start in range(0, 70, 5):
        embedded.remember_many(NOTES[start : start + 5], scope=SCOPE)
    embedded.forget(secret, scope=SCOPE)
    assert files_holding(folder["path"], "🦓") == []


@given(st.integers(0, 10**6))
def test_clearing_free_space_leaves_every_row_and_nothing_else(tmp_path, seed):
    chance, path = random.Random(seed), tmp_path / f"{seed}.sqlite3"
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "PRAGMA secure_delete = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE t (id INTEGER PRIMARY KEY, v); CREATE INDEX i ON t (v)"
        )
        for step in range(300):
            word = chance.choice(["kept", "kept", "kept", "gone"])
            text = f"{chance.random()} " + word * chance.choice([2, 30, 240, 300, 1100, 2500])
            database.execute("REPLACE INTO t VALUES (?, ?)", (chance.randrange(150), text))
            if step % 7 == 0:
                database.commit()
        database.execute("DELETE FROM t WHERE v LIKE '%gone'")
        database.commit()
        rows, size = database.execute("SELECT * FROM t").fetchall(), path.stat().st_size
        clear_free_space(path, timeout=1)
        database.execute("REPLACE INTO t VALUES (?, ?)", rows[0])
        database.commit()
        assert b"gone" not in path.read_bytes()
        assert path.stat().st_size >= size, "It was rewritten, which is the slow way."
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT * FROM t").fetchall() == rows


@pytest.fixture
def holder(folder, embedded, monkeypatch):
    """An idle process with the scope's index open. As on Windows, its files cannot be deleted."""
    embedded.remember_many([*NOTES, {"content": "I keep a pangolin."}], scope=SCOPE)
    worker = start_worker(
        folder, f"print(len(memory.memories(scope='{SCOPE}')), flush=True); input()"
    )
    worker.stdout.readline()

    def unlink(path, *, dir_fd=None, real=os.unlink):
        held = [] if worker.poll() is not None else psutil.Process(worker.pid).open_files()
        target = os.stat(path, dir_fd=dir_fd)
        if any(os.path.samestat(target, Path(file.path).stat()) for file in held):
            raise PermissionError(13, "The file is being used by another process", path)
        real(path, dir_fd=dir_fd)

    monkeypatch.setattr(os, "unlink", unlink)
    yield worker
    worker.kill()
    worker.communicate()


def test_a_purge_under_windows_rules_erases_now_and_tidies_up_later(folder, embedded, holder):
    session = embedded.activate("Pets", scope=SCOPE, initial_goal="feed the pangolin").session_id
    embedded.workspace.store.bookkeeping.flush()
    (index,) = (file.parent for file in Path(folder["path"]).glob("*/index_metadata.pickle"))
    embedded.purge(SCOPE)
    assert files_holding(folder["path"], "pangolin") == []
    assert {file.stat().st_size for file in index.iterdir()} == {0}
    assert embedded.session_state(session, scope=SCOPE) is None
    embedded.remember("Tabs.", scope="user:other")
    holder.communicate("\n")
    embedded.remember("Spaces.", scope="user:other")
    assert not index.exists()


def test_a_repair_under_windows_rules_finishes(folder, embedded, holder):
    embedded.close()
    (saved,) = Path(folder["path"]).glob("*/index_metadata.pickle")
    os.truncate(saved, 0)
    assert len(embedded.memories(scope=SCOPE)) == 71
    embedded.close()
    assert count_right_vectors(folder) == 71
