"""Erasure and `edit` take exactly what was asked, however large the scope."""

import threading
from datetime import UTC, datetime

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import InvalidInputError, Settings
from langchain_slowave.engine.erasure.order import Order
from langchain_slowave.text import facts
from tests.engine.chat import block, every_read, record, said, turn
from tests.support import SCOPE, contents, files_holding, ids


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("Anna", "Anna's mum has cancer."),
        ("Anna", "Anna’s mum has cancer."),
        ("Anna", "ANNA'S MUM HAS CANCER."),
        ("Anna", "I think Anna'll come."),
        ("Anna", "La mère d'Anna est malade."),
        ("Anna", "My friend (Anna) is ill."),
        ("Anna", "The Anna-Karin case is closed."),
        ("Anna Berg", "Anna Berg's mum has cancer."),
        ("Anna's mum", "Anna’s mum has cancer."),
        ("James", "James' mum has cancer."),
        ("安娜", "安娜的妈妈生病了。"),
    ],
)
def test_a_name_is_erased_in_any_form(embedded, words, text):
    kept = ["Hannah likes bananas.", "The annals of the savanna are long."]
    record(embedded, text, *kept)
    embedded.remember(text, scope=SCOPE)
    embedded.forget_where(scope=SCOPE, containing=words)
    assert contents(embedded.memories(scope=SCOPE)) == kept


def test_a_name_is_not_found_inside_a_contraction(embedded):
    record(embedded, "I don't know O'Neil.")
    for name in ("Don", "Neil"):
        assert embedded.forget_where(scope=SCOPE, containing=name).changes == []


@pytest.mark.parametrize("by", ["id", "words", "statement"])
@pytest.mark.parametrize(
    ("gone", "other", "shared"),
    [
        ("Is my dog ok?", "My father is in hospital.", "He is very sick."),
        ("My dog ate a sock.", "My father is in hospital.", "I am worried about him."),
        ("Mein Hund frisst nicht.", "Mein Vater ist im Krankenhaus.", "Er ist sehr krank."),
    ],
)
def test_the_same_words_about_someone_else_stay(embedded, by, gone, other, shared):
    (message,) = record(embedded, f"{gone} {shared}")
    record(embedded, f"{other} {shared}")
    if by == "words":
        embedded.forget_where(scope=SCOPE, containing=f"{gone} {shared}")
    elif by == "id":
        embedded.forget(message, scope=SCOPE)
    else:
        last = embedded.get(message, scope=SCOPE).statements[-1]
        embedded.forget(last.memory_id, scope=SCOPE)
    assert said(embedded) == [*[gone] * (by == "statement"), f"{other} {shared}"]


@pytest.mark.parametrize("forgotten", [None, "message", "claim"])
def test_a_claim_does_not_outlast_the_words_that_it_was_learned_from(embedded, forgotten):
    claim = turn(embedded, "I live in Leeds.", claim="The user lives in Leeds.")
    (message,) = ids([one for one in embedded.memories(scope=SCOPE) if one.role == "human"])
    embedded.edit(message, "I live in York.", scope=SCOPE)
    if forgotten:
        embedded.forget(message if forgotten == "message" else claim, scope=SCOPE)
        assert "Leeds" not in "".join(embedded.export())
    assert "Leeds" not in str(every_read(embedded, "Where do I live?"))
    assert said(embedded) == ["I live in York."] * (forgotten != "message")


def test_an_edit_leaves_the_claims_that_the_message_still_states(embedded):
    turn(embedded, "I live in Leeds. My son is six.", claim="The user's son is six.")
    (message,) = ids([one for one in embedded.memories(scope=SCOPE) if one.role == "human"])
    embedded.edit(message, "I live in York. My son is six.", scope=SCOPE)
    assert contents(embedded.memories(scope=SCOPE, types=["fact"])) == ["The user's son is six."]


