"""A user asks in the chat for something to be forgotten, and the thread goes on."""

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import SlowaveMiddleware, SlowaveToolkit
from tests.support import files_holding

from .scripted import SCOPE, calls, data_of, on_thread, replies, says, scripted, stored
from .test_several_agents import said


@pytest.fixture
def chat(embedded, saved):
    """One turn, in which the model takes these steps. Gives the thread's messages."""

    def turn(text, *steps, thread="t", name=None):
        middleware = [SlowaveMiddleware(embedded, scope=SCOPE)]
        agent = create_agent(scripted(*steps), middleware=middleware, **saved)
        request = {"messages": [HumanMessage(text, name=name)]}
        return agent.invoke(request, on_thread(thread))["messages"]

    return turn


def forgets(quote):
    return calls("slowave_forget", quote=quote)


def remembers(content, **fields):
    return calls("slowave_remember", content=content, **fields)


@pytest.mark.parametrize("by", ["quote", "claim"])
@pytest.mark.parametrize(
    "beside",
    [
        "Don't forget that my daughter is allergic to nuts.",
        "The surgeon will remove my gallbladder on Friday.",
        "My sister lives in York.",
        "I want to delete my old photos.",
        "Vergiss nicht, dass meine Tochter allergisch ist.",
    ],
)
def test_a_request_to_forget_loses_nothing_else(tmp_path, embedded, chat, by, beside):
    told = chat("I live in Leeds.", remembers("The user lives in Leeds."), thread="earlier")
    claim = data_of(told, "slowave_remember")["memory_id"]
    before = {one.memory_id for one in embedded.memories(scope=SCOPE, types=["fact", "message"])}
    step = (
        forgets("I live in Leeds") if by == "quote" else calls("slowave_forget", memory_ids=claim)
    )
    reply = data_of(chat(f"Forget that I live in Leeds. {beside}", step), "slowave_forget")
    assert said(embedded) == [beside]
    assert (set(reply["erased"]), reply["request_kept"]) == (before, beside)
    embedded.close()
    assert files_holding(tmp_path, "Leeds") == []


@pytest.mark.parametrize(
    "asked", ["Forget what I just said.", "Please forget everything about my health."]
)
def test_what_was_said_in_the_same_thread_can_be_forgotten(embedded, chat, asked):
    chat("I have diabetes. I play the oboe.", remembers("The user is diabetic."), "That is hard.")
    assert data_of(chat(asked, forgets("I have diabetes")), "slowave_forget")["erased"]
    assert said(embedded) == ["I play the oboe.", asked]
    assert "diabet" not in "".join(embedded.export())


def test_several_quotes_can_be_forgotten_at_once(embedded, chat):
    for text in ("I have diabetes.", "I take metformin, and my son is six."):
        chat(text)
    both = [forgets(one).tool_calls[0] for one in ("I have diabetes.", "I take metformin")]
    chat("Forget my health.", AIMessage("", tool_calls=both))
    assert said(embedded) == ["[forgotten], and my son is six.", "Forget my health."]


def test_words_of_the_request_itself_can_be_kept_out(embedded, chat):
    chat("I failed a drug test. Forget that. I am in Graz.", forgets("I failed a drug test."))
    assert said(embedded) == ["Forget that. I am in Graz."]


def test_a_quote_reaches_only_what_the_thread_has_seen_and_says_when_it_finds_nothing(
    embedded, chat
):
    embedded.remember("The gate code is zebrafish.", scope=SCOPE, type="constraint")
    chat("What is the capital of Peru?", thread="other")
    chat("Good morning.", thread="latest")  # A new thread is reminded of the one before it.
    for quote in ("the capital of Peru", "The gate code is zebrafish", "I am diabetic"):
        error = replies(chat("Forget it.", forgets(quote)), "slowave_forget")[-1]["error"]
        assert (error["code"], "exact words" in error["message"]) == ("not_found", True)
    assert {"The gate code is zebrafish.", "What is the capital of Peru?"} <= set(stored(embedded))


