"""One worker of the soak: random operations, each journalled once it is acknowledged."""

import json
import random
import time
import traceback
from pathlib import Path
from string import ascii_lowercase

from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import NotFoundError, Slowave, UnavailableError
from tests.servers import open_at

SCOPES = ("soak:north", "soak:south")
GUEST = "soak:guest"
"""The scope that is purged again and again."""

_THINGS = ("crane", "ferry", "invoice", "replica", "bakery", "violin", "glacier", "compiler")
_OPERATIONS = {
    "remember": 30,
    "remember_many": 4,
    "record": 8,
    "correct": 5,
    "activate": 18,
    "turn": 8,
    "guest_turn": 4,
    "feedback": 10,
    "commit": 4,
    "brief": 7,
    "forget": 1.5,
    "purge": 0.5,
}
_MOST_OPERATIONS = 100_000


class Worker:
    def __init__(self, memory: Slowave, journal: Path, life: int) -> None:
        self.memory, self.life, self.chance = memory, life, random.Random(life)
        self.journal, self.journal_path, self.began = journal.open("ab", buffering=0), journal, 0
        self.scope = SCOPES[0]
        self.own: dict[str, list[str]] = {scope: [] for scope in SCOPES}
        self.texts = 0

    def note(self, **event: object) -> None:
        """`began` is the journal's length when the operation began."""
        self.journal.write(json.dumps({"began": self.began, **event}).encode() + b"\n")

    def step(self) -> None:
        self.began, self.target = self.journal_path.stat().st_size, None
        self.scope = self.chance.choice(SCOPES)
        (name,) = self.chance.choices(list(_OPERATIONS), list(_OPERATIONS.values()))
        if name in ("correct", "forget") and not self.own[self.scope]:
            name = "remember"
        self.note(op=name, scope=self.scope, acknowledged=True, **getattr(self, name)())

    def text(self) -> str:
        self.texts += 1
        first, second = self.chance.sample(_THINGS, 2)
        return f"Entry w{self.life}x{self.texts}y says that the {first} needs a {second}."

    def remember(self, **fields: str) -> dict:
        text = self.text()
        memory_id = self.memory.remember(text, scope=self.scope, **fields).memory_id
        self.own[self.scope].append(memory_id)
        return {"wrote": {memory_id: text}}

    def remember_many(self) -> dict:
        texts = [self.text() for _ in range(10)]
        results = self.memory.remember_many([{"content": t} for t in texts], scope=self.scope)
        return {"wrote": {r.memory_id: text for r, text in zip(results, texts, strict=True)}}

    def record(self) -> dict:
        text = self.text()
        (result,) = self.memory.record_messages([text], scope=self.scope, thread_id=self.life)
        return {"wrote": {result.memory_id: text}}

    def correct(self) -> dict:
        old = self.target = self.own[self.scope].pop()
        return {"retired": old, **self.remember(replaces=old)}

    def forget(self) -> dict:
        memory_id = self.target = self.own[self.scope].pop()
        self.note(op="about to forget", id=memory_id)
        self.memory.forget(memory_id, scope=self.scope)
        return {"forgot": memory_id}

    def turn(self) -> dict:
        """The reply quotes what was recalled, which may be erased while the model answers."""
        text = self.text()
        found = self.memory.activate(text, scope=self.scope)
        time.sleep(self.chance.uniform(0, 0.1))
        recalled = [one.content for one in found.memories if one.type == "fact"]
        messages = [
            HumanMessage(text),
            AIMessage(" ".join([f"Reply to w{self.life}x{self.texts}.", *recalled])),
        ]
        self.memory.end_turn(found.session_id, scope=self.scope, messages=messages)
        return {"said": text}

    def guest_turn(self) -> dict:
        self.scope, text = GUEST, self.text()
        self.memory.remember(text, scope=GUEST)
        self.note(op="guest wrote", text=text)
        self.turn()
        return {}

    def purge(self) -> dict:
        held = [one.content for one in self.memory.memories(scope=GUEST)]
        self.note(op="about to purge", held=held)
        self.memory.purge(GUEST)
        return {}

    def activate(self) -> dict:
        self.found = self.memory.activate(self.text(), scope=self.scope)
        return {}

    def brief(self) -> dict:
        self.memory.session_start(scope=self.scope, agent=f"worker {self.life}")
        return {}

    def feedback(self) -> dict:
        self.activate()
        used = [{"memory_id": m.memory_id, "assessment": "used"} for m in self.found.memories[:1]]
        receipt = self.memory.feedback(
            self.found.retrieval_id, scope=self.scope, memory_feedback=used
        )
        return {"used": receipt.accepted[0]} if receipt.accepted else {}

    def commit(self) -> dict:
        self.activate()
        # A summary that shared a name or a number with a forgotten claim would rightly lose it.
        text = f"Closed {''.join(self.chance.choices(ascii_lowercase, k=12))}."
        receipt = self.memory.commit(
            self.found.session_id, scope=self.scope, outcome="success", outcome_summary=text
        )
        return {"wrote": {receipt.memory_id: text}}


def work(place: dict, journal: Path, life: int) -> None:
    worker = Worker(_open_when_up(place), journal, life)
    for _ in range(_MOST_OPERATIONS):
        try:
            worker.step()
        except UnavailableError as error:
            worker.note(op="retry", error=str(error))
            time.sleep(0.2)
        except NotFoundError:
            worker.note(op="not found", id=worker.target, error=traceback.format_exc())
        except Exception:
            worker.note(op="crash", error=traceback.format_exc())


def _open_when_up(place: dict) -> Slowave:
    """Chroma's client refuses to be made while its server is restarting."""
    for _ in range(100):
        try:
            return open_at(place)
        except ValueError:
            time.sleep(0.2)
    return open_at(place)
