"""What was said is hidden only by the caller's order, by a recorded link, or as an exact copy."""

import json

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import ForbiddenError
from tests.engine.chat import TOOL, block, every_read, record, said, turn
from tests.support import SCOPE, contents, ids

BERLIN = "I live in Berlin, and my son has a peanut allergy."


@pytest.mark.parametrize(
    ("earlier", "later", "question"),
    [
        ("I can eat peanuts.", "I can't eat peanuts.", "Can I eat peanuts?"),
        ("I eat meat.", "I don't eat meat any more.", "Do I eat meat?"),
        ("Ich esse Fleisch.", "Ich esse kein Fleisch mehr.", "Esse ich Fleisch?"),
        ("我吃花生。", "我不吃花生。", "我吃花生吗？"),
        ("Alice owes Bob 500 euros.", "Bob owes Alice 500 euros.", "Who owes 500 euros?"),
    ],
)
def test_a_statement_that_differs_is_no_repeat(embedded, earlier, later, question):
    turn(embedded, earlier)
    turn(embedded, later)
    assert {earlier, later} <= set(contents(embedded.recall(question, scope=SCOPE)))
    shown = block(embedded, question)
    assert shown.index(earlier) < shown.index(later)


def test_of_exact_copies_the_newest_is_shown(embedded):
    for day, text in [(1, "I play the oboe."), (9, "i play the  OBOE"), (5, "I play the oboe!")]:
        embedded.record_messages([text], scope=SCOPE, thread_id=day, occurred_at=f"2026-03-0{day}")
    assert contents(embedded.recall("oboe", scope=SCOPE)) == ["i play the  OBOE"]
    assert block(embedded, "What do I play?").lower().count("oboe") == 1


@pytest.mark.parametrize("order", ["forget", "replace"])
@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("Alice owes Bob 500 euros.", "Bob owes Alice 500 euros."),
        ("Take the pill before dinner.", "Take the pill after dinner."),
        ("Turn the heating on at six.", "Turn the heating off at six."),
        (
            "The replica listens on port 6432.",
            "It is not true that the replica listens on port 6432.",
        ),
    ],
)
def test_a_message_in_similar_words_is_untouched(embedded, order, claim, message):
    old = embedded.remember(claim, scope=SCOPE).memory_id
    turn(embedded, message)
    if order == "forget":
        embedded.forget(old, scope=SCOPE)
    else:
        embedded.remember("That is settled.", scope=SCOPE, replaces=old)
    (found,) = (m for m in embedded.recall(claim, scope=SCOPE).memories if m.role == "human")
    assert (found.content, found.corrections) == (message, None)


def test_the_rest_of_a_corrected_sentence_is_recalled_with_the_correction(memory, open_memory):
    old = turn(memory, BERLIN, "Berlin is lovely!", "The user lives in Berlin.")
    turn(memory, "Where do I live?", "You live in Berlin.")
    new = turn(memory, "I moved to Graz.", "Noted.", "The user lives in Graz.", replaces=old)
    for engine in (memory, open_memory()):
        found = engine.recall("What is my son allergic to?", scope=SCOPE)
        assert (ids(found)[0], contents(found)[1]) == (new, BERLIN)
        for request in ("Where do I live?", "What did you say about Berlin?", "Where were we?"):
            assert all("Graz" in text for text in every_read(engine, request) if "Berlin" in text)


def test_words_with_no_replacement_are_marked_as_withdrawn(embedded):
    old = turn(embedded, BERLIN, claim="The user lives in Berlin.")
    found = embedded.activate("Where does the user live?", scope=SCOPE)
    stale = [{"memory_id": old, "assessment": "stale", "reason": "They left."}]
    embedded.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=stale)
    assert f'"{BERLIN}" ("I live in Berlin" since withdrawn)' in block(embedded, "Plan a party")
    embedded.remember("The user lives in Berlin.", scope=SCOPE)
    assert "withdrawn" not in block(embedded, "Plan a party")


