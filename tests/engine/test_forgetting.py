"""`forget` takes a fact out of everything that is linked to it, and leaves the rest."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import ForbiddenError, InvalidInputError, NotFoundError
from langchain_slowave.storage.chroma import files
from tests.engine.chat import TOOL, every_read, record, said, turn
from tests.storage.raw import holders_of
from tests.support import SCOPE, contents, files_holding, ids


def assert_gone(memory, word, request):
    assert not any(word in text for text in [*every_read(memory, request), *memory.export()])


def test_a_forgotten_claim_leaves_its_turn_and_the_replies_that_used_it(place, memory):
    claim = turn(memory, "I have HIV.", "I am sorry about your diagnosis.", "The user has HIV.")
    turn(memory, "Which vaccines do I need for Kenya?", "Since you have HIV, avoid live vaccines.")
    turn(memory, "Give me a soup recipe.", "Simmer lentils. With HIV, cook them well. Add cumin.")
    turn(memory, "I play the oboe.", "What a fine instrument.")
    assert holders_of(place, "have HIV")
    memory.forget(claim, scope=SCOPE)
    assert_gone(memory, "HIV", "Do I have any conditions?")
    assert holders_of(place, " HIV") == holders_of(place, "diagnosis") == []
    assert said(memory, "ai") == ["Simmer lentils. Add cumin.", "What a fine instrument."]
    assert len(said(memory)) == 3


@pytest.mark.parametrize(
    ("message", "claim", "left"),
    [
        (
            "I live in Berlin, and my son has a peanut allergy.",
            "The user lives in Berlin.",
            "[forgotten], and my son has a peanut allergy.",
        ),
        (
            "i live in berlin my son has a peanut allergy",
            "The user lives in Berlin.",
            "i [forgotten] my son has a peanut allergy",
        ),
        (
            "I live in Berlin and my sister lives in Rome.",
            "The user lives in Berlin.",
            "[forgotten] and my sister lives in Rome.",
        ),
        (
            "I like tea, and my wife likes coffee.",
            "The user likes tea.",
            "[forgotten], and my wife likes coffee.",
        ),
        (
            "Alice owes Bob 500 euros, but Bob owes Alice 200 euros.",
            "Alice owes Bob 500 euros.",
            "[forgotten], but Bob owes Alice 200 euros.",
        ),
        (
            "I take sertraline. Does sertraline cause headaches? I work nights.",
            "The user takes sertraline.",
            "Does [forgotten] cause headaches? I work nights.",
        ),
        (
            "I never eat meat or dairy, and my flight leaves at six.",
            "The user is vegan.",
            "[forgotten], and my flight leaves at six.",
        ),
        (
            "Ich wohne in Berlin, und mein Sohn hat eine Erdnussallergie.",
            "Der Nutzer wohnt in Berlin.",
            "Ich wohne in [forgotten], und mein Sohn hat eine Erdnussallergie.",
        ),
        (
            "Я живу в Берлине, а у сына аллергия на арахис.",
            "Пользователь живёт в Берлине.",
            "[forgotten], а у сына аллергия на арахис.",
        ),
        ("我住在柏林，我儿子对花生过敏。", "用户住在柏林。", "我[forgotten]，我儿子对花生过敏。"),
        ("My dog is called Rex.", "The user has HIV.", "My dog is called Rex."),
    ],
)
def test_what_else_the_sentence_said_stays(embedded, message, claim, left):
    embedded.forget(turn(embedded, message, claim=claim), scope=SCOPE)
    assert said(embedded) == [left]


def test_a_forgotten_message_takes_its_reply_its_copies_and_its_claims(tmp_path, embedded):
    text = "I was diagnosed with lupus."
    turn(embedded, text, "That autoimmune condition is hard.", "The user has lupus.")
    record(embedded, "Hello again. i was diagnosed with LUPUS", AIMessage("I remember."))
    task = embedded.remember("Book a check-up.", scope=SCOPE, type="task").memory_id
    embedded.update_task(task, scope=SCOPE, done_when=f'The GP has heard "{text}"', priority=1)
    embedded.update_task(task, scope=SCOPE, priority=5)
    (message,) = (m for m in embedded.memories(scope=SCOPE) if m.content == text)
    embedded.forget(message.memory_id, scope=SCOPE)
    assert_gone(embedded, "lupus", "What was I diagnosed with?")
    embedded.close()
    assert files_holding(tmp_path, "lupus") == files_holding(tmp_path, "autoimmune") == []
    assert said(embedded) == ["Hello again."]
    stored = embedded.get(task, scope=SCOPE)
    assert (stored.done_when, stored.priority) == ('The GP has heard "[forgotten]."', 5)


def test_one_word_is_forgotten_only_where_it_was_said(embedded):
    others = ["Postgres is down in Production.", "Postgres"]
    record(embedded, others[0], AIMessage("Which service is paging you?"), others[1])
    _, answer = record(embedded, AIMessage("Do you use Postgres or MySQL?"), "Postgres")
    record(embedded, AIMessage("Postgres runs well in Production."))
    claim = embedded.remember("Production", scope=SCOPE).memory_id
    before = said(embedded, "ai")
    assert embedded.forget([answer, claim], scope=SCOPE).erased == [answer, claim]
    assert (said(embedded), said(embedded, "ai")) == (others, before)


def test_a_statement_is_forgotten_without_the_rest_of_its_message(embedded):
    history = [HumanMessage("I take sertraline. My son is six.", id="m")]
    (message,) = record(embedded, *history, thread="t")
    (found,) = embedded.recall("sertraline", scope=SCOPE).memories
    assert embedded.forget(found.statement_id, scope=SCOPE).edited == [message]
    record(embedded, *history, thread="t")
    assert said(embedded) == ["My son is six."]
    with pytest.raises(NotFoundError):
        embedded.forget(found.statement_id, scope=SCOPE)


def test_another_speakers_same_words_are_their_own(embedded):
    hers, _ = record(embedded, *(HumanMessage("I have asthma.", name=n) for n in ("Ann", "Bo")))
    embedded.forget(hers, scope=SCOPE)
    assert [memory.speaker for memory in embedded.memories(scope=SCOPE)] == ["Bo"]


def test_a_dry_run_lists_what_the_real_one_does_and_changes_nothing(embedded):
    claim = turn(
        embedded, "I live in Berlin, and my son is six.", claim="The user lives in Berlin."
    )
    before = list(embedded.export())
    planned = embedded.forget(claim, scope=SCOPE, dry_run=True)
    assert list(embedded.export()) == before
    assert embedded.forget(claim, scope=SCOPE).changes == planned.changes
    assert [(one.before, one.after) for one in planned.changes] == [
        ("The user lives in Berlin.", None),
        ("I live in Berlin, and my son is six.", "[forgotten], and my son is six."),
        ("Noted.", None),
    ]


@pytest.mark.parametrize("learned_in_it", [True, False])
def test_a_turn_in_flight_does_not_bring_it_back(place, memory, open_memory, learned_in_it):
    text = "I have lupus, and I fly on Monday." if learned_in_it else "I fly on Monday."
    claim = learned_in_it or memory.remember("The user has lupus.", scope=SCOPE).memory_id
    session = memory.activate(text, scope=SCOPE).session_id
    if learned_in_it:
        claim = memory.remember("The user has lupus.", scope=SCOPE, session_id=session).memory_id
    open_memory().forget(claim, scope=SCOPE)
    turn = [HumanMessage(text, id="1"), AIMessage("With lupus, keep out of the sun.", id="2")]
    for _ in range(2):
        memory.end_turn(session, scope=SCOPE, messages=turn, thread_id="t")
    memory.commit(session, scope=SCOPE, outcome="success", outcome_summary="Advised on lupus.")
    memory.record_messages(turn, scope=SCOPE, thread_id="t")
    assert holders_of(place, "lupus") == []
    assert said(memory)[0].endswith("I fly on Monday.")


def test_it_can_be_told_again_in_a_later_turn(embedded):
    embedded.forget(turn(embedded, "I have lupus.", claim="The user has lupus."), scope=SCOPE)
    turn(embedded, "I have lupus.", claim="The user has lupus.")
    assert said(embedded) == ["I have lupus."]


def test_forget_where_takes_what_has_the_words(place, memory):
    turn(memory, "I take Sertraline. My son is six.", "Sertraline is common.", "Takes sertraline.")
    record(memory, AIMessage("Tea is fine. So is sertraline."), "I like the sertralines joke.")
    session = memory.activate("Refill", scope=SCOPE, initial_goal="refill sertraline").session_id
    method = {"summary": "Call the chemist.", "steps": ["Ask for sertraline."]}
    memory.commit(
        session, scope=SCOPE, outcome="success", outcome_summary="Done.", procedure=method
    )
    memory.forget_where(scope=SCOPE, containing="sertraline")
    assert said(memory) == ["My son is six.", "I like the sertralines joke."]
    assert said(memory, "ai") == ["Tea is fine."]
    memory.forget_where(scope=SCOPE, containing="SERTRALINES joke")
    assert holders_of(place, "sertraline") == []


def test_forget_where_takes_a_thread_a_period_or_a_type(embedded):
    for thread, day in (("a", "2024-01-01"), ("b", "2025-01-01"), ("c", "2026-01-01")):
        embedded.record_messages(
            ["I play the oboe."], scope=SCOPE, thread_id=thread, occurred_at=day
        )
    lesson = embedded.remember(
        "Warm the reed.", scope=SCOPE, type="lesson", occurred_at="2020-01-01"
    )
    a, b, c, _ = ids(embedded.memories(scope=SCOPE))
    assert embedded.forget_where(scope=SCOPE, thread_id="b").erased == [b]
    assert embedded.forget_where(scope=SCOPE, before="2025-06-01", types=["message"]).erased == [a]
    assert embedded.forget_where(scope=SCOPE, types=["lesson"]).erased == [lesson.memory_id]
    assert embedded.forget_where(scope=SCOPE, thread_id="b").changes == []
    assert ids(embedded.memories(scope=SCOPE)) == [c]


@pytest.mark.parametrize("where", [{}, {"types": []}, {"containing": " "}, {"thread_id": ""}])
def test_forget_where_never_takes_a_missing_condition_for_everything(embedded, where):
    with pytest.raises(InvalidInputError):
        embedded.forget_where(scope=SCOPE, **where)


def test_more_edits_than_fit_one_write_are_made_with_one_scrub(tmp_path, embedded, monkeypatch):
    record(embedded, *(f"I keep a pangolin. Crate {n} is full." for n in range(150)))
    scrubs = []
    monkeypatch.setattr(files, "scrub", lambda *a, real=files.scrub: scrubs.append(a) or real(*a))
    assert len(embedded.forget_where(scope=SCOPE, containing="pangolin").edited) == 150
    assert (len(scrubs), files_holding(tmp_path, "pangolin")) == (1, [])
    assert contents(embedded.recall("Crate 77", scope=SCOPE))[0] == "Crate 77 is full."


def test_a_tool_cannot_store_again_what_was_forgotten_during_its_turn(embedded):
    claim = embedded.remember("The user has lupus.", scope=SCOPE).memory_id
    session = embedded.activate("Do I have lupus?", scope=SCOPE).session_id
    embedded.forget(claim, scope=SCOPE)
    with pytest.raises(ForbiddenError, match="forgotten"):
        embedded.remember("The user has lupus", scope=SCOPE, session_id=session, source=TOOL)
