"""The middleware, alone and beside LangChain's own."""

import subprocess
import sys

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    SummarizationMiddleware,
    before_agent,
    before_model,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage, SystemMessage
from langgraph.types import Command
from pydantic import BaseModel

from langchain_slowave import SlowaveMiddleware

from .scripted import (
    DINNER,
    SCOPE,
    VEGAN,
    blocks,
    bytes_on_disk,
    calls,
    data_of,
    on_thread,
    says,
    scripted,
    stored,
)

EMAIL = "zebrafish@example.com"
APPROVE = Command(resume={"decisions": [{"type": "approve"}]})


@pytest.fixture(params=["first", "last"])
def beside(request, embedded):
    """Builds a middleware list with ours at either end."""

    def arrange(*others, **options):
        ours = SlowaveMiddleware(embedded, **{"scope": SCOPE} | options)
        return [ours, *others] if request.param == "first" else [*others, ours]

    return arrange


def alone(memory, model, run=None, **options):
    middleware = SlowaveMiddleware(memory, scope=SCOPE, **options)
    return create_agent(model, middleware=[middleware], **run or {})


def test_it_adds_four_tools_unless_others_are_named(embedded):
    def names(**options):
        return [tool.name for tool in SlowaveMiddleware(embedded, scope=SCOPE, **options).tools]

    assert names() == [f"slowave_{one}" for one in ("remember", "recall", "forget", "update_task")]
    assert names(tools=["session_start"]) == ["session_start"]
    assert names(tools=[]) == []


def test_a_thread_keeps_its_first_block_and_leaves_prompt_and_history_alone(embedded, saved):
    embedded.remember(VEGAN, scope=SCOPE)
    cached = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    steps = [
        step for n in range(3) for step in (calls("slowave_recall", query="food"), f"Dish {n}.")
    ]
    model = scripted(*steps)
    agent = alone(embedded, model, saved | {"system_prompt": SystemMessage([cached])})
    for turn in range(3):
        history = agent.invoke(says(f"{DINNER} ({turn})"), on_thread("t"))["messages"]
        before_tool, after_tool = model.prompts[-2:]
        own, guidance = before_tool[0].content
        assert (own, guidance) == (cached, model.prompts[0][0].content[1])
        (block,) = blocks(before_tool)
        assert blocks(after_tool) == [block]
        assert before_tool[1].text == f"{block}\n\n{DINNER} (0)"
        assert not turn or before_tool[-1].text == f"{DINNER} ({turn})"
        assert after_tool[: len(before_tool)] == before_tool
        assert after_tool[-1].tool_call_id == after_tool[-2].tool_calls[0]["id"]
    assert blocks(history) == []
    assert len(stored(embedded, type="message")) == 6


def test_a_replaced_fact_is_never_shown_without_its_correction(memory, saved):
    def corrects(prompt):
        (line,) = (line for line in blocks(prompt)[0].splitlines() if ", fact, sch_" in line)
        old = line[line.index("sch_") : line.index("]")]
        return calls("slowave_remember", content="The user lives in Bergen.", replaces=old)

    model = scripted(
        calls("slowave_remember", content="The user lives in Lisbon."),
        "Got it: you live in Lisbon.",
        "You live in Lisbon.",
        corrects,
    )
    agent = alone(memory, model, saved)
    for thread, text in enumerate(["I live in Lisbon.", "Where do I live?", "I moved to Bergen."]):
        agent.invoke(says(text), on_thread(thread))
    prompt = agent.invoke(says("Where do I live?"), on_thread(0))["memory"]["prompt"]
    assert "Bergen" in prompt
    assert "Lisbon" not in prompt
    prompt = agent.invoke(says("Where do I live?"), on_thread(9))["memory"]["prompt"]
    assert '"I live in Lisbon." (since corrected to "The user lives in Bergen.")' in prompt
    assert prompt.count("Lisbon") == 1


def test_the_model_is_told_of_the_memory_tools_that_it_has_and_no_others(embedded):
    def system(**options):
        model = scripted()
        alone(embedded, model, **options).invoke(says("Hello."))
        return "".join(message.text for message in model.prompts[0] if message.type == "system")

    told = system() + str([one.args for one in SlowaveMiddleware(embedded, scope=SCOPE).tools])
    assert all(word in told for word in ("slowave_remember", "always apply", "this corrects"))
    assert "slowave_remember" not in system(tools=["slowave_forget"]) != ""
    assert system(tools=[]) == ""


def test_an_explicit_commit_wins(embedded):
    model = scripted(calls("slowave_commit", outcome="success", outcome_summary="Booked."))
    alone(embedded, model, tools=["slowave_commit"]).invoke(says(DINNER), on_thread("t"))
    (summary,) = embedded.session_start(scope=SCOPE).sessionContext.recentSessions
    assert (summary.content, summary.outcome) == ("Booked.", "success")
    assert DINNER in stored(embedded, type="message")


def test_record_false_keeps_only_what_is_remembered(embedded, tmp_path):
    model = scripted(calls("slowave_remember", content=VEGAN), "Goodbye zebrafish.")
    alone(embedded, model, record=False).invoke(says("Hello zebrafish."), on_thread("t"))
    assert stored(embedded) == [VEGAN]
    assert b"zebrafish" not in bytes_on_disk(tmp_path / "store")


def test_text_is_stored_as_pii_middleware_redacted_it(embedded, beside, tmp_path):
    pii = PIIMiddleware("email", apply_to_output=True)
    middleware = beside(pii, initial_goal=lambda state: state["messages"][-1].text)
    agent = create_agent(scripted(f"Writing to {EMAIL}."), middleware=middleware)
    agent.invoke(says(f"My address is {EMAIL}."), on_thread("t"))
    assert len([text for text in stored(embedded, type="message") if "REDACTED" in text]) == 2
    assert b"zebrafish" not in bytes_on_disk(tmp_path / "store")


