"""What `SlowaveStore` adds to a LangGraph store, and what runs on it."""

import random
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from deepagents import create_deep_agent
from deepagents.backends import StoreBackend
from langchain_core.tools import tool
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore
from langmem import (
    create_manage_memory_tool,
    create_memory_store_manager,
    create_search_memory_tool,
)

from langchain_slowave import InvalidInputError, Settings, Slowave, SlowaveStore
from tests.adapters.scripted import calls, chat_graph, says, scripted
from tests.support import files_holding

ANA = ("memories", "ana")
SCOPES = {("memories", "{user_id}"): "user:{user_id}"}
NOTES = [f"Crate {n} holds {what}." for n in range(15) for what in ("nails", "rope", "paint")]


@pytest.fixture
def store(embedded):
    return SlowaveStore(embedded, SCOPES)


def keys(found):
    return [item.key for item in found]


def later(minutes):
    return time_machine.travel(datetime.now(UTC) + timedelta(minutes=minutes))


async def test_langmems_tools_and_manager_run_on_it_and_the_block_reads_them_as_text(memory):
    store = SlowaveStore(memory, SCOPES)
    model = scripted(calls("Memory", content="Ana keeps bees."))
    create_memory_store_manager(model, namespace=ANA, store=store).invoke(says("I keep bees."))
    manage = create_manage_memory_tool(ANA, store=store)
    made = await manage.ainvoke({"content": "Ana plays the viola."})
    manage.invoke({"action": "update", "id": made.split()[-1], "content": "Ana plays the oboe."})

    found = create_search_memory_tool(ANA, store=store).invoke({"query": "instrument", "limit": 1})
    assert "oboe" in found and "bees" not in found
    block = chat_graph(memory).invoke(says("Hello."))["memory"]["prompt"]
    assert '"Ana plays the oboe."' in block and '"Ana keeps bees."' in block
    assert "viola" not in block and "{" not in block
    manage.invoke({"action": "delete", "id": made.split()[-1]})
    assert len(store.search(ANA)) == 1
    memory.purge("user:ana")
    assert store.search(("memories",)) == []


def test_deepagents_keeps_its_files_in_it(memory):
    files = StoreBackend(store=SlowaveStore(memory), namespace=lambda _: ("files", "ana"))
    assert not files.write("/notes/plan.md", "Step one.\nStep two.").error
    assert not files.edit("/notes/plan.md", "two", "three").error
    assert "Step three." in str(files.read("/notes/plan.md"))
    assert "/notes/plan.md" in str(files.grep("three", "/"))


def test_pages_of_a_query_hold_every_item_once_with_the_unindexed_last(store):
    store.put(ANA, "secret", {"text": "Crate 7 holds rope."}, index=False)
    store.batch([PutOp(ANA, note, {"text": note}) for note in NOTES])
    pages = (
        store.search(ANA, query="rope in crate 7", limit=9, offset=at) for at in range(0, 54, 9)
    )
    *scored, last = [item for page in pages for item in page]
    assert (scored[0].key, last.key, last.score) == ("Crate 7 holds rope.", "secret", None)
    assert sorted(keys(scored)) == sorted(NOTES)
    assert [one.score for one in scored] == sorted((one.score for one in scored), reverse=True)


def test_an_overwritten_item_is_found_only_by_its_new_words(store, embedded):
    store.batch([PutOp(ANA, note, {"text": note}) for note in NOTES])
    store.put(ANA, "pet", {"text": "Ana has a parrot."})
    first = store.search(ANA, query="parrot")[0]
    store.put(ANA, "pet", {"text": "Ana has a tortoise."})
    assert "parrot" not in embedded.recall("parrot", scope="user:ana").model_dump_json()
    now = store.search(ANA, query="tortoise")[0]
    assert (now.key, now.created_at) == ("pet", first.created_at)
    assert now.updated_at > first.updated_at
    store.delete(ANA, "pet")
    assert "tortoise" not in chat_graph(embedded).invoke(says("A tortoise?"))["memory"]["prompt"]


def test_a_search_sees_only_items_and_only_those_of_its_namespaces(store, embedded):
    embedded.remember("Ana likes tea.", scope="user:ana")
    for namespace in (ANA, (*ANA, "old"), ("memories", "anabel")):
        store.put(namespace, "/".join(namespace), {"text": "Likes tea."})
    assert keys(store.search((*ANA, "old"), query="tea")) == ["memories/ana/old"]
    assert len(store.search(ANA, query="tea")) == 2
    assert len(store.search(("memories",), query="tea")) == 3


def test_a_prefix_search_holds_few_scopes_at_a_time(tmp_path):
    with Slowave(tmp_path, settings=Settings(cache_megabytes=0.01)) as memory:
        store = SlowaveStore(memory)
        store.batch(
            [PutOp(("crates", str(n)), note, {"text": note}) for n, note in enumerate(NOTES[:20])]
        )
        assert store.search(("crates",), query="paint in crate 5")[0].key == "Crate 5 holds paint."
        assert len(memory.workspace.cache._views) <= 16


