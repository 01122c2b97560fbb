import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from langchain_slowave import InvalidInputError
from langchain_slowave.text.secrets import mask_secrets
from tests.support import SCOPE, contents, ids


def turn(memory, thread, said, reply, claim=None, **fields):
    """One recorded turn, in which the model may remember a claim."""
    found = memory.activate(said, scope=SCOPE, thread_id=thread)
    stored = claim and memory.remember(claim, scope=SCOPE, session_id=found.session_id, **fields)
    messages = [HumanMessage(said), AIMessage(reply)]
    memory.end_turn(found.session_id, scope=SCOPE, messages=messages, thread_id=thread)
    return stored.memory_id if stored else found


def messages_of(memory):
    return contents(memory.memories(scope=SCOPE, types=["message"]))


def everything_shown(memory, task):
    found, briefing = memory.activate(task, scope=SCOPE), memory.session_start(scope=SCOPE)
    return found.model_dump_json() + briefing.model_dump_json()


def test_only_the_text_of_people_and_the_model_is_recorded(memory):
    messages = [
        SystemMessage("Be brief."),
        HumanMessage([{"type": "text", "text": "Look"}, {"type": "image", "url": "x"}]),
        AIMessage([{"type": "thinking", "thinking": "hmm"}]),
        ToolMessage("42", tool_call_id="1"),
        {"role": "assistant", "content": "A boat."},
    ]
    assert len(memory.record_messages(messages, scope=SCOPE, thread_id=7)) == 2
    assert messages_of(memory) == ["Look", "A boat."]


def test_recording_a_growing_history_adds_only_what_is_new(memory):
    history = [HumanMessage("yes"), AIMessage("Sure?"), HumanMessage("yes")]
    memory.record_messages(history[:2], scope=SCOPE, thread_id="t")
    results = memory.record_messages(history, scope=SCOPE, thread_id="t")
    assert [r.disposition for r in results] == ["matched", "matched", "created"]
    assert memory.get(results[2].memory_id, scope=SCOPE).links[0].memory_id == results[1].memory_id


def test_an_edited_message_replaces_its_text(memory, open_memory):
    for text in ("The gate code is blue.", "The gate code is green."):
        (result,) = memory.record_messages([HumanMessage(text, id="m")], scope=SCOPE, thread_id="t")
    for engine in (memory, open_memory()):
        assert contents(engine.activate("gate code", scope=SCOPE)) == ["The gate code is green."]
        assert ids(engine.memories(scope=SCOPE)) == [result.memory_id]


def test_a_forgotten_message_is_not_recorded_again(memory):
    history = [HumanMessage("My locker is number 4471.", id="m"), AIMessage("Have a good day.")]
    first, _ = memory.record_messages(history, scope=SCOPE, thread_id="t")
    memory.forget(first.memory_id, scope=SCOPE)
    memory.record_messages(history, scope=SCOPE, thread_id="t")
    assert messages_of(memory) == ["Have a good day."]


def test_a_turn_past_the_limit_is_recorded_in_pieces(embedded):
    text = "tide tables " * 9000
    with pytest.raises(InvalidInputError, match="100,000"):
        embedded.record_messages([HumanMessage(text)], scope=SCOPE, thread_id="t")
    session = embedded.activate("tides", scope=SCOPE).session_id
    embedded.end_turn(session, scope=SCOPE, messages=[HumanMessage(text)], thread_id="t")
    assert "".join(messages_of(embedded)) == text


def test_a_thread_keeps_one_summary(memory):
    turn(memory, "t", "Plan the regatta.", "It starts at nine.")
    turn(memory, "t", "Order the buoys.", "Twelve are ordered.")
    (summary,) = memory.session_start(scope=SCOPE).sessionContext.recentSessions
    assert "buoys" in summary.content
    assert "regatta" in summary.content
    assert summary.outcome == "unknown"
    assert memory.session_start(scope=SCOPE, thread_id="t").sessionContext.recentSessions == []


def test_an_explicit_commit_wins_over_the_threads_summary(memory):
    found = turn(memory, "t", "Plan the regatta.", "It starts at nine.")
    memory.session_start(scope=SCOPE)
    memory.commit(found.session_id, scope=SCOPE, outcome="success", outcome_summary="Planned.")
    (summary,) = memory.session_start(scope=SCOPE).sessionContext.recentSessions
    assert (summary.content, summary.outcome) == ("Planned.", "success")


def test_a_correction_takes_the_turn_and_its_repeats_along(memory):
    old = turn(memory, "1", "I live in Porto, by the way.", "Lovely!", "The user lives in Porto.")
    turn(memory, "2", "Where do I live?", "You live in Porto.")
    turn(memory, "3", "Which city is home for me?", "Your home is Porto, as you told me.")
    turn(memory, "4", "I moved to Graz.", "Noted.", "The user lives in Graz.", replaces=old)
    shown = everything_shown(memory, "Where do I live?")
    assert "Graz" in shown
    assert "Porto" not in shown


def test_a_correction_spares_messages_that_say_something_else(memory):
    others = [
        "The replica listens on port 6433.",
        "The replica does not listen on port 6432.",
        "I hear the replica on port 6432 lags at night.",
    ]
    old = memory.remember("The replica listens on port 6432.", scope=SCOPE).memory_id
    memory.record_messages([AIMessage(text) for text in others], scope=SCOPE, thread_id="t")
    memory.remember("The replica listens on port 7000.", scope=SCOPE, replaces=old)
    assert messages_of(memory) == others


def test_visible_messages_are_not_recalled(memory):
    memory.record_messages([HumanMessage("The boat is red.", id="m")], scope=SCOPE, thread_id="t")
    arguments = {"scope": SCOPE, "thread_id": "t"}
    assert contents(memory.activate("boat colour", **arguments)) == ["The boat is red."]
    assert contents(memory.activate("boat colour", visible_message_ids=["m"], **arguments)) == []


FILLER = "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        *((f"use {prefix}{FILLER} now", FILLER) for prefix in ("sk-", "ghp_", "hf_", "xoxb-")),
        ("id AKIA" + "A1B2" * 4, "A1B2A1B2"),
        ("postgres://app:s3cr@t@db.example/x", "s3cr@t"),
        (f"Authorization: Bearer {FILLER}", FILLER),
        (f"eyJ{FILLER}.{FILLER}.{FILLER}", FILLER),
        ("DB_PASSWORD=opensesame", "opensesame"),
        ('{"api_key": "open sesame"}', "sesame"),
        ("my password is hunter22", "hunter22"),
        (f"-----BEGIN RSA PRIVATE KEY-----\n{FILLER}\n-----END RSA PRIVATE KEY-----", FILLER),
    ],
)
def test_secrets_of_known_shapes_are_masked(text, secret):
    assert secret not in mask_secrets(text)


@pytest.mark.parametrize(
    "text",
    [
        "The password is wrong again.",
        "See https://example.com:8080/a@b and task-runner-configuration-file.",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, max_tokens=4096",
        "Call hf_hub_download_with_retries_enabled.",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert mask_secrets(text) == text


@given(st.lists(st.sampled_from([f"sk-{FILLER}", "password=abcd1234", "word", "é", ":"])))
def test_masking_twice_is_masking_once(words):
    masked = mask_secrets(" ".join(words))
    assert FILLER not in masked
    assert "abcd1234" not in masked
    assert mask_secrets(masked) == masked