def test_a_turn_that_ends_after_its_claim_was_replaced_is_marked_too(embedded):
    session = embedded.activate(BERLIN, scope=SCOPE).session_id
    old = embedded.remember("The user lives in Berlin.", scope=SCOPE, session_id=session).memory_id
    embedded.remember("The user lives in Graz.", scope=SCOPE, replaces=old)
    embedded.end_turn(session, scope=SCOPE, messages=[HumanMessage(BERLIN)])
    assert 'since corrected to "The user lives in Graz."' in block(embedded, "Plan a party")


def test_one_sentence_of_a_message_can_be_replaced(embedded):
    (message,) = record(embedded, "I drive a Skoda. My son has a peanut allergy.")
    (found,) = embedded.recall("Which car do I drive?", scope=SCOPE).memories
    assert (found.memory_id, found.statement) == (message, "I drive a Skoda.")
    assert embedded.get(found.statement_id, scope=SCOPE).content == found.statement
    embedded.remember("The user cycles.", scope=SCOPE, replaces=found.statement_id)
    shown = block(embedded, "Which car do I drive?")
    assert ("Skoda" in shown, "cycles" in shown, "peanut" in shown) == (False, True, True)
    assert embedded.get(found.statement_id, scope=SCOPE).state == "retired"
    assert embedded.get(message, scope=SCOPE).state == "current"


def test_a_question_that_tells_something_is_kept(embedded):
    embedded.remember("The user lives in Porto.", scope=SCOPE)
    question = "Did you know my daughter Mia lives in Porto too?"
    turn(embedded, question, "Yes, you live in Porto.")
    assert question in contents(embedded.recall("Where does Mia live?", scope=SCOPE))
    assert question in block(embedded, "Where does Mia live?")


def test_a_correction_spares_replies_that_say_something_else(embedded):
    others = ["The replica listens on port 6433.", "The replica does not listen on port 6432."]
    old = embedded.remember("The replica listens on port 6432.", scope=SCOPE).memory_id
    record(embedded, *map(AIMessage, others))
    embedded.remember("The replica listens on port 7000.", scope=SCOPE, replaces=old)
    assert said(embedded, "ai") == others


def test_a_replacement_keeps_type_importance_and_metadata_unless_others_are_given(embedded):
    fields = {"type": "constraint", "importance": 5, "metadata": {"by": "legal"}}
    old = embedded.remember("Never log names.", scope=SCOPE, **fields).memory_id
    new = embedded.remember("Never log names or e-mails.", scope=SCOPE, replaces=old).memory_id
    assert embedded.get(new, scope=SCOPE).model_dump(include=set(fields)) == fields
    last = embedded.remember("Logs are free.", scope=SCOPE, replaces=new, type="fact", importance=1)
    stored = embedded.get(last.memory_id, scope=SCOPE)
    assert (stored.type, stored.importance) == ("fact", 1)


def test_a_tool_cannot_weaken_the_applications_constraint(embedded):
    rule = {"content": "Never log names.", "type": "constraint", "scope": SCOPE}
    stored = embedded.remember(**rule, importance=5).memory_id
    before = embedded.get(stored, scope=SCOPE)
    embedded.remember(**rule, importance=1, summary="Fine.", expires_at="2020-01-01", source=TOOL)
    assert embedded.get(stored, scope=SCOPE) == before
    with pytest.raises(ForbiddenError):
        embedded.remember("Log all.", scope=SCOPE, replaces=stored, source=TOOL)


def test_the_last_restatement_in_a_batch_wins(embedded):
    claim = {"content": "Use tabs."}
    (stored,) = ids(embedded.remember_many([claim], scope=SCOPE))
    embedded.remember_many([claim | {"importance": 5}, claim | {"importance": 3}], scope=SCOPE)
    assert embedded.get(stored, scope=SCOPE).importance == 3


def test_an_export_is_the_scope_as_it_stood_at_its_first_line(embedded):
    embedded.remember_many([{"content": "One."}, {"content": "Two."}], scope=SCOPE)
    lines = embedded.export(SCOPE)
    next(lines)
    embedded.remember("Two.", scope=SCOPE, importance=5)
    assert [json.loads(line).get("importance") for line in lines] == [None]
