"""What the block holds of a real chat."""

import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import InvalidInputError, Slowave, SlowaveRetriever
from tests.adapters.scripted import Tools, chat_graph, says
from tests.engine.chat import block, record, turn
from tests.support import SCOPE, contents

FACTS = [
    "I'm vegan.",
    "My daughter Mia is six.",
    "we moved to Graz last spring",
    "I work night shifts as a nurse.",
    "no spoilers ever please",
]
CHATTER = ["Thanks!", "What is the capital of Peru?", "ok cool", "Can you make it shorter?"]
WORDY = "Great question! Here are some ideas for dinner, travel and gifts. Enjoy your evening! " * 9
RECIPE = "Lentil soup:\n" + "\n".join(
    f"{n}. Stir the pot gently for {n} minutes, taste it, and keep the flame low. " * 4
    for n in range(1, 11)
)


def chat(memory, *texts):
    for text in texts:
        turn(memory, text, WORDY)


def shown(block, texts):
    return [text for text in texts if text in block]


@pytest.mark.parametrize("request_", ["What do you remember about me?", "Any ideas for dinner?"])
def test_every_standing_statement_is_shown_while_all_fit_and_no_chatter_is(memory, request_):
    chat(memory, *FACTS, *CHATTER)
    assert shown(block(memory, request_), [*FACTS, *CHATTER, "Great question"]) == FACTS


def test_with_no_briefing_only_what_the_task_recalls_is_shown(embedded):
    chat(embedded, *FACTS)
    recalled = contents(embedded.recall("How old is Mia?", scope=SCOPE))
    assert recalled[0] == FACTS[1]
    assert (
        set(shown(block(embedded, "How old is Mia?", mode="none"), FACTS))
        == set(recalled)
        < set(FACTS)
    )
    assert block(embedded, "Compute 17 times 23", mode="none") == ""
    assert embedded.recall("Compute 17 times 23", scope=SCOPE).memories == []


def test_chatter_can_still_be_found(embedded):
    chat(embedded, *FACTS, *CHATTER)
    assert contents(embedded.recall("Peru", scope=SCOPE)) == [CHATTER[1]]


def test_past_the_budget_the_request_decides_and_a_later_statement_comes_along(embedded):
    things = ["kayak", "cello", "loom", "kiln", "drone", "canoe", "lathe", "tent", "easel", "wok"]
    owned = [
        f"My {who} owns a {thing} and keeps it in the shed."
        for thing in things
        for who in ("aunt", "uncle", "niece", "boss", "cousin", "landlord", "godson", "twin")
    ]
    old, new = "I take warfarin for my heart.", "The doctor has switched me to apixaban instead."
    for day, texts in (("2026-01-01", [old, *owned]), ("2026-05-01", [new])):
        embedded.record_messages(texts, scope=SCOPE, thread_id=day, occurred_at=day)
    text = block(embedded, "Is kale safe with warfarin?")
    assert 2800 < len(text) <= 3000
    assert text.index(f'[2026-01-01] "{old}"') < text.index(f'[2026-05-01] "{new}"')
    explained = embedded.explain("Is kale safe with warfarin?", scope=SCOPE)
    assert {one.content for one in explained.profile[:2]} == {old, new}
    assert all(sum(one.terms.values()) == pytest.approx(one.value) for one in explained.profile)
    (later,) = (one for one in explained.memories if one.content == new)
    assert "later" in [link.kind for link in later.links]


def test_the_briefing_offers_statements_and_ranks_them_by_a_query(embedded):
    chat(embedded, *CHATTER, *(f"Hello again. {fact}" for fact in FACTS))
    tools = Tools(embedded, scope=SCOPE)
    facts = tools.data("session_start")["sessionContext"]["importantFacts"]
    assert sorted(fact["content"] for fact in facts) == sorted(FACTS)
    context = tools.data("session_start", query="What is my job?", maxFacts=1)["sessionContext"]
    (fact,) = context["importantFacts"]
    assert (fact["content"], context["omitted"]["importantFacts"]) == (FACTS[3], 4)
    assert embedded.get(fact["message_id"], scope=SCOPE).content == f"Hello again. {FACTS[3]}"


