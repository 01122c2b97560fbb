"""Which retirements a message must be shown with."""

from collections import defaultdict
from collections.abc import Iterable

from ...core.records import Memory, Retirement
from ...text.sentences import PASSAGE_CHARS, split_sentences
from ...text.words import LEAST_COPIED_WORDS, wording


class Corrections:
    """The retirements that are in force, by each way in which a message is tied to one."""

    def __init__(self) -> None:
        self.abandoned: set[str] = set()
        """What was retired only because its thread went another way."""
        self._by_target: dict[str, list[Retirement]] = defaultdict(list)
        self._edited_claims: set[str] = set()
        self._by_copy: dict[str, list[str]] = defaultdict(list)
        self._by_wording: dict[str, list[str]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._by_target)

    def add(self, event: Retirement, target: Memory) -> None:
        if event.cause == "fork":
            self.abandoned.add(target.id)
            return
        self._by_target[target.id].append(event)
        if event.is_edit and target.is_claim:
            self._edited_claims.add(target.id)
        for copy in event.copies:
            self._by_copy[copy].append(target.id)
        words = wording((event.content or target.content)[:PASSAGE_CHARS])
        if words.count(" ") >= LEAST_COPIED_WORDS - 1:
            self._by_wording[words].append(target.id)

    def revive(self, memory_id: str) -> None:
        if memory_id in self.abandoned:
            self.abandoned.remove(memory_id)
        else:
            self._by_target.pop(memory_id, None)

    def against(self, memory_id: str) -> list[Retirement]:
        """Its retirements. An edit is none, though it does outdate what is linked to it."""
        return [event for event in self._by_target.get(memory_id, ()) if not event.is_edit]

    def of(self, memory: Memory, learned: Iterable[str]) -> list[Retirement]:
        """`learned` names the claims that were stated in the memory's turn."""
        linked = [memory.id, *learned, *memory.drew_on, *self._by_copy.get(memory.id, ())]
        if memory.role == "ai" and memory.previous:
            linked.append(memory.previous)
        events = [event for target in linked for event in self._by_target.get(target, ())]
        for start, end in split_sentences(memory.content) if memory.role == "human" else ():
            copied = self._by_wording.get(wording(memory.content[start:end]), ())
            found = (event for target in copied for event in self._by_target.get(target, ()))
            # Said again after the correction, the words are the user's latest.
            events += [event for event in found if event.created_at >= memory.created_at]
        # Of a claim's edits, only the first after the message changed what the message said.
        edits = (e for e in events if e.is_edit and e.target in self._edited_claims)
        first = {e.target: e for e in reversed([*edits]) if e.created_at >= memory.created_at}
        events = [e for e in events if not e.is_edit or first.get(e.target, e) is e]
        return list({e.id: e for e in events if e.replacement != memory.id}.values())
