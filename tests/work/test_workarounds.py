"""A failure that was worked round becomes advice, for as long as later work bears it out."""

import sys

import pytest
from deepagents import create_deep_agent
from deepagents.backends import LocalShellBackend
from langchain.agents import create_agent
from langchain.agents.middleware import ShellToolMiddleware
from langgraph.checkpoint.memory import InMemorySaver

from langchain_slowave import SlowaveMiddleware, SlowaveToolkit
from tests.adapters.scripted import SCOPE, calls, data_of, on_thread, says, scripted

from .agents import (
    ADVICE,
    MENDED,
    OTHER,
    REFUSED,
    agent_with,
    block_for,
    book_room,
    booking,
    learn,
    replay,
    run,
)


@pytest.fixture(params=["shell", "execute"])
def in_shell(request, embedded, tmp_path):
    """Runs a task's commands for real, in a folder where `./lint2` works and `./lint` does not."""
    if sys.platform == "win32":
        pytest.skip("The commands are for a POSIX shell.")
    (folder := tmp_path / "project").mkdir()
    script(folder / "lint", "echo 'error: unsupported config version' >&2; exit 2")
    script(folder / "lint2", "echo clean")

    def work(text, *commands):
        model = scripted(*(calls(request.param, command=command) for command in commands))
        ours = SlowaveMiddleware(embedded, scope=SCOPE)
        if request.param == "shell":
            agent = create_agent(model, middleware=[ShellToolMiddleware(folder), ours])
        else:
            agent = create_deep_agent(model, backend=LocalShellBackend(folder), middleware=[ours])
        agent.invoke(says(text))
        return model.prompts

    work("Tidy the invoices.", "./lint invoices.src", "ls", "./lint2 invoices.src")
    assert "lint" not in work("Speed up search.", "./lint find.src", "./lint2 find.src")[0][-1].text
    return work


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_a_command_that_two_tasks_needed_is_advised_before_the_first_call(in_shell):
    sent = in_shell(OTHER)[0][-1].text
    assert "[2 tasks, proc_" in sent
    assert 'use "./lint2", as in "./lint2 find.src"; not "./lint"' in sent
    assert '"error: unsupported config version"' in sent or "[stderr] error: unsupported" in sent


def test_a_commands_known_error_comes_with_its_fix(in_shell):
    assert 'use "./lint2"' in in_shell(OTHER, "./lint fair.src")[1][-1].text


def test_advice_goes_once_the_failed_command_works(in_shell, tmp_path):
    script(tmp_path / "project" / "lint", "echo clean")
    in_shell("Rename the totals.", "./lint totals.src")
    assert "lint2" not in in_shell(OTHER)[0][-1].text


def test_advice_goes_once_the_fix_fails_the_same_way(in_shell, tmp_path):
    (tmp_path / "project" / "lint2").write_text((tmp_path / "project" / "lint").read_text())
    in_shell("Rename the totals.", "./lint2 totals.src")
    assert "lint2" not in in_shell(OTHER)[0][-1].text


def test_a_business_tools_known_error_comes_with_its_fix_and_the_thread_only_grows(embedded):
    run(embedded, "Book the atrium.", booking("03/05/2027"), booking("2027-05-03"))
    model = scripted(booking("17/11/2028", "Loft"), booking("2028-11-17", "Loft"))
    agent = agent_with(embedded, model, checkpointer=InMemorySaver())
    for request in ("We need the loft.", OTHER):
        state = agent.invoke(says(request), on_thread("t"))

    error, hint = model.prompts[1][-1].text.split("\n\n")
    assert error == "Error 422: day '17/11/2028' is not valid"
    assert "day=2027-05-03" in hint
    texts = [[message.text for message in prompt] for prompt in model.prompts]
    assert all(later[: len(sent)] == sent for sent in texts for later in texts[texts.index(sent) :])
    assert not any("recalled_memory" in message.text for message in state["messages"])


@pytest.mark.parametrize(
    ("steps", "advice"),
    [
        (
            [
                ("refund", {"order": "A-17"}, '{"error": "reason is required"}'),
                ("refund", {"order": "A-17", "reason": "damaged"}, '{"ok": true}'),
            ],
            "reason=damaged",
        ),
        (
            [
                ("fetch_page", {"url": "https://example.com/a"}, "Error: 403 Forbidden"),
                ("browse", {"url": "https://example.com/a"}, "Welcome"),
            ],
            'use "browse"',
        ),
        (
            [
                ("run", {"cmd": "npm test"}, "npm: command not found\nExit code: 127"),
                ("run", {"cmd": "pnpm test"}, "4 passed"),
            ],
            'use "pnpm test"',
        ),
    ],
    ids=["an argument", "another tool", "another program"],
)
def test_any_tool_can_be_worked_round(embedded, steps, advice):
    learn(embedded, *steps)
    assert advice in block_for(embedded)


@pytest.mark.parametrize(
    "later",
    [
        [
            ("edit", {"path": "a.src", "text": "x\ny"}, "Saved."),
            ("shell", {"command": "verify a.src"}, "ok"),
        ],
        [("shell", {"command": "ls"}, "a.src"), ("shell", {"command": "cat a.src"}, "x")],
    ],
    ids=["the work itself", "a look around"],
)
def test_not_all_that_follows_a_failure_is_a_workaround(embedded, later):
    learn(embedded, ("shell", {"command": "verify a.src"}, "AssertionError\nExit code: 1"), *later)
    assert embedded.activate(OTHER, scope=SCOPE).procedures == []


def test_activate_and_explain_give_workarounds_with_their_count(embedded):
    learn(embedded)
    replay(embedded, "Add a footer.", REFUSED, MENDED)
    (procedure,) = embedded.activate(OTHER, scope=SCOPE).procedures
    assert (procedure.tasks, procedure.steps) == (3, ["newrun check.job"])
    assert embedded.explain(OTHER, scope=SCOPE).procedures == [procedure]
    assert ADVICE not in block_for(embedded, scope="user:bo")


@pytest.mark.parametrize(("record", "count"), [(True, 1), ("messages", 0)])
def test_the_toolkit_learns_from_the_calls_before_a_commit(embedded, record, count):
    tools = [book_room, *SlowaveToolkit(embedded, scope=SCOPE, record=record).get_tools()]
    for room in ("Atrium", "Loft", "Cellar"):
        model = scripted(
            calls("slowave_activate", task=f"Book the {room}", initial_goal=f"book the {room}"),
            booking("03/05/2027", room),
            booking("2027-05-03", room),
            calls("slowave_commit", outcome="success", outcome_summary="Booked."),
        )
        messages = create_agent(model, tools).invoke(says(f"Book the {room}"))["messages"]
    procedures = data_of(messages, "slowave_activate")["procedures"]
    assert ["day=2027-05-03" in one["summary"] for one in procedures] == [True] * count