def test_deleted_text_leaves_the_disk_when_the_engine_closes(store, embedded, tmp_path):
    store.put(ANA, "a", {"text": "zanzibar"})
    store.put(ANA, "b", {"text": "quokka"}, index=False)
    store.delete(ANA, "a")
    store.put(ANA, "b", {"text": "wombat"})
    embedded.close()
    assert [bool(files_holding(tmp_path, word)) for word in ("zanzibar", "quokka", "wombat")] == [
        0,
        0,
        1,
    ]


def test_forgetting_by_words_reaches_a_value_that_is_not_indexed(store, embedded):
    store.put(ANA, "a", {"note": "Takes sertraline."}, index=False)
    embedded.forget_where(scope="user:ana", containing="sertraline")
    assert store.get(ANA, "a") is None


def test_an_item_expires_unless_it_is_read(embedded):
    store = SlowaveStore(embedded, ttl={"default_ttl": 10})
    for key in ("read", "peeked", "left"):
        store.put(ANA, key, {"n": 1})
    store.put(ANA, "kept", {"n": 1}, ttl=None)
    with later(8):
        assert store.get(ANA, "read") and store.get(ANA, "peeked", refresh_ttl=False)
    with later(17):
        assert keys(store.search(ANA, refresh_ttl=False)) == ["kept", "read"]
        assert store.get(ANA, "left") is None
    with later(20):
        assert store.sweep_ttl() == 3
    assert keys(store.search(ANA)) == ["kept"]


@pytest.mark.parametrize(
    "value",
    [{"x": (1, 2)}, {1: "x"}, {"x": float("nan")}, {"x": datetime.min}, {"x": "é" * 4 * 10**6}],
)
def test_a_value_that_would_not_come_back_exactly_refuses_its_batch(store, value):
    with pytest.raises(InvalidInputError, match="value"):
        store.batch([PutOp(ANA, "good", {"n": 1}), PutOp(ANA, "bad", value)])
    assert store.search(ANA) == []


def test_items_survive_an_export(store, embedded, tmp_path):
    store.put(ANA, "", {"big": 10**30, "text": "\x00 tea", "long": "界" * 900_000}, index=["text"])
    store.put(ANA, "b", {}, ttl=5)
    with Slowave(tmp_path / "other") as other:
        other.import_(embedded.export())
        assert SlowaveStore(other, SCOPES).search(ANA) == store.search(ANA)


def test_another_store_is_copied_once_with_its_times(store):
    source, seen = InMemoryStore(), []
    for namespace in (ANA, (*ANA, "old"), ("notes",)):
        source.put(namespace, "k", {"text": "Likes tea."})
    assert store.copy_from(source, progress=lambda *step: seen.append(step[1:])) == 3
    assert store.search(()) == source.search(())[::-1]
    store.put(ANA, "k", {"text": "Likes coffee."})
    assert store.copy_from(source) == 0
    assert store.get(ANA, "k").value == {"text": "Likes coffee."}
    assert seen == [(1, 3), (2, 3), (3, 3)]


class TiedStore(InMemoryStore):
    """Like Postgres with rows of one time, it orders them anew for each query."""

    def search(self, namespace, *, limit, offset, **options):
        items = super().search(namespace, limit=10**6, **options)
        random.Random(offset + limit).shuffle(items)
        return items[offset : offset + limit]


def test_every_item_is_copied_from_a_store_whose_pages_are_not_stable(embedded):
    source, store = TiedStore(), SlowaveStore(embedded, index={"fields": ["text"]})
    source.batch([PutOp(ANA, str(n), {"n": n}) for n in range(1800)])
    assert store.copy_from(source) == 1800


def test_with_no_query_the_last_written_comes_first(store):
    for namespace, key in [(ANA, "a"), (("memories", "bo"), "b"), (ANA, "c"), (ANA, "a")]:
        store.put(namespace, key, {"n": 1})
    assert keys(store.search(("memories",))) == ["a", "c", "b"]


@pytest.mark.parametrize("line", ['{"id": 7, "path": "C:\\\\logs"}\n', "潮の記録です。\n"])
def test_deepagents_can_offload_a_result_of_megabytes(memory, tmp_path, line):
    store, result = SlowaveStore(memory, index={"fields": ["title"]}), line * 130_000

    @tool
    def dump() -> str:
        """Gives the log."""
        return result

    backend = StoreBackend(namespace=lambda _: ("files",))
    model = scripted(calls("dump"), "Done.")
    agent = create_deep_agent(model, [dump], backend=backend, store=store)
    assert agent.invoke(says("Get the log."))["messages"][-1].text == "Done."
    with Slowave(tmp_path / "copy") as copy:
        copy.import_(memory.export())
        assert [one.value["content"] for one in SlowaveStore(copy).search(("files",))] == [result]
