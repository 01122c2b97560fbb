import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from langchain_slowave import InvalidInputError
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


def test_a_forgotten_message_and_its_reply_are_not_recorded_again(memory):
    history = [
        HumanMessage("My locker is number 4471.", id="m"),
        AIMessage("Noted."),
        HumanMessage("Bye."),
    ]
    first, *_ = memory.record_messages(history, scope=SCOPE, thread_id="t")
    memory.forget(first.memory_id, scope=SCOPE)
    memory.record_messages(history, scope=SCOPE, thread_id="t")
    assert messages_of(memory) == ["Bye."]


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("<think>They may be ill.</think>\n\nRest today.", ["Rest today."]),
        ("They may be ill.\n</think>\nRest today.", ["Rest today."]),
        ("<think>They may be", []),
        ("Close it with `</think>`.", ["Close it with `</think>`."]),
    ],
)
def test_only_the_answer_of_a_thinking_model_is_kept(embedded, reply, kept):
    embedded.record_messages([AIMessage(reply)], scope=SCOPE, thread_id="t")
    assert messages_of(embedded) == kept


def test_a_memory_keeps_the_day_and_offset_that_it_was_given(memory, open_memory):
    evening = "2026-06-09T19:30:00-07:00"
    said = [HumanMessage("My dentist is tomorrow at nine.")]
    memory.record_messages(said, scope=SCOPE, thread_id="t", occurred_at=evening)
    memory.remember("My dentist moved.", scope=SCOPE, occurred_at="2026-06-20")
    found = open_memory().recall("What did I say about the dentist on 9 June 2026?", scope=SCOPE)
    assert found.memories[0].occurred_at.isoformat() == evening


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


def test_visible_messages_are_not_recalled(memory):
    memory.record_messages([HumanMessage("The boat is red.", id="m")], scope=SCOPE, thread_id="t")
    arguments = {"scope": SCOPE, "thread_id": "t"}
    assert contents(memory.activate("boat colour", **arguments)) == ["The boat is red."]
    assert contents(memory.activate("boat colour", visible_message_ids=["m"], **arguments)) == []
