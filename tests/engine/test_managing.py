"""Keys, filters, listing and editing for a settings page, retention, and moving in."""

import runpy
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from deepagents import create_deep_agent
from fastapi.testclient import TestClient
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from langchain_slowave import InvalidInputError, Settings, Slowave, SlowaveRetriever, backfill
from tests.adapters.scripted import Tools, on_thread, says, scripted
from tests.engine.chat import block, record, said, turn
from tests.support import ROOT, SCOPE, contents, files_holding

TEAS = {"Green tea is calming.": 5, "Black tea is strong.": 3, "Mint tea is fresh.": None}


def test_the_same_key_again_replaces_the_claim(memory):
    def remember(text, **fields):
        return memory.remember(text, scope=SCOPE, **fields)

    first = remember("Lives in Leeds.", key="city", importance=5)
    assert remember("Lives in Leeds.", key="city").memory_id == first.memory_id
    assert remember("Lives in Leeds.", key="office").disposition == "created"
    batch = [{"content": f"Lives in {city}.", "key": "city"} for city in ("York", "Hull")]
    hull = memory.remember_many(batch, scope=SCOPE)[-1]
    remember("Lives in Bath.", replaces=hull.memory_id)
    remember("Lives in Ely.", key="city")
    assert [(one.key, one.content, one.importance) for one in memory.memories(scope=SCOPE)] == [
        ("office", "Lives in Leeds.", 3),
        ("city", "Lives in Ely.", 5),
    ]


def test_a_filter_is_applied_on_every_read_path_and_nothing_unknown_is_ignored(embedded):
    for text, stars in TEAS.items():
        embedded.remember(text, scope=SCOPE, metadata=stars and {"stars": stars})
    best, retriever = {"stars": {"$gt": 3}}, SlowaveRetriever(memory=embedded, scope=SCOPE)
    assert contents(embedded.recall("tea", scope=SCOPE, filter=best)) == ["Green tea is calming."]
    assert contents(embedded.memories(scope=SCOPE, filter={"stars": None})) == [
        "Mint tea is fresh."
    ]
    assert [one.metadata["metadata"] for one in retriever.invoke("tea", filter=best)] == [
        {"stars": 5}
    ]
    for wrong in ({"where": best}, {"filter": {"stars": {"$in": [5]}}}):
        with pytest.raises(InvalidInputError, match=r"where|\$in"):
            retriever.invoke("tea", **wrong)
    with pytest.raises(InvalidInputError, match="search_kwargs"):
        SlowaveRetriever(memory=embedded, scope=SCOPE, search_kwargs={"k": 2})


def test_an_edited_claim_keeps_its_id_and_corrects_the_words_it_was_learned_from(embedded):
    claim = turn(embedded, "I live in Berlin.", claim="The user lives in Berlin.", importance=5)
    edited = embedded.edit(claim, "The user lives in Porto.", scope=SCOPE)
    assert (edited.memory_id, edited.importance, edited.state) == (claim, 5, "current")
    assert 'since corrected to "The user lives in Porto."' in block(embedded, "Where do I live?")
    embedded.edit(claim, "The user lives in Berlin.", scope=SCOPE)
    assert '"The user lives in Berlin."' in (text := block(embedded, "Where do I live?"))
    assert "corrected" not in text


def test_an_edited_statement_leaves_the_rest_and_is_not_recorded_back(embedded):
    message = {
        "role": "user",
        "content": "I live in Berlin. My son is allergic to nuts.",
        "id": "1",
    }
    record(embedded, message, thread="t")
    berlin, _ = embedded.memories(scope=SCOPE, standing=True)
    embedded.edit(berlin.memory_id, "I live in Porto.", scope=SCOPE)
    record(embedded, message, thread="t")
    assert said(embedded) == ["I live in Porto. My son is allergic to nuts."]
    assert "Berlin" not in block(embedded, "Where do I live?")


