"""What the second release wrote opens whole: as a folder, under a server and as an export."""

import json
from pathlib import Path

import pytest

from langchain_slowave import SlowaveStore
from tests.released.opening import WAYS, opened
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
    assert {"My van is green.", "My cat is called Pepper.", "I sail a dinghy."} <= set(said)
    assert not {"My van is blue.", "My cat is called Pickle.", "I keep bees."} & set(said)
    assert "narwhal" not in "".join(released.export())


def test_a_key_still_names_its_claim_and_the_store_is_healthy(released):
    released.remember("The plan is Team.", scope=PROJECT, key="plan")
    assert contents(released.memories(scope=PROJECT, filter={"billing": True})) == [
        "The plan is Team."
    ]
    assert released.check(repair=False).problems == []
