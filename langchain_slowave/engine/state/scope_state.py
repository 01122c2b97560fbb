"""What a scope's log adds up to. It does no I/O, and can always be rebuilt from the entries."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import chain
from typing import Any, TypeGuard

from ...activation import FeedbackTable, ScopeIndex
from ...core.errors import NotFoundError
from ...core.fields import fields_where
from ...core.filters import passes
from ...core.records import (
    TICK,
    Assessment,
    Entry,
    Erasure,
    Memory,
    Procedure,
    Retirement,
    Revision,
    VaultDocument,
    Work,
)
from ...encoding.bases import Base
from ...reading.traces import is_current, waits_for
from .corrections import Corrections
from .experience import Experience
from .keyed import KeyedMemories
from .sections import Sections
from .threads import Thread

_BYTES_PER_ENTRY = 1200
_HELD_PER_DROPPED = 4
_MOST_CLOCK_STEP = timedelta(days=1)
"""An entry dated further ahead was dated wrongly, and must not drag later ones along."""

ClaimKey = tuple[str, str, datetime | None]
Event = Revision | Retirement | Assessment


def claim_key(memory: Memory) -> ClaimKey:
    return memory.content, memory.type, memory.occurred_at


def is_searched(entry: Entry) -> TypeGuard[Memory | Procedure]:
    """Whether the entry is found by its text, and so needs a trace."""
    return isinstance(entry, Procedure) or (
        type(entry) is Memory and bool(entry.content) and not entry.is_thread_summary
    )


class ScopeState:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        """As they stand in the log."""
        self.outdated: dict[str, None] = {}
        """The ids of entries whose traces another release made. They are not indexed."""
        self.unread: dict[str, Base] = {}
        """The entries that have no tags yet, with the model that each waits for."""
        self._latest_at = datetime.min.replace(tzinfo=UTC)
        self._clear()

    def _clear(self) -> None:
        self.memories: dict[str, Memory] = {}
        """As they are now, after their revisions and retirements. Other tables hold their ids."""
        self.procedures: dict[str, Procedure] = {}
        """By the session that committed each."""
        self._commits: dict[str, str] = {}
        self.documents: dict[str, VaultDocument] = {}
        self.history: dict[str, list[Event]] = defaultdict(list)
        self.messages: dict[str, str] = {}
        """By message key."""
        self.oldest_message_at: datetime | None = None
        self.latest_stated: str | None = None
        """The id of the last claim or message."""
        self.keyed = KeyedMemories()
        self.leads: dict[str, dict[int, tuple[tuple[int, int], ...]]] = {}
        """Of the memories that have been shown, the lines that govern each of their parts."""
        self._dropped = 0
        self.forgotten_keys: set[str] = set()
        self.erasures: list[str] = []
        self.sessions_of: dict[str, list[str]] = defaultdict(list)
        """For a claim or a message, each session in which it was said."""
        self.corrections = Corrections()
        self.threads: dict[str, Thread] = defaultdict(Thread)
        self._by_text: dict[str, list[str]] = defaultdict(list)
        self._written_in: dict[str, list[str]] = defaultdict(list)
        self.conversations: OrderedDict[str, list[str]] = OrderedDict()
        """What each wrote or used, the latest conversation last."""
        self.experience = Experience()
        self.agents: dict[str, datetime] = {}
        """When each last wrote."""
        self.feedback = FeedbackTable()
        self.stale_shared: set[str] = set()
        self._latest_conversation_at = datetime.min.replace(tzinfo=UTC)
        self._retired: set[str] = set()
        self._text_bytes = 0
        self._indexes: dict[type, ScopeIndex] = {}
        self._unindexed: dict[type, dict[str, Memory | Procedure]] = {Memory: {}, Procedure: {}}
        self._sections: Sections | None = None
        self._claims: dict[ClaimKey, list[str]] = defaultdict(list)
        self._unkeyed_claims: list[Memory] = []
        self._changed_threads: set[str] = set()

    @property
    def nbytes(self) -> int:
        return self._text_bytes + sum(index.nbytes for index in list(self._indexes.values()))

    @property
    def count(self) -> int:
        """Memories that have not been retired."""
        return len(self.memories) - len(self._retired)

    def now(self, zone: tzinfo | None = UTC) -> datetime:
        """The time of a new entry: later than all others, even if the clock has stepped back."""
        now = datetime.now(zone)
        is_behind = timedelta() <= self._latest_at - now <= _MOST_CLOCK_STEP
        return (self._latest_at + TICK).astimezone(zone) if is_behind else now

    def claims(self, key: ClaimKey) -> list[Memory]:
        """Their table, like the indexes and the sections, is built when it is first needed."""
        for memory in self._unkeyed_claims:
            self._claims[claim_key(memory)].append(memory.id)
        self._unkeyed_claims = []
        return [self.memories[memory_id] for memory_id in self._claims.get(key, ())]

    def under(self, key: str, namespace: tuple[str, ...] = ()) -> Memory | None:
        """The latest memory that was stored under this key."""
        return self.memories.get(self.keyed.ids.get(namespace, {}).get(key, ""))

    def passing(self, conditions: Mapping[str, Any], memories: Iterable[Memory]) -> list[Memory]:
        """Those whose metadata, or whose value for a store item, meets a filter."""
        return [one for one in memories if passes(self.keyed.fields_of(one), conditions)]

    def with_histories(self, memories: Iterable[Memory]) -> tuple[str, ...]:
        """The ids of the memories and of all events about them."""
        return tuple(e.id for one in memories for e in (one, *self.history.get(one.id, ())))

    def message(self, key: str) -> Memory | None:
        return self.memories.get(self.messages.get(key, ""))

    def with_text(self, text: str) -> Sequence[str]:
        """The ids of the messages that are exactly this text."""
        return self._by_text.get(text, ())

    def written_in(self, session_id: str) -> list[Memory]:
        """The claims and messages of a session, with those that it only said again."""
        return [self.memories[memory_id] for memory_id in self._written_in.get(session_id, ())]

    def commit_of(self, session_id: str) -> Memory | None:
        return self.memories.get(self._commits.get(session_id, ""))

    def corrections_of(self, memory: Memory) -> list[Retirement]:
        """The retirements of what a message or a summary is linked to, or is a copy of."""
        if not self.corrections or memory.is_claim:
            return []
        sessions = [*self.sessions_of.get(memory.id, ()), memory.session_id or ""]
        learned = (one.id for s in sessions for one in self.written_in(s) if one.is_claim)
        return self.corrections.of(memory, learned)

    @property
    def sections(self) -> Sections:
        if self._sections is None:
            self._sections = Sections(filter(self._is_briefed, self.memories.values()))
        return self._sections

    def index(self, of: type[Memory | Procedure]) -> ScopeIndex:
        if of not in self._indexes:
            self._indexes[of] = ScopeIndex()
        if self._unindexed[of]:
            waiting = (e for e in self._unindexed[of].values() if e.id not in self.outdated)
            self._indexes[of].extend([self.memories.get(e.id, e) for e in waiting])
            self._unindexed[of] = {}
        return self._indexes[of]

    def memory(self, memory_id: str) -> Memory:
        if memory_id not in self.memories:
            raise NotFoundError(
                f"This scope has no memory {memory_id!r}. Use a memory_id that was returned for "
                "it; memories from shared scopes can be read but not changed."
            )
        return self.memories[memory_id]

    def apply(self, entries: Sequence[Entry]) -> None:
        was_outdated, new = bool(self.outdated), []
        gone: list[Entry | None] = []
        for entry in entries:
            superseded = self.entries.get(entry.id)
            was_retraced = self.outdated.pop(entry.id, False) is None
            was_read = self.unread.pop(entry.id, None) is not None
            if is_searched(entry) and not is_current(entry.trace):
                self.outdated[entry.id] = None
            elif is_searched(entry) and (base := waits_for(entry.trace)):
                self.unread[entry.id] = base
            is_again = (was_retraced or was_read) and superseded
            if is_again and replace(entry, trace=b"") == replace(is_again, trace=b""):
                self.entries[entry.id] = entry
                was_outdated |= was_read
                continue
            gone.append(self.entries.pop(entry.id, None))
            self.entries[entry.id] = entry
            new.append(entry)
            for target in entry.targets if isinstance(entry, Erasure) else ():
                gone.append(self.entries.pop(target, None))
                self.outdated.pop(target, None)
                self.unread.pop(target, None)
        # Removal is rare, so it starts afresh instead of undoing each table. So does the end of a
        # retracing, which until then has left the tables alone.
        if not all(map(self._try_drop, gone)) or (was_outdated and not self.outdated):
            self._clear()
            new = list(self.entries.values())
        self._fold(entry for entry in new if self.entries.get(entry.id) is entry)

    def _try_drop(self, entry: Entry | None) -> bool:
        """Store items are overwritten all the time, and few tables hold one that has no history."""
        if not (isinstance(entry, Memory) and entry.item) or self.history.get(entry.id):
            return isinstance(entry, VaultDocument | None)
        if self.memories.pop(entry.id, None):
            self.keyed.drop(entry)
            self.leads.pop(entry.id, None)
            self._unindexed[Memory].pop(entry.id, None)
            if self._sections is not None:
                self._sections.drop(entry.id)
            if Memory in self._indexes:
                self._indexes[Memory].drop(entry.id)
            self._dropped += 1
        # Dropped rows take room in the index, and count towards the rarity of words.
        return self._dropped * _HELD_PER_DROPPED <= len(self.memories)

    def _fold(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._latest_at = max(self._latest_at, entry.created_at)
            self._text_bytes += len(entry.content) + len(entry.trace) + _BYTES_PER_ENTRY
            match entry:
                case Memory():
                    self._add_memory(entry)
                case Procedure():
                    self.procedures[entry.session_id] = entry
                    self._unindexed[Procedure][entry.id] = entry
                case VaultDocument():
                    self.documents[entry.name] = entry
                case Erasure():
                    self.forgotten_keys.update(entry.message_keys)
                    self.erasures.append(entry.id)
                case Revision() | Retirement() | Assessment():
                    self.history[entry.target].append(entry)
                    self._apply_event(entry)
        for thread_id in self._changed_threads:
            if summary := self.threads[thread_id].summarize(self.memories, self._is_quotable):
                self.memories[summary.id] = summary
                self._update_sections(summary)
        self._changed_threads.clear()

    def _add_memory(self, memory: Memory) -> None:
        if memory.id in self.memories:
            return
        self.memories[memory.id] = memory
        if memory.agent is not None:
            self.agents[memory.agent] = memory.created_at
        if memory.type == "message" or isinstance(memory, Work):
            self.oldest_message_at = min(memory.when, self.oldest_message_at or memory.when)
        if isinstance(memory, Work):
            self.experience.add(memory)
            return
        if memory.thread_id is not None:
            self._changed_threads.add(memory.thread_id)
            if memory.type == "episode":
                self.threads[memory.thread_id].summary_id = memory.id
                return
            self.threads[memory.thread_id].add(memory)
        if is_searched(memory):
            self._unindexed[Memory][memory.id] = memory
        self._update_sections(memory)
        if memory.type == "episode":
            self._add_commit(memory)
            return
        self.latest_stated = memory.id
        if memory.message_key is not None:
            self.messages[memory.message_key] = memory.id
            self._by_text[memory.content].append(memory.id)
        elif memory.key is not None:
            self.keyed.add(memory)
            self._text_bytes += 2 * len(memory.item.value) if memory.item else 0
        elif memory.is_claim:
            self._unkeyed_claims.append(memory)
        if memory.session_id is not None:
            self._said_in(memory.session_id, memory.id)
        self._note_in_conversation(memory.id, memory)

    def _add_commit(self, episode: Memory) -> None:
        if episode.session_id is not None:
            self._commits[episode.session_id] = episode.id
            turn = self.written_in(episode.session_id)
            self._changed_threads.update(memory.thread_id for memory in turn if memory.thread_id)

    def _apply_event(self, event: Event) -> None:
        if isinstance(event, Assessment):
            self._assess(event)
            return
        target = self.entries.get(event.target)
        if isinstance(event, Revision):
            self._change(target, event)
        elif not isinstance(target, Memory):
            # Format 1 hid the turn of a forgotten claim, and left the words in it.
            for copy in event.copies:
                self._change(self.entries.get(copy), event)
        elif not _hid_a_turn(event, target):
            self.corrections.add(event, target)
            self._change(target, event)
            linked = (self._written_in[s] for s in self.sessions_of.get(target.id, ()))
            for memory in map(self.memories.get, chain(event.copies, *linked)):
                if memory and memory.thread_id:
                    self._changed_threads.add(memory.thread_id)

    def _assess(self, event: Assessment) -> None:
        if event.verdict == "stale" and event.shared:
            self.stale_shared.add(event.target)
        elif event.effect is None and event.verdict in ("used", "irrelevant"):
            self.feedback.add(event.target, event.verdict, event.trace)
            if event.verdict == "used":
                self._note_in_conversation(event.target, event)

    def _change(self, logged: Entry | None, event: Revision | Retirement) -> None:
        if not isinstance(logged, Memory):
            return
        # An edited memory stands later in the log than the events about it.
        self._add_memory(logged)
        memory = self.memories[logged.id] = after_event(event, self.memories[logged.id])
        if isinstance(event, Revision):
            self._note_in_conversation(memory.id, event)
            if event.session_id is not None:
                self._said_in(event.session_id, memory.id)
            if event.agent is not None:
                self.agents[event.agent] = memory.created_at
            if event.restated_at:
                self.latest_stated = memory.id
            if event.revived:
                self.corrections.revive(memory.id)
        (self._retired.add if memory.retired else self._retired.discard)(memory.id)
        if memory.thread_id is not None:
            self._changed_threads.add(memory.thread_id)
        if Memory in self._indexes and is_searched(memory):
            self.index(Memory).update(memory)
        self._update_sections(memory)

    def _said_in(self, session_id: str, memory_id: str) -> None:
        if session_id not in self.sessions_of[memory_id]:
            self.sessions_of[memory_id].append(session_id)
            self._written_in[session_id].append(memory_id)

    def _is_quotable(self, message: Memory) -> bool:
        """A summary has no room for a correction, so it leaves out a message that needs one."""
        return not (self.memories[message.id].retired or self.corrections_of(message))

    def _note_in_conversation(self, memory_id: str, cause: Memory | Revision | Assessment) -> None:
        if (conversation := cause.continuity_id) is None:
            return
        is_new = conversation not in self.conversations
        self.conversations.setdefault(conversation, []).append(memory_id)
        if cause.created_at >= self._latest_conversation_at:
            self._latest_conversation_at = cause.created_at
            self.conversations.move_to_end(conversation)
        elif is_new:
            self.conversations.move_to_end(conversation, last=False)

    def _is_briefed(self, memory: Memory) -> bool:
        """An explicit commit stands in for the summary of the thread that it ended."""
        is_committed = memory.is_thread_summary and memory.session_id in self._commits
        return not (is_committed or isinstance(memory, Work))

    def _update_sections(self, memory: Memory | None) -> None:
        if self._sections is not None and memory is not None:
            if self._is_briefed(memory):
                self._sections.put(memory)
            else:
                self._sections.drop(memory.id)


def after_event(event: Revision | Retirement, memory: Memory) -> Memory:
    if isinstance(event, Retirement):
        return replace(memory, retired=memory.retired or not event.content)
    values = ((name, getattr(event, name)) for name in fields_where(Revision, "revises"))
    changes: Any = {name: None if new == "" else new for name, new in values if new is not None}
    return replace(memory, **changes, retired=memory.retired and not event.revived)


def _hid_a_turn(event: Retirement, target: Memory) -> bool:
    """Format 1 retired a turn as it was recorded, if the claim that it taught was retired."""
    return event.cause is None and target.role is not None and event.created_at == target.created_at