def test_an_edited_claim_loses_its_summary_and_then_its_past(tmp_path, embedded):
    claim = turn(embedded, "I live in Leeds.", claim="The user lives in Leeds.", summary="In Leeds")
    embedded.edit(claim, "The user lives in York.", scope=SCOPE)
    facts_shown = embedded.session_start(scope=SCOPE).sessionContext.importantFacts
    assert "The user lives in York." in contents(facts_shown)
    assert "In Leeds" not in str(every_read(embedded, "Where do I live?"))
    assert "York" in block(embedded, "Where do I live?")
    embedded.forget(claim, scope=SCOPE)
    embedded.close()
    assert files_holding(tmp_path, "Leeds") == files_holding(tmp_path, "York") == []


@pytest.mark.parametrize("as_one_message", [True, False])
def test_the_words_read_grow_with_the_scope_and_not_with_its_square(
    embedded, monkeypatch, as_one_message
):
    read, real = [], facts.find_words
    monkeypatch.setattr(facts, "find_words", lambda text: read.append(len(text)) or real(text))
    costs = []
    for size in (80, 800):
        lines = [f"Worker {n} of pangolin failed on job {n * 7}." for n in range(size)]
        texts = ["\n".join(lines)] if as_one_message else lines
        history = [one for text in texts for one in (HumanMessage(text), AIMessage("Retry it."))]
        embedded.record_messages(history, scope=f"log:{size}", thread_id="t")
        read.clear()
        embedded.forget_where(scope=f"log:{size}", containing="pangolin")
        costs.append(sum(read))
        assert "pangolin" not in "".join(embedded.export())
    assert costs[1] <= 12 * costs[0]


def test_planning_holds_up_no_write_and_misses_none(memory, open_memory, monkeypatch):
    record(memory, "I keep a pangolin.")
    other, real, written = open_memory(), Order.finish, []

    def write():
        other.remember("Bo likes tea.", scope="user:bo")
        written.append(record(memory, "The pangolin sleeps."))

    def finish(order):
        if not written:
            (worker := threading.Thread(target=write)).start()
            worker.join(30)
            assert written
        real(order)

    monkeypatch.setattr(Order, "finish", finish)
    memory.forget_where(scope=SCOPE, containing="pangolin")
    assert (said(memory), len(memory.memories(scope="user:bo"))) == ([], 1)


def test_an_import_leaves_one_live_claim_under_a_key(embedded):
    embedded.remember("The plan is free.", scope="guest:1", key="plan")
    embedded.remember("The plan is pro.", scope=SCOPE, key="plan")
    for _ in range(2):
        embedded.import_(list(embedded.export("guest:1")), scope=SCOPE)
        assert contents(embedded.memories(scope=SCOPE)) == ["The plan is pro."]
    assert len(embedded.memories(scope=SCOPE, include_retired=True)) == 2
    embedded.remember("The plan is team.", scope=SCOPE, key="plan")
    assert contents(embedded.memories(scope=SCOPE)) == ["The plan is team."]


@pytest.mark.parametrize("name", ["message_days", "bookkeeping_days", "timeout_seconds"])
@pytest.mark.parametrize("value", [1e12, float("inf"), float("nan")])
def test_a_period_that_no_clock_can_hold_is_refused(name, value):
    with pytest.raises(InvalidInputError, match=name):
        Settings(**{name: value})


def test_the_longest_periods_that_are_accepted_work(open_memory):
    longest = {"timeout_seconds": 2e6, "bookkeeping_days": 7e5, "message_days": 999_999_999}
    memory = open_memory(settings=Settings(**longest))
    memory.forget(turn(memory, "I live in Leeds.", claim="The user lives in Leeds."), scope=SCOPE)
    turn(memory, "I play the oboe.")
    assert "oboe" in block(memory, "What do I play?")


def test_a_message_keeps_its_own_date_and_newest_first_reverses_the_list(embedded):
    history = [
        {"role": "user", "content": "I moved.", "create_time": 1_700_000_000.5},
        {"role": "user", "content": "I was born.", "create_time": "1990-01-01"},
    ]
    record(embedded, *history)
    embedded.remember("Likes tea.", scope=SCOPE, occurred_at="2001-01-01")
    listed = embedded.memories(scope=SCOPE)
    dates = {one.content: one.occurred_at for one in listed}
    assert dates["I moved."] == datetime.fromtimestamp(1_700_000_000.5, UTC)
    assert dates["I was born."].year == 1990
    assert ids(embedded.memories(scope=SCOPE, newest_first=True)) == ids(listed)[::-1]
