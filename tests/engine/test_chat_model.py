"""Random chats with forks, corrections and forgets, beside a plain model of what was said."""

import itertools
from dataclasses import dataclass

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import SlowaveCommitNode, SlowaveNode
from tests.engine.chat import TOOL
from tests.support import files_holding

# Each pair differs by one word, or by the order of its words.
SENTENCES = [
    "I can eat peanuts",
    "I can't eat peanuts",
    "Alice owes Bob 500 euros",
    "Bob owes Alice 500 euros",
    "I take my pill before dinner",
    "I take my pill after dinner",
]
SENTENCE = st.sampled_from(SENTENCES)
WORKERS = st.sampled_from([0, 1])


@dataclass
class Turn:
    sentence: str | None
    """None once it is forgotten."""
    aside: str
    """What else the message said, which nothing ever orders away."""
    state: dict
    """The graph's state after it."""
    claim: str | None


def test_what_was_said_stays_until_it_is_ordered_away(open_memory, place):
    runs, asides = itertools.count(), itertools.count()

    class Machine(RuleBasedStateMachine):
        @initialize()
        def start(self):
            self.scope = f"run:{next(runs)}"
            self.workers = [open_memory(), open_memory()]
            self.threads = {"a": [], "b": []}
            self.forgotten = set()

        def turns(self):
            return [turn for turns in self.threads.values() for turn in turns]

        def claims(self):
            return [turn for turn in self.turns() if turn.claim and turn.sentence]

        @rule(worker=WORKERS, thread=st.sampled_from("ab"), sentence=SENTENCE, stores=st.booleans())
        def talk(self, worker, thread, sentence, stores):
            memory, turns = self.workers[worker], self.threads[thread]
            aside, config = (
                f"my locker is zq{next(asides)}x",
                {"configurable": {"thread_id": thread}},
            )
            state = dict(turns[-1].state) if turns else {"messages": []}
            message = HumanMessage(f"{sentence}, and {aside}.", id=aside)
            state["messages"] = [*state["messages"], message]
            state |= SlowaveNode(memory, scope=self.scope).invoke(state, config)
            where = {
                "scope": self.scope,
                "session_id": state["memory"]["session_id"],
                "source": TOOL,
            }
            claim = memory.remember(f"{sentence}.", **where).memory_id if stores else None
            state["messages"].append(AIMessage(f"You say that {sentence}.", id=f"to {aside}"))
            state |= SlowaveCommitNode(memory).invoke(state, config)
            turns.append(Turn(sentence, aside, state, claim))
            self.forgotten.discard(sentence)

        @precondition(lambda self: len(self.threads["a"]) > 1)
        @rule(worker=WORKERS, sentence=SENTENCE, data=st.data())
        def fork(self, worker, sentence, data):
            turns = self.threads["a"]
            cut = data.draw(st.integers(1, len(turns) - 1))
            abandoned, turns[cut:] = turns[cut:], []
            self.talk(worker, "a", sentence, stores=False)
            listed = str(self.workers[1 - worker].memories(scope=self.scope))
            assert not any(turn.aside in listed for turn in abandoned)

        @precondition(lambda self: self.claims())
        @rule(worker=WORKERS, data=st.data())
        def correct(self, worker, data):
            old, memory = data.draw(st.sampled_from(self.claims())), self.workers[worker]
            new = memory.remember(
                f"Correction c{next(asides)}", scope=self.scope, replaces=old.claim
            )
            (found,) = self.recalled(memory, old.aside, old.aside)
            assert new.memory_id in [one.replacement_id for one in found.corrections]

        @precondition(lambda self: self.claims())
        @rule(worker=WORKERS, data=st.data())
        def forget(self, worker, data):
            gone = data.draw(st.sampled_from(self.claims()))
            self.workers[worker].forget(gone.claim, scope=self.scope)
            self.forgotten.add(sentence := gone.sentence)
            for turn in self.turns():
                turn.sentence = None if turn.sentence == sentence else turn.sentence

        def recalled(self, memory, query, words):
            found = memory.recall(query, scope=self.scope, types=["message"], limit=50).memories
            return [one for one in found if one.role == "human" and words in one.content]

        @invariant()
        def what_was_said_is_recalled_and_what_was_forgotten_is_nowhere(self):
            for turn in self.turns():
                (found,) = self.recalled(self.workers[0], turn.aside, turn.aside)
                assert found.content == f"{turn.sentence or '[forgotten]'}, and {turn.aside}."
                if turn.sentence:
                    assert self.recalled(self.workers[1], turn.sentence, turn.sentence)
            exported = "".join(self.workers[1].export(self.scope))
            for sentence in self.forgotten:
                assert sentence not in exported
                assert "path" not in place or files_holding(place["path"], sentence) == []

        def teardown(self):
            for memory in getattr(self, "workers", ()):
                memory.purge(self.scope)
                memory.close()

    run_state_machine_as_test(Machine, settings=settings(max_examples=8, stateful_step_count=14))