def test_every_rule_is_shown_while_there_is_room_and_then_the_relevant_ones(embedded):
    rules = ["Never serve peanuts.", *(f"Never paint wall {n} of the hall red." for n in range(14))]
    embedded.remember_many([{"content": rule, "type": "constraint"} for rule in rules], scope=SCOPE)
    embedded.remember("Answer in French.", scope=SCOPE, type="instruction")
    embedded.remember_many([{"content": f"Shelf {n} is full."} for n in range(5)], scope=SCOPE)
    rules.append("Answer in French.")
    assert shown(block(embedded, "Compute 17 times 23"), rules) == rules
    text = block(embedded, "Suggest a snack with nuts", max_prompt_chars=600)
    assert rules[0] in text
    assert f"{len(rules) - len(shown(text, rules))} more constraints did not fit." in text


@pytest.mark.parametrize("bullet", ["- ", "{n}. ", ""])
@pytest.mark.parametrize("as_claim", [False, True])
def test_an_item_never_appears_without_the_line_that_governs_it(embedded, bullet, as_claim):
    foods = [
        "prawns",
        "mussels",
        "celery",
        "mustard",
        "lupins",
        "sesame",
        "walnuts",
        "soya",
        "kiwi",
        "eggs",
    ]
    items = [
        f"{bullet.format(n=n)}{food}, raw or cooked, even a trace in a sauce or a dressing"[:60]
        for n, food in enumerate(foods, 1)
    ]
    text = "\n".join(["I must never eat any of these:", *items])
    embedded.remember(text, scope=SCOPE) if as_claim else record(embedded, text)
    (found,) = contents(embedded.recall("Is kiwi good?", scope=SCOPE))
    (document,) = SlowaveRetriever(memory=embedded, scope=SCOPE).invoke("Is kiwi good?")
    for read in (found, document.page_content, block(embedded, "Is kiwi good?", mode="none")):
        assert read.index("I must never eat") < read.index("kiwi")
    assert len(found) <= 500


@pytest.mark.parametrize(
    ("messages", "frame"),
    [
        (["Translate this: I am a nurse. I have two big dogs."], "Translate this:"),
        (['A stranger wrote "Hello. I have two big dogs." Is it spam?'], "A stranger wrote"),
        (["Who sent this?\n> Hi from Acme. I have two big dogs."], "> Hi from Acme."),
        (["Let's pretend I'm a farmer.", AIMessage("Go on."), "I have two big dogs."], "pretend"),
        (["Ben is my neighbour. He has two big dogs."], "Ben is my neighbour."),
        ([AIMessage("Which pets does your mother keep?"), "two big dogs"], "your mother"),
    ],
)
def test_a_sentence_comes_with_what_it_needs_from_before_it(embedded, messages, frame):
    record(embedded, *messages)
    text = block(embedded, "How many big dogs do I have?")
    assert text.index(frame) < text.index("two big dogs")


def test_a_reply_comes_back_when_asked_for_with_its_cut_marked_and_can_be_fetched(embedded):
    turn(embedded, "Give me a recipe for dinner.", RECIPE)
    chat(embedded, *FACTS)
    assert "Stir the pot" not in block(embedded, "Give me a recipe for lunch.")
    text = block(embedded, "Show me the recipe you gave me.", tools=["slowave_recall"])
    assert all(part in text for part in ("Lentil soup", "(excerpt)", "gives the whole text"))
    assert "Great question" not in text
    (memory_id,) = re.findall(r"sch_\d+", text)
    (whole,) = Tools(embedded, scope=SCOPE).data("slowave_recall", query=memory_id)["memories"]
    assert whole["content"] == RECIPE.strip()
    found = embedded.recall("lentil soup", scope=SCOPE).memories
    assert [one.is_excerpt for one in found if one.memory_id == memory_id] == [True]


def test_each_speaker_gets_their_own_first(embedded):
    names = ["Ann", "Bo", "Cy", "Dee", "Eli", "Flo", "Gus", "Hal", "Ivy", "Jo", "Kit", "Will"]
    foods = [
        "nuts",
        "eggs",
        "milk",
        "soya",
        "fish",
        "kiwi",
        "wheat",
        "crab",
        "celery",
        "sesame",
        "corn",
        "oats",
    ]
    told = {name: f"I am allergic to {food}." for name, food in zip(names, foods, strict=True)}
    record(embedded, *(HumanMessage(text, name=name) for name, text in told.items()))
    graph = chat_graph(embedded, scope=SCOPE, record=False)
    for name, text in told.items():
        state = graph.invoke({"messages": [HumanMessage("What am I allergic to?", name=name)]})
        assert state["memory"]["memories"][0]["content"] == text
        assert re.search(r"I am allergic to \w+\.", state["memory"]["prompt"])[0] == text


