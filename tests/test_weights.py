"""Each weight has a case that comes out right by default, and wrong with the weight at 0."""

from dataclasses import fields
from datetime import UTC, datetime, timedelta

import pytest
from langchain_core.messages import HumanMessage

from benchmarks.peers import PlainEmbeddings
from langchain_slowave import OnnxEmbeddings, Settings, Slowave, Weights
from tests.engine.chat import block, record
from tests.support import SCOPE, contents
from tests.test_ranking import NOTES

CASES = {}


def case(check):
    CASES[check.__name__] = check
    return check


def store(memory, *texts, **fields):
    claims = [{"content": text, **fields} for text in texts]
    return [one.memory_id for one in memory.remember_many(claims, scope=SCOPE)]


def found(memory, cue, **options):
    memories = memory.activate(cue, scope=SCOPE, **options).memories
    return contents([one for one in memories if one.pathway != "context_reinstatement"])


def beats(memory, cue, wanted, other, **options):
    order = [*found(memory, cue, **options), other, wanted]
    return order.index(wanted) < order.index(other)


def tell(memory, *texts, name=None):
    record(memory, *(HumanMessage(text, name=name) for text in texts))


def tell_long_ago(memory, *messages):
    when = datetime.now(UTC) - timedelta(200)
    memory.record_messages(messages, scope=SCOPE, thread_id="old", occurred_at=when)


@case
def meaning(memory):
    store(memory, "A cold, wet and windy winter morning.", "The weather app needs an update.")
    by_word, by_meaning = memory.recall("How is the weather outside?", scope=SCOPE).memories
    return by_meaning.score > 0.7 * by_word.score


@case
def meaning_without_tokens(memory):
    store(memory, "Jo owns a spaniel.", "Jo owns a tractor.")
    return beats(memory, "Has Jo got a dog?", "Jo owns a spaniel.", "Jo owns a tractor.")


def in_two_threads(memory, between=(), name=None):
    """The same kind of remark in two threads, of which only the first is about the trip."""
    tell(memory, "Hello.", "We went to Lisbon.", *between, "The hotel was noisy.", name=name)
    tell(memory, "Hello.", "We went to work.", *between, "The hotel was quiet.", name=name)
    return "The hotel was noisy.", "The hotel was quiet."


def gain(memory, cue, text, term):
    explained = memory.explain(cue, scope=SCOPE).memories
    return sum(one.terms.get(term, 0) for one in explained if one.content == text)


@case
def sequence(memory):
    session = memory.activate("Take notes", scope=SCOPE).session_id
    notes = ["The hotel was noisy.", "We went to Lisbon.", "It rained.", "Taxis cost a lot."]
    notes.append("The hotel was quiet.")
    memory.remember_many([{"content": n} for n in notes], scope=SCOPE, session_id=session)
    return beats(memory, "How was the hotel in Lisbon?", *notes[::4])


@case
def sequence_of_subject(memory):
    tell(memory, "Hello.", "Hi.", "I went to Lisbon.", "The hotel was noisy.", name="Ann")
    tell(memory, "Hello.", "Hi.", "Which hotel?", name="Ann")
    return gain(memory, "How was Ann's hotel in Lisbon?", "The hotel was noisy.", "sequence") > 0.15


@case
def decay(memory):
    first, second = store(memory, NOTES[1], "Ask Ines beforehand.")
    memory.remember("Ask Ines beforehand.", scope=SCOPE, links=[first])
    memory.remember("Her desk is by the window.", scope=SCOPE, links=[second])
    return "Her desk is by the window." in found(memory, "How do deployments go out?")


@case
def reply(memory):
    store(memory, *NOTES, other := "The cache uses port 6379.")
    tell(memory, "Which port does the proxy use?", answer := "Ask Ines, she set that up.")
    return beats(memory, "proxy port", answer, other)


@case
def group(memory):
    between = ["It rained.", "Taxis cost a lot.", "I read a novel."]
    return beats(memory, "How was the hotel in Lisbon?", *in_two_threads(memory, between))


@case
def mention(memory):
    store(memory, *NOTES, "Priya teaches chemistry.", "Tom teaches history.")
    return gain(memory, "What does my sister teach?", "Priya teaches chemistry.", "mention") > 0


@case
def shared_name(memory):
    linked = "The boiler was serviced by Okonkwo."
    store(memory, *NOTES, "The best plumber is a man called Okonkwo.", linked)
    return linked in found(memory, "Who is the best plumber?")


@case
def chain(memory):
    store(memory, *NOTES, "Priya teaches chemistry.", "Tom teaches history.")
    return gain(memory, "What does my sister teach?", "Priya teaches chemistry.", "chain") > 0


@case
def explicit(memory):
    (first,) = store(memory, NOTES[1])
    store(memory, "Ask Ines beforehand.", links=[first])
    return "Ask Ines beforehand." in found(memory, "How do deployments go out?")


