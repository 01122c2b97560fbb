import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage

from benchmarks import recall as benchmark
from benchmarks.datasets import recall, task_set
from benchmarks.peers import PlainEmbeddings
from langchain_slowave import InvalidInputError, OnnxEmbeddings, Settings, Weights

SCOPE = "user:jo"
NOTES = [
    "The user is vegan.",
    "Deployments go out with make release.",
    "The staging database listens on port 6432.",
    "The user's sister Priya lives in Leeds.",
    "Recycling is collected every other Tuesday.",
]


def store(memory, texts, scope=SCOPE, **options):
    stored = memory.remember_many([{"content": text} for text in texts], scope=scope, **options)
    return [one.memory_id for one in stored]


def found(memory, task, scope=SCOPE, **options):
    memories = memory.activate(task, scope=scope, **options).memories
    return [one for one in memories if one.pathway != "context_reinstatement"]


def texts(memory, task, **options):
    return [one.content for one in found(memory, task, **options)]


def test_claims_that_differ_in_one_detail_are_all_returned(memory):
    ports = ["The replica listens on 6432", "The replica listens on 6433"]
    likes = ["Jo likes tea", "Jo likes hiking"]
    store(memory, ports + likes)
    assert set(texts(memory, "Which port does the replica listen on?")[:2]) == set(ports)
    assert set(texts(memory, "What does Jo like?")[:2]) == set(likes)


@pytest.mark.parametrize("firms", [("Norvik", "Halden"), ("Halden", "Norvik")])
def test_the_newer_of_two_rival_claims_comes_first(memory, firms):
    memory.remember(f"Jo works at {firms[1]}", scope=SCOPE, occurred_at="2026-02-01")
    memory.remember(f"Jo works at {firms[0]}", scope=SCOPE, occurred_at="2023-02-01")
    assert [one.occurred_at.year for one in found(memory, "Where does Jo work?")] == [2026, 2023]


@pytest.mark.parametrize("cue", ["Why do volcanoes erupt?", "Summarise the plot of Macbeth"])
def test_an_unrelated_cue_finds_nothing(memory, cue):
    store(memory, NOTES)
    assert found(memory, cue) == []


def test_a_scope_of_one_memory_returns_it(memory):
    store(memory, ["The user is vegan."])
    assert texts(memory, "What food should I cook for the user?") == ["The user is vegan."]


def test_a_chain_is_followed_among_notes_that_all_name_one_company(embedded):
    topics = ["invoice", "parking", "printer", "canteen", "training", "travel", "audit", "badge"]
    notes = [f"Acme {topics[n % 8]} note {n} was filed." for n in range(2000)]
    chain = ["Project Kestrel at Acme is led by Ilse Brandt.", "Ilse Brandt works from Tallinn."]
    store(embedded, [*notes[:900], chain[1], *notes[900:], chain[0]])
    shown = texts(embedded, "Which city is the lead of Acme's Project Kestrel based in?")
    assert shown[:2] == chain
    assert len(shown) < 8


def test_the_same_cue_always_gives_the_same_ranking(memory):
    store(memory, NOTES)
    runs = [found(memory, "Deploy the staging database") for _ in range(100)]
    assert runs[0]
    assert all(run == runs[0] for run in runs)


def test_claims_in_other_scripts_are_found(memory):
    cases = {
        "用户喜欢喝什么茶": "用户最喜欢喝绿茶。",
        "会議はいつですか": "会議は毎週火曜日に東京で行われます。",
        "Где живёт Ольга?": "Ольга живёт в Казани.",
        "Wo ist Müllers Büro?": "Müllers Büro liegt in Köln.",
    }
    store(memory, [*cases.values(), "Сервер перезапускается ночью.", "数据库每天备份。", *NOTES])
    assert {cue: texts(memory, cue)[0] for cue in cases} == cases


