"""Random histories of a store, compared with a plain model of it."""

import itertools

import pytest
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

from langchain_slowave import NotFoundError
from tests.support import ids

TEXTS = st.sampled_from([f"The crane in dock {name} is blue." for name in ("A1", "B2", "C3", "D4")])
WORKERS = st.sampled_from([0, 1])


def test_the_store_behaves_like_its_model(open_memory):
    runs = itertools.count()

    class Machine(RuleBasedStateMachine):
        @initialize()
        def start(self):
            self.scope = f"run:{next(runs)}"
            self.workers = [open_memory(), open_memory()]
            self.known = {}
            self.retired = set()

        def pick(self, data):
            return self.known[data.draw(st.sampled_from(sorted(self.known)))]

        @rule(worker=WORKERS, text=TEXTS)
        def remember(self, worker, text, replaces=None):
            result = self.workers[worker].remember(text, scope=self.scope, replaces=replaces)
            assert (result.disposition == "matched") == (text in self.known)
            assert self.known.setdefault(text, result.memory_id) == result.memory_id
            self.retired = (self.retired | {replaces}) - {result.memory_id}

        @precondition(lambda self: self.known)
        @rule(worker=WORKERS, text=TEXTS, data=st.data())
        def correct(self, worker, text, data):
            self.remember(worker, text, replaces=self.pick(data))

        @precondition(lambda self: self.known)
        @rule(worker=WORKERS, data=st.data())
        def forget(self, worker, data):
            gone = self.pick(data)
            self.workers[worker].forget(gone, scope=self.scope)
            self.known = {text: i for text, i in self.known.items() if i != gone}
            with pytest.raises(NotFoundError):
                self.workers[1 - worker].get(gone, scope=self.scope)

        @precondition(lambda self: len(self.known) > 2)
        @rule(worker=WORKERS)
        def purge(self, worker):
            self.workers[worker].purge(self.scope)
            self.known = {}

        @rule(worker=WORKERS)
        def reopen(self, worker):
            self.workers[worker].close()

        @invariant()
        def every_read_shows_the_current_claims(self):
            current = set(self.known.values()) - self.retired
            for memory in self.workers:
                everything = memory.memories(scope=self.scope, include_retired=True)
                assert {m.content: m.memory_id for m in everything} == self.known
                assert set(ids(memory.recall("blue crane dock", scope=self.scope))) == current
                briefing = memory.session_start(scope=self.scope)
                assert set(ids(briefing.sessionContext.importantFacts)) == current

        def teardown(self):
            for memory in getattr(self, "workers", ()):
                memory.close()

    run_state_machine_as_test(Machine, settings=settings(max_examples=8, stateful_step_count=15))
