from datetime import UTC, datetime
from itertools import count, product

import pytest
import time_machine
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import Slowave, SlowaveNode

RELATIVES = ["aunt", "uncle", "niece", "cousin", "landlord", "godson", "twin"]
THINGS = ["kayak", "cello", "loom", "kiln", "drone", "canoe", "lathe", "tent", "easel", "banjo"]
_numbers = count()


class Person:
    """A scope of its own, told and asked things on given days."""

    def __init__(self, memory):
        self.memory, self.scope = memory, f"user:{next(_numbers)}"

    def says(self, *texts, on="2026-03-02"):
        """One thread. A pair is a message and its reply."""
        pairs = (text if isinstance(text, tuple) else (text, "Okay.") for text in texts)
        messages = [m for said, reply in pairs for m in (HumanMessage(said), AIMessage(reply))]
        self.records(messages, on=on)

    def records(self, messages, on="2026-03-02"):
        thread = str(next(_numbers))
        self.memory.record_messages(messages, scope=self.scope, thread_id=thread, occurred_at=on)

    def claims(self, text, on="2026-03-02", **fields):
        with at_noon(on):
            return self.memory.remember(text, scope=self.scope, **fields).memory_id

    def block(self, request, on="2026-06-15", name=None):
        state = {"messages": [HumanMessage(request, name=name)]}
        with at_noon(on):
            node = SlowaveNode(self.memory, scope=self.scope, record=False)
            return node.invoke(state)["memory"]["prompt"]


def at_noon(day):
    return time_machine.travel(datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC))


@pytest.fixture(scope="session")
def shared_engine(tmp_path_factory):
    with Slowave(tmp_path_factory.mktemp("people")) as memory:
        memory.warm_up(multilingual=True)
        yield memory


@pytest.fixture
def newcomer(shared_engine):
    return Person(shared_engine)


@pytest.fixture(params=["alone", "among 70 facts"])
def person(request, newcomer):
    if request.param != "alone":
        facts = [f"My {who} owns a {thing}." for who, thing in product(RELATIVES, THINGS)]
        with at_noon("2026-01-05"):
            newcomer.records(facts, on="2026-01-05")
    return newcomer