def test_the_passage_that_matched_is_shown_from_a_long_memory(memory):
    filler = " ".join(f"Item {n} of the agenda was noted without comment." for n in range(400))
    store(memory, [f"{filler}\nThe spare key is under the blue flowerpot.", *NOTES])
    first = texts(memory, "Where is the spare key?")[0]
    assert "under the blue flowerpot" in first
    assert len(first) <= 500


def test_the_identifier_asked_for_comes_first(memory):
    builds = ["build-2031", "build-2013", "build-2103"]
    store(memory, [f"{build} failed on the linker step" for build in builds])
    for build in builds:
        assert texts(memory, f"Why did {build} fail?")[0].startswith(build)


def test_a_cue_that_names_a_month_finds_what_happened_in_it(memory):
    for day, place in [("2019-03-12", "Oslo"), ("2019-08-02", "Rome"), ("2024-03-20", "Lima")]:
        memory.remember(f"Jo travelled to {place}", scope=SCOPE, occurred_at=day)
    assert texts(memory, "Where did Jo travel in March 2019?")[0].endswith("Oslo")
    assert texts(memory, "What happened in August 2019?")[0].endswith("Rome")


@pytest.mark.parametrize(("when", "place"), [("yesterday", "Oslo"), ("three weeks ago", "Rome")])
def test_a_relative_date_counts_back_from_today(embedded, when, place):
    for days, city in [(1, "Oslo"), (21, "Rome"), (300, "Lima")]:
        moment = datetime.now(UTC) - timedelta(days)
        embedded.remember(f"Jo travelled to {city}", scope=SCOPE, occurred_at=moment)
    assert texts(embedded, f"Where did Jo travel {when}?")[0].endswith(place)


def test_weights_change_the_ranking_and_bad_ones_are_refused(open_memory):
    store(open_memory(), NOTES)
    no_floor = open_memory(settings=Settings(weights=Weights(floor=0, cutoff=0)))
    assert found(open_memory(), "Why do volcanoes erupt?") == []
    assert found(no_floor, "Why do volcanoes erupt?")
    for bad in ({"floor": -1}, {"meaning": 2}, {"reply": float("nan")}):
        with pytest.raises(InvalidInputError, match=next(iter(bad))):
            Weights(**bad)


def test_a_request_is_found_in_the_middle_of_a_huge_log(memory):
    store(memory, NOTES)
    log = "".join(f"12:00:{n} INFO worker {n} heartbeat ok\n" for n in range(1200))
    assert texts(memory, f"{log}Which port is the staging database on?\n{log}")[0] == NOTES[2]


def test_an_explicit_link_brings_in_a_memory_that_shares_nothing_with_the_cue(memory):
    ids = store(memory, NOTES)
    memory.remember("Ask Ines beforehand.", scope=SCOPE, links=[ids[1]])
    shown = found(memory, "How do deployments go out?")
    assert ("Ask Ines beforehand.", "associated") in [(one.content, one.pathway) for one in shown]


def test_an_unrelated_claim_of_the_same_session_does_not_ride_in(memory):
    session = memory.activate("Take notes", scope=SCOPE).session_id
    store(memory, NOTES, session_id=session)
    shown = texts(memory, "Which port does the staging database listen on?")
    assert shown[0] == NOTES[2]
    assert NOTES[3] not in shown


def test_the_answer_to_a_matching_question_is_found(memory):
    store(memory, NOTES)
    turn = [AIMessage("Which instrument did you learn as a child?"), HumanMessage("The oboe.")]
    memory.record_messages(turn, scope=SCOPE, thread_id="t")
    assert "The oboe." in texts(memory, "What instrument did I learn as a child?")


def test_messages_that_repeat_a_claim_neither_outrank_it_nor_fill_the_set(memory):
    store(memory, NOTES)
    cue = "Which port does the staging database listen on?"
    for n in range(20):
        reply = f"As I said {n} times, the staging database listens on port 6432, my friend."
        memory.record_messages([HumanMessage(cue), AIMessage(reply)], scope=SCOPE, thread_id=str(n))
    shown = texts(memory, cue)
    assert shown[0] == NOTES[2]
    assert sum("6432" in text for text in shown) <= 2
    assert shown.count(cue) <= 1