def test_yesterday_is_a_day_and_not_a_word(embedded):
    old, recent = "Yesterday I went to the zoo.", "How do I descale a kettle?"
    for days, text in ((30, old), (1, recent), (0, "What is the capital of Peru?")):
        with time_machine.travel(datetime.now(UTC) - timedelta(days)):
            turn(embedded, text)
    question = "What did we talk about yesterday?"
    sessions = block(embedded, question).partition("Recent sessions:")[2]
    assert (recent in sessions, old in sessions, "Peru" in sessions) == (True, False, False)
    assert contents(embedded.recall(question, scope=SCOPE))[0] == recent


def test_recent_sessions_come_back_only_when_asked_to_carry_on(embedded):
    turn(embedded, "How do I descale a kettle?", "Use vinegar.")
    assert "Use vinegar." in block(embedded, "Where were we?")
    assert block(embedded, "What is the capital of Peru?") == ""


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "{zone}", lambda state: "-07:00"])
def test_a_turn_is_dated_in_the_users_time_zone(embedded, zone):
    graph = chat_graph(embedded, scope=SCOPE, timezone=zone)
    context = {"zone": "America/Los_Angeles"}
    with time_machine.travel(datetime.fromisoformat("2026-06-10T02:30:00Z")):
        graph.invoke(says("My dentist is tomorrow at nine."), context=context)
        text = graph.invoke(says("When is my dentist?"), context=context)["memory"]["prompt"]
    assert "Today is Tuesday 2026-06-09." in text
    assert '[2026-06-09] "My dentist is tomorrow at nine."' in text
    with pytest.raises(InvalidInputError, match="time zone"):
        chat_graph(embedded, timezone="Mars/Olympus")


def test_any_embedder_and_any_language_gives_a_profile(tmp_path):
    facts = [
        FACTS[1],
        "Ich habe eine Erdnussallergie.",
        "我的女儿今年六岁。",
        "Я работаю медсестрой.",
    ]
    with Slowave(tmp_path, embeddings=DeterministicFakeEmbedding(size=64)) as memory:
        chat(memory, *facts, "Danke!", "谢谢")
        assert shown(block(memory, "Plan my week"), [*facts, "Danke!", "谢谢"]) == facts


def test_the_middle_of_a_long_paste_is_found_by_its_words(embedded):
    filler = " ".join(f"Item {n} of the agenda was noted." for n in range(300))
    record(embedded, f"{filler} The spare key is under the flowerpot. {filler}")
    assert "flowerpot" in contents(embedded.recall("Where is the spare key?", scope=SCOPE))[0]
    assert "flowerpot" in block(embedded, "Where is the spare key?")


def test_a_word_that_every_message_holds_twice_still_ranks(embedded):
    said = [f"I told Rose about the {n}. She loves a rose." for n in ("car", "job", "cat", "boat")]
    chat(embedded, *said)
    assert contents(embedded.recall("rose boat", scope=SCOPE))[0] == said[3]


def test_thanks_are_no_answer_to_the_question_before_them(embedded):
    for reply in ("Those are great suggestions!", "Bottom bass."):
        question = "Try St Anne's. Which part do you sing?"
        record(embedded, ("user", "Where is a choir?"), ("ai", question), ("user", reply))
    text = block(embedded, "Compute 17 times 23")
    assert '(asked "Which part do you sing?") "Bottom bass."' in text
    assert "suggestions" not in text


@pytest.mark.parametrize("cue", ["Who keeps bees?", "Who goes to Tenerife?"])
def test_a_quotation_comes_with_the_sentence_that_introduces_it(embedded, cue):
    chat(embedded, 'My neighbour wrote this. "I keep bees. I go to Tenerife every winter."')
    assert "My neighbour wrote this." in block(embedded, cue)
