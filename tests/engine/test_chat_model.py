"""Random chats with forks, edits, corrections and forgets, beside a model of what was said."""

import itertools
from dataclasses import dataclass, field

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
from langchain.agents import create_agent
from langchain.tools import tool
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from langchain_slowave import (
    SlowaveCommitNode,
    SlowaveMiddleware,
    SlowaveNode,
    SlowaveState,
    SlowaveToolkit,
    with_memory,
)
from tests.adapters.scripted import calls, data_of, on_thread, scripted
from tests.support import files_holding

# Each pair differs by one word, or by the order of its words.
PAIRS = [
    ("I can eat peanuts", "I can't eat peanuts"),
    ("Alice owes Bob 500 euros", "Bob owes Alice 500 euros"),
    ("I take my pill before dinner", "I take my pill after dinner"),
]
TWIN = dict(PAIRS) | {second: first for first, second in PAIRS}
SENTENCE = st.sampled_from(sorted(TWIN))
WORKERS, THREADS = st.sampled_from([0, 1]), st.sampled_from("ab")


@tool
def look_up(query: str) -> str:
    """Search the web."""
    return f"No page says that {query}."


def middleware(memory, scope, model):
    agent = create_agent(model, [look_up], middleware=[SlowaveMiddleware(memory, scope=scope)])
    return agent.builder


def nodes(memory, scope, model):
    graph = StateGraph(SlowaveState)
    graph.add_node("recall", SlowaveNode(memory, scope=scope))
    graph.add_node("answer", lambda state: {"messages": [model.invoke(with_memory(state))]})
    graph.add_node("tools", ToolNode([look_up, *SlowaveToolkit(memory, scope=scope).get_tools()]))
    graph.add_node("commit", SlowaveCommitNode(memory))
    graph.add_conditional_edges("answer", tools_condition, {"tools": "tools", END: "commit"})
    return graph.add_edge(START, "recall").add_edge("recall", "answer").add_edge("tools", "answer")


def nested(memory, scope, model):
    agent = middleware(memory, scope, model).compile()
    return StateGraph(MessagesState).add_node("agent", agent).add_edge(START, "agent")


@dataclass
class Turn:
    aside: str
    """What else the message said, which nothing ever orders away. It is also the message's id."""
    template: str
    """What must be stored of the message, around its sentence."""
    sentence: str | None = None
    """None once it is forgotten."""
    claim: str | None = None
    checkpoint: dict | None = None
    """Where a fork after it starts."""
    is_as_sent: bool = True

    @property
    def text(self):
        return self.template.format(self.sentence or "[forgotten]")


@dataclass
class Thread:
    build: object
    turns: list[Turn] = field(default_factory=list)
    lost: set[str] = field(default_factory=set)
    """What was forgotten out of it, and whose words the user has not used in it since."""