def assess(memory, cue, memory_id, verdict):
    retrieval = memory.activate(cue, scope=SCOPE).retrieval_id
    verdicts = [{"memory_id": memory_id, "assessment": verdict}]
    assert memory.feedback(retrieval, scope=SCOPE, memory_feedback=verdicts).accepted


def test_irrelevant_lowers_a_memory_for_similar_cues_only(memory):
    store(memory, ["Jo likes green tea", "Jo likes hiking"])
    cue, other = "What does Jo like?", "Brew some green tea"
    first, before = found(memory, cue)[0], found(memory, other)
    assess(memory, cue, first.memory_id, "irrelevant")
    assert found(memory, cue)[0].memory_id != first.memory_id
    assert found(memory, other) == before


def test_use_raises_a_memory_but_never_over_a_clearly_better_one(memory):
    _, popular = store(memory, [NOTES[2], "The staging database is backed up nightly."])
    cue = "Which port does the staging database listen on?"
    before = found(memory, cue)[1].score
    for _ in range(20):
        assess(memory, cue, popular, "used")
    after = found(memory, cue)
    assert after[1].memory_id == popular
    assert after[1].score > before


def test_order_and_batching_of_writes_do_not_change_the_ranking(memory):
    claims = [*NOTES, "Priya teaches chemistry.", "Leeds is two hours away by train."]
    store(memory, claims)
    for claim in random.Random(0).sample(claims, len(claims)):
        memory.remember(claim, scope="user:other")
    cue = "What does the user's sister do?"
    one, other = found(memory, cue), found(memory, cue, scope="user:other")
    assert [hit.content for hit in one] == [hit.content for hit in other] != []
    assert [hit.score for hit in one] == pytest.approx([hit.score for hit in other], abs=1e-3)


def test_an_explanation_accounts_for_each_score(memory):
    store(memory, [*NOTES, "Priya teaches chemistry."])
    cue = "What does the user's sister do?"
    explained = memory.explain(cue, scope=SCOPE).memories
    assert [one.content for one in explained] == texts(memory, cue)
    assert all(sum(one.terms.values()) == pytest.approx(one.score, abs=1e-3) for one in explained)
    assert any(link.kind == "mention" for one in explained for link in one.links)


def test_a_plain_embeddings_still_spreads(open_memory):
    memory = open_memory(embeddings=PlainEmbeddings(OnnxEmbeddings()))
    store(memory, [*NOTES, "Priya teaches chemistry."])
    assert "Priya teaches chemistry." in texts(memory, "What does the user's sister do?")


TEXT = st.text(min_size=1, max_size=80).filter(lambda text: text.replace("\0", "").strip())


@given(claim=TEXT, cue=TEXT, repeats=st.sampled_from([1, 30]), limit=st.integers(1, 9))
def test_any_text_gives_a_bounded_ordered_set(embedded, claim, cue, repeats, limit):
    embedded.remember(claim * repeats, scope=SCOPE)
    shown = found(embedded, cue * repeats, limit=limit)
    assert len({one.memory_id for one in shown}) == len(shown) <= limit
    assert [one.score for one in shown] == sorted((one.score for one in shown), reverse=True)
    assert all(len(one.content) <= 500 for one in shown)


def test_recall_on_the_task_set_holds(embedded):
    tasks = task_set(fitted=True)
    rankings, sizes, _ = benchmark.ask(embedded, tasks, benchmark.write(embedded, tasks))
    unrelated = [size for size, one in zip(sizes, tasks.questions, strict=True) if not one.gold]
    assert recall(tasks.questions, rankings, tasks.k) >= 0.75
    assert sum(unrelated) <= len(unrelated)