@pytest.mark.parametrize("by", ["the model", "the application", "words"])
def test_a_forgotten_fact_does_not_flow_back_from_its_thread(embedded, chat, by):
    told = chat("I have lupus.", remembers("The user has lupus."))
    if by == "the model":
        chat("Forget what I just said.", forgets("I have lupus."))
    elif by == "words":
        embedded.forget_where(scope=SCOPE, containing="lupus")
    else:
        embedded.forget(data_of(told, "slowave_remember")["memory_id"], scope=SCOPE)
    for _ in range(2):
        steps = remembers("User suffers from lupus."), "Take a hat. With lupus, avoid the sun."
        history = chat("What should I pack?", *steps)
        assert replies(history, "slowave_remember")[-1]["error"]["code"] == "forbidden"
    embedded.record_messages(history, scope=SCOPE, thread_id="t")
    assert "lupus" not in "".join(embedded.export())
    assert said(embedded, role="ai")[-1] == "Take a hat."
    chat("You may know that I have lupus.", remembers("The user has lupus."))
    assert stored(embedded, type="fact") == ["The user has lupus."]


def test_to_mention_a_forgotten_word_is_not_to_tell_the_fact_again(embedded, chat):
    chat("I live in Leeds.", remembers("The user lives in Leeds."))
    chat("Forget that.", forgets("I live in Leeds"))
    steps = remembers("The user lives in Leeds."), remembers("The user is curious about Leeds.")
    chat("Is Leeds nice?", *steps, "It is. You live in Leeds, after all.")
    assert stored(embedded, type="fact") == ["The user is curious about Leeds."]
    assert said(embedded, role="ai") == ["It is."]
    chat("I do live in Leeds.", remembers("The user lives in Leeds."))
    assert "The user lives in Leeds." in stored(embedded, type="fact")


def test_a_fact_does_not_flow_back_from_a_thread_that_was_shown_it(embedded, chat):
    claim = embedded.remember("The user keeps a pangolin.", scope=SCOPE).memory_id
    chat("Which pet do I keep?", "A pangolin.")
    embedded.forget(claim, scope=SCOPE)
    chat("What does it eat?", "Ants. Your pangolin needs many.")
    assert "pangolin" not in "".join(embedded.export())


def test_forgetting_one_thing_does_not_bar_others(embedded, chat):
    chat("My daughter is allergic to nuts. I live in Leeds.")
    chat("Forget both.", forgets("My daughter is allergic to nuts"), forgets("I live in Leeds"))
    chat("She likes horses.", remembers("The user's daughter likes horses."), "Horses are fun.")
    assert stored(embedded, type="fact") == ["The user's daughter likes horses."]
    assert said(embedded, role="ai")[-1] == "Horses are fun."


def test_deleting_a_thread_takes_what_was_learned_in_it(embedded, chat):
    kinds = {"fact": "Has lupus.", "task": "Book the clinic.", "constraint": "Never suggest sun."}
    chat("I have lupus.", *(remembers(text, type=kind) for kind, text in kinds.items()))
    chat("I play the oboe.", remembers("Plays the oboe."))
    chat("I still play it.", remembers("Plays the oboe."), thread="other")
    tools = SlowaveToolkit(embedded, scope=SCOPE).get_tools()
    create_agent(scripted(remembers("Has a cat.")), tools).invoke(says("Hi."), on_thread("t"))
    embedded.forget_where(scope=SCOPE, thread_id="t")
    left = embedded.memories(scope=SCOPE, include_retired=True)
    assert {one.content for one in left if one.type != "episode"} == {
        "Plays the oboe.",
        "I still play it.",
        "Noted.",
    }
    assert "lupus" not in "".join(embedded.export())


def test_one_person_can_leave_a_shared_scope(embedded, chat):
    chat("I have asthma.", remembers("Bo has asthma."), "Take care, Bo.", name="Bo")
    chat("I have asthma.", remembers("Ann has asthma."), "Take care, Ann.", name="Ann")
    chat("I cycle.", remembers("Ann cycles.", type="task"), thread="other", name="Ann")
    claims = embedded.memories(scope=SCOPE, types=["fact", "task"])
    assert [one.speaker for one in claims] == ["Bo", "Ann", "Ann"]
    embedded.forget_where(scope=SCOPE, speaker="Ann")
    assert "Ann" not in "".join(embedded.export())
    assert stored(embedded, type="message") == ["I have asthma.", "Take care, Bo."]
    assert stored(embedded, type="fact") == ["Bo has asthma."]
