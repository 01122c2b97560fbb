from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from langchain_core.messages import AIMessage, HumanMessage

from tests.storage.raw import holders_of
from tests.support import SCOPE, contents


def clock_stepped(seconds):
    return time_machine.travel(datetime.now(UTC) + timedelta(seconds=seconds))


def turn(memory, said, reply="Fine.", thread="t"):
    session = memory.activate(said, scope=SCOPE).session_id
    messages = [HumanMessage(said), AIMessage(reply)]
    memory.end_turn(session, scope=SCOPE, messages=messages, thread_id=thread)


@pytest.mark.parametrize("step", [-60, -10 * 86_400])
def test_a_purge_after_the_clock_stepped_back_leaves_nothing(
    place, memory, open_memory, monkeypatch, step
):
    turn(memory, "I keep a pangolin.")
    memory.activate("Pets", scope=SCOPE, initial_goal="feed the pangolin")
    memory.close()
    monkeypatch.setattr("langchain_slowave.storage.sessions.bookkeeping._FLUSH_DELAY_SECONDS", 60)
    other = open_memory()
    under_way = other.activate("Pets", scope=SCOPE, initial_goal="wash the pangolin").session_id
    with clock_stepped(step):
        memory.purge(SCOPE)
        other.end_turn(under_way, scope=SCOPE, messages=[HumanMessage("My pangolin is wet.")])
        other.close()
        memory.close()
    assert holders_of(place, "pangolin") == []


@pytest.mark.parametrize("step", [-60, 0])
def test_a_purged_user_returns(memory, open_memory, step):
    turn(memory, "I keep a pangolin.")
    memory.purge(SCOPE)
    with clock_stepped(step):
        turn(open_memory(), "I keep bees.")
    assert contents(memory.memories(scope=SCOPE, types="message")) == ["I keep bees.", "Fine."]


def test_what_was_written_later_is_later(memory):
    old = memory.remember("The user lives in Berlin.", scope=SCOPE).memory_id
    turn(memory, "The user lives in Berlin.")
    with clock_stepped(-3600):
        memory.remember("The user lives in Porto.", scope=SCOPE, replaces=old)
        turn(memory, "I keep bees.", thread="later")
    listed = memory.memories(scope=SCOPE, types=["fact", "message"])
    assert contents(listed)[2:4] == ["The user lives in Porto.", "I keep bees."]
    assert listed[0].corrections[0].replacement == "The user lives in Porto."
