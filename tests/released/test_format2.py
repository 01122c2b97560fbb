"""What the second release wrote opens whole: as a folder, under a server and as an export."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from langchain_slowave import Slowave, SlowaveStore
from langchain_slowave.core.records import Seal
from langchain_slowave.storage.format import upgraded
from langchain_slowave.storage.transactions import Position
from tests.released.opening import WAYS, opened, unpack
from tests.support import contents

FILES = Path(__file__).parent / "format2"
RELEASED = json.loads((FILES / "memories.json").read_text(encoding="utf-8"))
PROJECT, USER = "project:harbour", "user:zoë@example.com"


@pytest.fixture(scope="module", params=WAYS)
def released(request, tmp_path_factory):
    with opened(FILES, request.param, tmp_path_factory.mktemp("released")) as memory:
        yield memory


@pytest.mark.parametrize("is_ranked", [False, True])
def test_every_memory_has_its_fields_history_and_links(released, is_ranked):
    assert released.scopes() == sorted(RELEASED)
    for scope, memories in RELEASED.items():
        if is_ranked:
            released.recall("anything", scope=scope)
        listed = released.memories(scope=scope, include_retired=True)
        assert [one.memory_id for one in listed] == [one["memory_id"] for one in memories]
        for expected in memories:
            found = released.get(expected["memory_id"], scope=scope).model_dump(mode="json")
            assert {field: found[field] for field in expected} == expected


def test_store_items_keep_their_values(released):
    store = SlowaveStore(released, scopes={("memories", "{user_id}"): "user:{user_id}"})
    (drink,) = store.search(("memories", "ada"), query="tea")
    assert (drink.key, drink.value) == ("drink", {"text": "Prefers rooibos tea.", "cups": 3})
    assert [(one.key, one.value) for one in store.search(("files",))] == [
        ("notes.md", {"content": ["# Tides"]})
    ]


def test_edits_corrections_and_forks_still_hold(released):
    assert contents(released.recall("ferry berth", scope=PROJECT))[0] == "The ferry uses berth 6."
    said = contents(released.memories(scope=USER, standing=True))
    assert {"My van is green.", "My cat is called Pepper."} <= set(said)
    assert contents(released.recall("dinghy", scope=USER))[0] == "I sail a dinghy."
    assert not {"My van is blue.", "My cat is called Pickle.", "I keep bees."} & set(said)
    assert "narwhal" not in "".join(released.export())


def test_a_key_still_names_its_claim_and_the_store_is_healthy(released):
    released.remember("The plan is Team.", scope=PROJECT, key="plan")
    assert contents(released.memories(scope=PROJECT, filter={"billing": True})) == [
        "The plan is Team."
    ]
    assert released.check(repair=False).problems == []


@pytest.mark.parametrize("way", WAYS)
def test_its_sentences_get_their_tags(way, tmp_path):
    with opened(FILES, way, tmp_path) as memory:
        (van,) = (one for one in memory.memories(scope=USER) if "van is green" in one.content)
        statements = memory.get(van.memory_id, scope=USER).statements
    assert ("My van is green.", "lasting") in [(one.content, one.tag) for one in statements]


def test_a_log_that_is_sealed_for_each_later_format_is_read_to_its_end(tmp_path):
    with Slowave(unpack(FILES.parent / "format1/store", tmp_path)) as memory:
        with memory.workspace.cache.borrow([PROJECT]) as (view,):
            view.catch_up()
            transactions = view.log.transactions
        end, _ = transactions.read_after(Position())
        seal = Seal(id="evt_1", created_at=datetime.now(UTC), **upgraded({"goes_on": True}))
        transactions.try_append(end, [seal])
    with Slowave(tmp_path) as memory:
        stored = memory.remember("The quay is resurfaced in May.", scope=PROJECT).memory_id
    with Slowave(tmp_path) as memory:
        assert memory.recall("quay", scope=PROJECT).memories[0].memory_id == stored
        assert memory.check(repair=False).problems == []
