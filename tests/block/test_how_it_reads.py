"""A line comes with its dates and its context, once, and with no false remark."""

import re

import pytest

from tests.block.conftest import at_noon
from tests.engine.chat import block, turn
from tests.support import SCOPE


def test_a_relative_date_is_shown_with_its_day_and_the_right_one_comes_first(person):
    person.says("I have a job fair tomorrow.", on="2026-03-10")
    person.says("my appointment is in two weeks", on="2026-06-02")
    person.says("I fly on Tuesday", on="2026-06-12")
    block = person.block("What is on tomorrow?", on="2026-06-15")
    assert '("in two weeks" = 2026-06-16)' in block
    assert '"Tuesday" = 2026-06-16)' in block
    assert "job fair" not in block or '("tomorrow" = 2026-03-11)' in block
    assert '("tomorrow" = 2026-03-11)' in person.block("When was the job fair?")


def test_what_is_ahead_counts_for_more_as_it_nears_and_then_lapses(newcomer):
    newcomer.says("The plumber is coming in two weeks.", on="2026-06-02")

    def values(day):
        with at_noon(day):
            return [
                one.value for one in newcomer.memory.explain("Hi", scope=newcomer.scope).profile
            ]

    assert values("2026-06-03") < values("2026-06-15")
    assert values("2026-07-15") == []


def test_the_same_words_on_five_days_are_five_events(person):
    days = [f"2026-05-{day:02}" for day in (4, 9, 13, 20, 27)]
    for day in days:
        person.says("I went swimming today.", on=day)
    lines = person.block("How often did I go swimming?").splitlines()
    assert [line[3:13] for line in lines if "swimming" in line] == days


@pytest.mark.parametrize("days", [["2026-03-02"] * 3, ["2026-02-02", "2026-03-02", "2026-04-02"]])
def test_a_claim_that_is_stated_again_is_the_latest(person, days):
    for town, day in zip(["Hereford", "Truro", "Hereford"], days, strict=True):
        person.claims(f"The user lives in {town}.", on=day)
    assert re.findall("Hereford|Truro", person.block("Where do I live?")) == ["Truro", "Hereford"]


def test_a_list_that_is_sent_again_writes_nothing(embedded):
    claims = [{"content": f"Shelf {n} is full."} for n in range(3)]
    embedded.remember_many(claims, scope=SCOPE)
    before = list(embedded.export())[1:]
    embedded.remember_many(claims, scope=SCOPE)
    assert list(embedded.export())[1:] == before


def test_a_sentence_with_no_subject_never_comes_without_the_name(person):
    person.says("about my colleague Ysolde", "just got diagnosed with epilepsy")
    assert "epilepsy" in person.block("What should I know about epilepsy?")
    for request in ("What should I know about epilepsy?", "Am I ill?", "Plan my weekend"):
        block = person.block(request)
        assert "epilepsy" not in block or block.index("Ysolde") < block.index("epilepsy")


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("I've got the optician on Saturday.", "2026-06-20"),
        ("I saw the optician on Saturday.", "2026-06-13"),
        ("The optician is free on Saturday morning, at the shop that opened.", "2026-06-20"),
    ],
)
def test_a_weekday_points_the_way_that_its_own_verb_does(newcomer, text, day):
    newcomer.says(text, on="2026-06-15")
    assert f'("Saturday" = {day})' in newcomer.block("When is the optician?", on="2026-06-16")


def test_the_label_of_a_pasted_error_is_not_put_before_the_users_own_rule(newcomer):
    newcomer.says("FATAL: too many connections\nWe always use a connection pool in this repo.")
    block = newcomer.block("Add an endpoint")
    assert ("always use a connection pool" in block, "FATAL" in block) == (True, False)


def test_a_part_that_is_played_comes_with_the_opening_of_its_game(newcomer):
    newcomer.says("Let's do a role-play. I am a retired judge and I keep racehorses.")
    for request in ("Plan my weekend", "Do I keep racehorses?"):
        block = newcomer.block(request)
        assert block.count("Let's do a role-play.") == block.count("racehorses")
    assert "racehorses" in block


def test_no_sentence_is_printed_twice(person):
    sentences = ["I'm booking for my boss, Rick.", "He's vegetarian.", "He hates small planes."]
    person.says(" ".join(sentences))
    block = person.block("Book a flight with a meal for Rick")
    assert [block.count(words) for words in ("Rick", *sentences[1:])] == [1, 1, 1]


@pytest.mark.parametrize("type_", ["task", "fact"])
def test_a_text_that_shares_one_word_with_a_replaced_claim_is_not_marked(embedded, type_):
    old = turn(
        embedded,
        "Our tools are internal. We never publish them.",
        "Right, it stays internal.",
        "The internal_ca option is missing from the proxy settings.",
        type=type_,
    )
    embedded.remember("The internal_ca option has been added.", scope=SCOPE, replaces=old)
    shown = block(embedded, "What did you say about our internal tools?")
    assert "Our tools are internal." in shown
    assert not re.search(r'internal\.?"(?: \(| since)(?!excerpt|"The)', shown)
    assert type_ != "task" or "corrected" not in shown
