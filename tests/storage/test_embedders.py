import pytest

from langchain_slowave import IncompatibleStoreError, OnnxEmbeddings, UnavailableError
from tests.storage.embedders import Plain
from tests.storage.raw import holders_of, raw_client, scope_collections
from tests.support import SCOPE, contents, ids


def rotated(shift, **options):
    return Plain(OnnxEmbeddings(), shift, **options)


def test_another_embedder_of_the_same_dimension_is_refused(open_memory):
    open_memory(embeddings=rotated(0)).remember("Tabs.", scope=SCOPE)
    other = open_memory(embeddings=rotated(1))
    for call in (
        other.warm_up,
        lambda: other.activate("Style?", scope=SCOPE),
        lambda: other.remember("Spaces.", scope=SCOPE),
        lambda: other.remember("Spaces.", scope="user:new"),
    ):
        with pytest.raises(IncompatibleStoreError, match="langchain-slowave reembed"):
            call()
    assert other.scopes() == [SCOPE]
    assert contents(open_memory(embeddings=rotated(0)).activate("Tabs?", scope=SCOPE)) == ["Tabs."]


def test_reembedding_keeps_everything_and_shows_progress(place, memory, open_memory):
    old = memory.remember("The database is MySQL.", scope=SCOPE).memory_id
    new = memory.remember("The database is Postgres.", scope=SCOPE, replaces=old).memory_id
    memory.write_document("soul", "Be kind.", scope="user:b")
    before = memory.get(old, scope=SCOPE)
    successor, reports = open_memory(embeddings=rotated(1)), []

    assert successor.reembed(lambda *report: reports.append(report)) == 2
    assert reports == [(SCOPE, 3, 3), ("user:b", 1, 1)]
    assert ids(successor.activate("Which database?", scope=SCOPE)) == [new]
    assert successor.get(old, scope=SCOPE) == before
    assert successor.read_document("soul", scope="user:b").content == "Be kind."
    with pytest.raises(IncompatibleStoreError):
        memory.remember("A late write with the old vectors.", scope=SCOPE)
    memory.close()
    successor.close()
    with raw_client(place) as client:
        assert len(scope_collections(client)) == 2


def test_an_interrupted_reembedding_harms_nothing_and_resumes(place, memory, open_memory):
    notes = [{"content": f"Crate {number} is on the quay."} for number in range(200)]
    secret = memory.remember("The vault code is zebrafish.", scope=SCOPE).memory_id
    memory.remember_many(notes, scope=SCOPE)
    embeddings = rotated(1, fails_on="Crate 190 ")
    successor = open_memory(embeddings=embeddings)
    with pytest.raises(UnavailableError):
        successor.reembed()

    memory.remember("Written meanwhile.", scope=SCOPE)
    assert holders_of(place, "zebrafish")
    memory.forget(secret, scope=SCOPE)
    assert holders_of(place, "zebrafish") == []
    expected = memory.memories(scope=SCOPE)
    embeddings.fails_on = None
    successor.reembed()
    assert successor.memories(scope=SCOPE) == expected


def test_an_interruption_during_the_switch_is_named_and_finished(memory, open_memory):
    memory.remember("First.", scope=SCOPE)
    successor = open_memory(embeddings=rotated(1))

    def write_then_interrupt(*_):
        if len(memory.memories(scope=SCOPE)) > 1:
            raise KeyboardInterrupt
        memory.remember("Second.", scope=SCOPE)

    with pytest.raises(KeyboardInterrupt):
        successor.reembed(write_then_interrupt)
    with pytest.raises(IncompatibleStoreError, match="again"):
        open_memory().activate("First", scope=SCOPE)
    successor.reembed()
    assert contents(successor.memories(scope=SCOPE)) == ["First.", "Second."]