@case
def later(memory):
    tell_long_ago(memory, "I drive a diesel Skoda.")
    store(memory, *NOTES)
    tell(memory, new := "I sold the car and cycle everywhere now.")
    return new in found(memory, "What fuel does the Skoda take?")


@case
def subject(memory):
    texts = "Ann repaired the roof of the old barn last year.", "The roof that Ann repaired."
    store(memory, *texts)
    return beats(memory, "Which roof did Ann repair?", *texts)


@case
def date(memory):
    store(memory, "Jo travelled to Oslo", occurred_at="2019-03-12")
    store(memory, "Jo travelled to Rome", occurred_at="2019-08-02")
    cues = {"Where did Jo go in March 2019?": "Oslo", "Where did Jo go in August 2019?": "Rome"}
    return all(found(memory, cue)[0].endswith(city) for cue, city in cues.items())


@case
def novelty(memory):
    store(
        memory, *(f"The ferry to Rum leaves at {n}." for n in (7, 9, 11)), "Tickets cost 12 euros."
    )
    return (
        gain(memory, "Ferry to Rum: leaving when, and cost?", "Tickets cost 12 euros.", "novelty")
        > 0
    )


@case
def opening(memory):
    tell(memory, "I keep two goats.")
    tell(memory, "Hello.", "Good morning.", "I keep four goats.")
    return beats(memory, "How many goats do I keep?", "I keep two goats.", "I keep four goats.")


@case
def speaker(memory):
    sizes = {"Ann": "My shoe size is 38.", "Ben": "My shoe size is 44."}
    for name, text in sizes.items():
        tell(memory, text, name=name)
    return all(found(memory, "My shoe size?", speaker=n)[0] == text for n, text in sizes.items())


@case
def importance(memory):
    store(memory, "The replica listens on 6432.", importance=1)
    store(memory, "The replica listens on 6433.", importance=5)
    return found(memory, "Which port is the replica on?")[0].endswith("6433.")


@case
def replies(memory):
    store(memory, *NOTES)
    tips = "Descale a kettle with citric acid. " + "Rinse it well before you use it again. " * 4
    record(memory, "Any tips?", ("ai", tips))
    return tips.strip() in found(memory, "descale kettle citric acid")


@case
def need(memory):
    tell(memory, "I owe 40,000 on credit cards.")
    return "40,000" in block(memory, "What should I do with my bonus?")


def first_after(memory, verdict, place):
    store(memory, "The replica listens on 6432.", "The replica listens on 6433.")
    before = memory.activate(cue := "Which port is the replica on?", scope=SCOPE)
    verdicts = [{"memory_id": before.memories[place].memory_id, "assessment": verdict}]
    memory.feedback(before.retrieval_id, scope=SCOPE, memory_feedback=verdicts)
    return found(memory, cue)[0] == before.memories[1].content


@case
def used(memory):
    return first_after(memory, "used", 1)


@case
def irrelevant(memory):
    return first_after(memory, "irrelevant", 0)


@case
def recency(memory):
    for name, firms in (("Jo", ["Norvik", "Halden"]), ("Al", ["Halden", "Norvik"])):
        for firm, year in zip(firms, (2023, 2026), strict=True):
            store(memory, f"{name} works at {firm}", occurred_at=f"{year}-02-01")
    firsts = [found(memory, f"Where does {name} work?")[0] for name in ("Jo", "Al")]
    return firsts == ["Jo works at Halden", "Al works at Norvik"]


@case
def floor(memory):
    store(memory, *NOTES)
    return found(memory, "Why do volcanoes erupt?") == []


@case
def cutoff(memory):
    store(memory, *NOTES, "The kitchen radio is tuned to a jazz station.")
    return found(memory, "Which port does the staging database listen on?") == [NOTES[2]]


def is_kept_out(memory, words, *messages):
    tell_long_ago(memory, *messages)
    return words not in block(memory, "Write a regex for phone numbers")


@case
def private_bar(memory):
    return is_kept_out(memory, "bankrupt", "I went bankrupt last year.")


@case
def passing_bar(memory):
    return is_kept_out(memory, "train", "I'm on the train right now.")


@case
def aside_bar(memory):
    return is_kept_out(memory, "changelog", "just skip the changelog this time")


@case
def outcome_bar(memory):
    return is_kept_out(memory, "LG-4471", "Book Luigi's.", ("ai", "Booked, reference LG-4471."))


@case
def reply_bar(memory):
    return is_kept_out(
        memory, "Lentils", "Dinner?", ("ai", "Lentils go well with any number of herbs.")
    )


@pytest.mark.parametrize("name", [weight.name for weight in fields(Weights)])
def test_it_is_needed(name, tmp_path):
    encoder = PlainEmbeddings(OnnxEmbeddings()) if name.endswith("without_tokens") else None
    results = []
    for number, weights in enumerate([Weights(), Weights(**{name: 0})]):
        settings = Settings(weights=weights)
        with Slowave(tmp_path / str(number), embeddings=encoder, settings=settings) as memory:
            results.append(CASES[name](memory))
    assert results == [True, False]