def test_the_example_service_lists_edits_and_deletes_for_one_user_alone(tmp_path):
    app = runpy.run_path(str(ROOT / "examples" / "memory_service.py"))["create_app"](tmp_path)
    with TestClient(app, headers={"X-User": "ana"}) as client:
        for text in ("I play the oboe. What is 2 + 2?", "Thanks!", "I keep bees."):
            assert client.post("/chats/1", json={"text": text}).json() == {"reply": "Noted."}
        page = client.get("/memories", params={"limit": 1}).json()
        assert (page["total"], [one["text"] for one in page["items"]]) == (2, ["I keep bees."])
        bees, oboe = (f"/memories/{one['id']}" for one in client.get("/memories").json()["items"])
        assert client.delete(bees, headers={"X-User": "ben"}).status_code == 404
        client.delete(bees).raise_for_status()
        client.put(oboe, json={"text": "I play the viola."}).raise_for_status()
        assert [one["text"] for one in client.get("/memories").json()["items"]] == [
            "I play the viola."
        ]


def test_old_messages_are_erased_and_claims_stay(tmp_path):
    with Slowave(tmp_path, settings=Settings(message_days=30)) as memory:
        turn(memory, "I was in Zanzibar.", "Zanzibar is warm.", claim="The user travels.")
        with time_machine.travel(datetime.now(UTC) + timedelta(20)):
            turn(memory, "I keep bees.")
        with time_machine.travel(datetime.now(UTC) + timedelta(31)):
            text = block(memory, "Where were we, in Zanzibar?")
    assert "Zanzibar" not in text and "bees" in text and "travels" in text
    assert files_holding(tmp_path, "Zanzibar") == []


def test_the_model_can_let_a_claim_expire(embedded):
    Tools(embedded, scope=SCOPE).data("slowave_remember", content="Away.", expires_at="2020-01-01")
    assert [one.state for one in embedded.memories(scope=SCOPE, include_retired=True)] == [
        "expired"
    ]


def test_openai_style_messages_are_recorded_with_their_times(embedded):
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Hi."}], "timestamp": 1_700_000_000},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "42", "tool_call_id": "1"},
        {"role": "assistant", "content": "Hello.", "refusal": None},
    ]
    where = {"scope": SCOPE, "thread_id": "t"}
    for wrong, cause in ((1_700_000_000_000, "milliseconds"), ([None], "1 times for 6")):
        with pytest.raises(InvalidInputError, match=cause):
            embedded.record_messages(messages, occurred_at=wrong, **where)
    embedded.record_messages(messages, occurred_at=[*[None] * 5, "2024-05-01"], **where)
    days = [(one.content, str(one.occurred_at.date())) for one in embedded.memories(scope=SCOPE)]
    assert days == [("Hi.", "2023-11-14"), ("Hello.", "2024-05-01")]


@pytest.mark.parametrize("make", [create_agent, create_deep_agent])
def test_a_checkpointers_threads_are_backfilled_once_each_message_to_its_user(embedded, make):
    agent, steps = make(scripted(), checkpointer=InMemorySaver()), []
    with time_machine.travel(datetime(2026, 3, 1, tzinfo=UTC)):
        agent.invoke(says("I play the oboe."), on_thread("1", user_id="ana"))
    agent.invoke(says("I keep bees."), on_thread("1", user_id="ben"))
    agent.invoke(says("I am nobody."), on_thread("2"))
    source = agent.checkpointer if make is create_agent else agent
    report = backfill(embedded, source, scope="user:{user_id}", progress=lambda *s: steps.append(s))
    assert (report.added, list(report.skipped), len(steps)) == (4, ["2"], 2)
    assert backfill(embedded, source, scope="user:{user_id}").added == 0
    oboe, _ = embedded.memories(scope="user:ana")
    assert (oboe.content, oboe.occurred_at.month) == ("I play the oboe.", 3)
    assert contents(embedded.memories(scope="user:ben")) == ["I keep bees.", "Noted."]