@before_agent(can_jump_to=["end"])
def refuses_addresses(state, runtime):
    if "@" in state["messages"][-1].text:
        return {"jump_to": "end", "messages": [AIMessage("No.")]}
    return None


@pytest.mark.parametrize(
    "early_exit", [refuses_addresses, ModelCallLimitMiddleware(thread_limit=1)]
)
def test_an_exit_before_redaction_stores_nothing(embedded, beside, saved, tmp_path, early_exit):
    agent = create_agent(scripted(), middleware=beside(early_exit, PIIMiddleware("email")), **saved)
    agent.invoke(says(VEGAN), on_thread("t"))
    result = agent.invoke(says(f"My address is {EMAIL}."), on_thread("t"))
    assert EMAIL in result["messages"][-2].text
    assert sorted(stored(embedded, type="message")) == ["Noted.", VEGAN]
    assert b"zebrafish" not in bytes_on_disk(tmp_path / "store")


def test_a_reply_that_bypassed_the_model_and_its_redaction_is_not_recorded(embedded, beside):
    @before_model(can_jump_to=["end"])
    def answers_itself(state, runtime):
        if state["messages"][-1].type == "tool":
            return {"jump_to": "end", "messages": [AIMessage(f"Write to {EMAIL}.")]}
        return None

    middleware = beside(answers_itself, PIIMiddleware("email", apply_to_output=True))
    model = scripted(calls("slowave_recall", query="food"))
    create_agent(model, middleware=middleware).invoke(says(DINNER))
    assert stored(embedded, type="message") == [DINNER]


def test_a_request_that_was_summarized_away_is_still_recorded(embedded, beside):
    embedded.remember(VEGAN, scope=SCOPE)
    summarizer = SummarizationMiddleware(
        scripted(*["A summary."] * 3), trigger=("messages", 3), keep=("messages", 2)
    )
    model = scripted(
        calls("slowave_recall", query="a"), calls("slowave_recall", query="b"), "Tofu."
    )
    result = create_agent(model, middleware=beside(summarizer)).invoke(says(DINNER))
    assert DINNER not in [message.text for message in result["messages"]]
    assert [blocks(prompt) for prompt in model.prompts] == [[result["memory"]["prompt"]]] * 3
    assert sorted(stored(embedded, type="message")) == ["Tofu.", DINNER]


@pytest.mark.parametrize(
    "scope", ["user:{user_id}", lambda state, runtime: f"user:{runtime.context['user_id']}"]
)
def test_an_approval_without_the_context_finishes_in_the_same_scope(embedded, beside, saved, scope):
    approval = HumanInTheLoopMiddleware({"slowave_remember": True})
    model = scripted(calls("slowave_remember", content=VEGAN))
    agent = create_agent(model, middleware=beside(approval, scope=scope), **saved)
    paused = agent.invoke(says("I am vegan."), on_thread("t"), context={"user_id": "ana"})
    assert stored(embedded) == []
    claim = data_of(agent.invoke(APPROVE, on_thread("t"))["messages"], "slowave_remember")
    assert (
        embedded.get(claim["memory_id"], scope=SCOPE).session_id == paused["memory"]["session_id"]
    )
    assert sorted(stored(embedded, type="message")) == ["I am vegan.", "Noted."]


def test_a_turn_resumed_for_another_user_shows_and_keeps_nothing_of_the_first(
    embedded, beside, saved
):
    embedded.remember(VEGAN, scope=SCOPE)
    approval = HumanInTheLoopMiddleware({"slowave_recall": True})
    model = scripted(calls("slowave_recall", query="food"))
    agent = create_agent(model, middleware=beside(approval, scope="user:{user_id}"), **saved)
    agent.invoke(says(DINNER), on_thread("t"), context={"user_id": "ana"})
    agent.invoke(APPROVE, on_thread("t"), context={"user_id": "bo"})
    assert "vegan" not in str(model.prompts[-1])
    assert stored(embedded, "user:bo") == []


def test_a_retried_model_call_keeps_its_session(embedded, beside):
    def fails(_):
        raise ConnectionError

    retry = ModelRetryMiddleware(initial_delay=0, jitter=False)
    agent = create_agent(scripted(fails), middleware=beside(retry))
    assert agent.invoke(says(VEGAN), on_thread("t"))["memory"]["continuity_state"] == "started"
    assert sorted(stored(embedded, type="message")) == ["Noted.", VEGAN]


def test_structured_output_is_returned_and_the_request_recorded(embedded):
    class Dish(BaseModel):
        name: str

    run = {"response_format": ToolStrategy(Dish)}
    result = alone(embedded, scripted(calls("Dish", name="Tofu")), run).invoke(says(DINNER))
    assert result["structured_response"] == Dish(name="Tofu")
    assert stored(embedded, type="message") == [DINNER]


async def test_a_stream_holds_the_reply_and_not_the_block(embedded):
    embedded.remember(VEGAN, scope=SCOPE)
    stream = alone(embedded, scripted("Tofu.")).astream(says(DINNER), stream_mode="messages")
    assert [message.text async for message, _ in stream] == ["Tofu."]
    assert "Tofu." in stored(embedded, type="message")


def test_without_the_extra_only_the_middleware_is_missing():
    code = (
        "import sys; sys.modules['langchain'] = None\n"
        "from langchain_slowave import SlowaveNode, SlowaveRetriever, SlowaveToolkit\n"
        "from langchain_slowave import SlowaveMiddleware"
    )
    stderr = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "langchain-slowave[langchain]" in stderr.splitlines()[-1]