def test_what_was_said_stays_until_it_is_ordered_away(open_memory, place):
    runs, numbers = itertools.count(), itertools.count()

    def new_turn(template, sentence=None):
        aside = f"my locker is zq{next(numbers)}x"
        return Turn(aside, template.replace("ASIDE", aside), sentence)

    class Machine(RuleBasedStateMachine):
        @initialize(builds=st.permutations([nested, middleware, nodes]))
        def start(self, builds):
            self.scope, self.saver = f"run:{next(runs)}", InMemorySaver()
            self.workers = [open_memory(), open_memory()]
            self.threads = {"a": Thread(builds[0]), "b": Thread(builds[1])}
            self.forgotten = set()

        def turns(self):
            return [turn for thread in self.threads.values() for turn in thread.turns]

        def told(self):
            """Each turn whose sentence stands, with the name of its thread."""
            threads = self.threads.items()
            return [(name, turn) for name, one in threads for turn in one.turns if turn.sentence]

        def claims(self):
            return [turn for _, turn in self.told() if turn.claim]

        def graph(self, worker, thread, *steps):
            builder = self.threads[thread].build(self.workers[worker], self.scope, scripted(*steps))
            return builder.compile(self.saver)

        def run(self, worker, thread, turn, steps, text=None, config=None):
            graph, message = self.graph(worker, thread, *steps), text or turn.text
            request = {"messages": [HumanMessage(message, id=turn.aside)]}
            messages = graph.invoke(request, config or on_thread(thread))["messages"]
            turn.checkpoint = graph.get_state(on_thread(thread)).config
            self.threads[thread].turns.append(turn)
            return messages

        def note_said(self, thread, sentence):
            self.forgotten.discard(sentence)
            self.threads[thread].lost -= {sentence, TWIN[sentence]}

        def note_forgotten(self, sentence):
            self.forgotten.add(sentence)
            for thread, turn in self.told():
                if turn.sentence == sentence:
                    turn.sentence, turn.is_as_sent = None, False
                    self.threads[thread].lost.add(sentence)

        def note_edited(self, thread, turn, sentence):
            self.note_said(thread, sentence)
            for other in [one for one in self.turns() if one.claim == turn.claim]:
                other.claim = None
            turn.sentence = sentence

        @rule(
            worker=WORKERS,
            thread=THREADS,
            sentence=SENTENCE,
            stores=st.booleans(),
            searches=st.booleans(),
        )
        def talk(self, worker, thread, sentence, stores, searches, config=None):
            turn = new_turn("{}, and ASIDE.", sentence)
            steps = [calls("look_up", query=sentence)] * searches
            steps += [calls("slowave_remember", content=f"{sentence}.")] * stores
            steps += [f"You say that {sentence}."]
            messages = self.run(worker, thread, turn, steps, config=config)
            turn.claim = data_of(messages, "slowave_remember")["memory_id"] if stores else None
            self.note_said(thread, sentence)

        @precondition(lambda self: any(t.lost & self.forgotten for t in self.threads.values()))
        @rule(worker=WORKERS, data=st.data())
        def repeat_from_the_history(self, worker, data):
            threads = self.threads.items()
            lost = sorted((name, s) for name, one in threads for s in one.lost & self.forgotten)
            thread, sentence = data.draw(st.sampled_from(lost))
            steps = [calls("look_up", query=sentence)]
            steps += [calls("slowave_remember", content=f"{sentence}."), f"Well, {sentence}."]
            self.run(worker, thread, new_turn("By the way, ASIDE."), steps)

        @precondition(lambda self: any(one.checkpoint for one in self.threads["a"].turns[:-1]))
        @rule(worker=WORKERS, sentence=SENTENCE, data=st.data())
        def fork(self, worker, sentence, data):
            turns = self.threads["a"].turns
            cuts = [at for at in range(1, len(turns)) if turns[at - 1].checkpoint]
            cut = data.draw(st.sampled_from(cuts))
            abandoned, turns[cut:] = turns[cut:], []
            self.talk(worker, "a", sentence, False, False, config=turns[-1].checkpoint)
            listed = str(self.workers[1 - worker].memories(scope=self.scope))
            assert not any(turn.aside in listed for turn in abandoned)

        @precondition(lambda self: self.claims())
        @rule(worker=WORKERS, data=st.data())
        def correct(self, worker, data):
            old, memory = data.draw(st.sampled_from(self.claims())), self.workers[worker]
            text = f"Correction c{next(numbers)}"
            new = memory.remember(text, scope=self.scope, replaces=old.claim)
            (found,) = self.recalled(memory, old.aside)
            assert new.memory_id in [one.replacement_id for one in found.corrections]

        @precondition(lambda self: self.told())
        @rule(worker=WORKERS, sentence=SENTENCE, data=st.data())
        def edit(self, worker, sentence, data):
            thread, turn = data.draw(st.sampled_from(self.told()))
            (found,) = self.recalled(self.workers[worker], turn.aside)
            turn.is_as_sent &= sentence == turn.sentence
            self.note_edited(thread, turn, sentence)
            self.workers[worker].edit(found.memory_id, turn.text, scope=self.scope)

        @precondition(lambda self: any(turn.is_as_sent for _, turn in self.told()))
        @rule(worker=WORKERS, sentence=SENTENCE, data=st.data())
        def edit_the_history(self, worker, sentence, data):
            choices = [(thread, turn) for thread, turn in self.told() if turn.is_as_sent]
            thread, turn = data.draw(st.sampled_from(choices))
            self.note_edited(thread, turn, sentence)
            update = {"messages": [HumanMessage(turn.text, id=turn.aside)]}
            self.graph(worker, thread).update_state(on_thread(thread), update)
            for earlier in self.threads[thread].turns:  # These have the old words.
                earlier.checkpoint = None
            self.run(worker, thread, new_turn("By the way, ASIDE."), [])

        @precondition(lambda self: self.claims())
        @rule(worker=WORKERS, data=st.data())
        def forget(self, worker, data):
            gone = data.draw(st.sampled_from(self.claims()))
            self.workers[worker].forget(gone.claim, scope=self.scope)
            self.note_forgotten(gone.sentence)

        @precondition(lambda self: self.told())
        @rule(worker=WORKERS, by_id=st.booleans(), is_first=st.booleans(), data=st.data())
        def forget_from_the_chat(self, worker, by_id, is_first, data):
            thread, gone = data.draw(st.sampled_from(self.told()))
            turn = new_turn("Don't forget that ASIDE.")
            parts = [f"Forget that {gone.sentence}.", turn.text]
            order = {"memory_ids": gone.claim} if by_id and gone.claim else {"quote": gone.sentence}
            steps = [calls("slowave_forget", **order), f"I forgot that {gone.sentence}."]
            text = " ".join(parts if is_first else reversed(parts))
            assert data_of(self.run(worker, thread, turn, steps, text), "slowave_forget")
            self.note_forgotten(gone.sentence)

        def recalled(self, memory, words):
            found = memory.recall(words, scope=self.scope, types=["message"], limit=50).memories
            return [one for one in found if one.role == "human" and words in one.content]

        @invariant()
        def what_was_said_is_recalled(self):
            for turn in self.turns():
                (found,) = self.recalled(self.workers[0], turn.aside)
                assert found.content == turn.text
                assert not turn.sentence or self.recalled(self.workers[1], turn.sentence)

        @invariant()
        def what_was_forgotten_is_nowhere(self):
            exported = "".join(self.workers[1].export(self.scope))
            for sentence in self.forgotten:
                assert sentence not in exported
                assert "path" not in place or files_holding(place["path"], sentence) == []

        def teardown(self):
            for memory in getattr(self, "workers", ()):
                memory.purge(self.scope)
                memory.close()

    run_state_machine_as_test(Machine, settings=settings(max_examples=8, stateful_step_count=14))
