"""What a scope's log adds up to. It does no I/O, and can always be rebuilt from the entries."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from ..activation import FeedbackTable, ScopeIndex
from ..core.errors import NotFoundError
from ..core.records import (
    Assessment,
    Entry,
    Erasure,
    Memory,
    Procedure,
    Retirement,
    Revision,
    VaultDocument,
)
from .shelves import Shelves
from .threads import Thread

REVISABLE = (
    "importance",
    "summary",
    "expires_at",
    "metadata",
    "links",
    "source_kind",
    "status",
    "priority",
    "assigned_to",
    "done_when",
    "outcome",
    "agent",
)
_BYTES_PER_ENTRY = 1200

ClaimKey = tuple[str, str, datetime | None]
Event = Revision | Retirement | Assessment


def claim_key(memory: Memory) -> ClaimKey:
    return memory.content, memory.type, memory.occurred_at


def is_searched(entry: Entry) -> bool:
    """Whether the entry is found by its text, and so needs a trace."""
    return isinstance(entry, Procedure) or (
        isinstance(entry, Memory) and not entry.is_thread_summary
    )


class ScopeState:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._clear()

    def _clear(self) -> None:
        self.memories: dict[str, Memory] = {}
        self.procedures: dict[str, Procedure] = {}
        """By the session that committed each."""
        self.commits: dict[str, Memory] = {}
        self.documents: dict[str, VaultDocument] = {}
        self.history: dict[str, list[Event]] = defaultdict(list)
        self.messages: dict[str, Memory] = {}
        """By message key."""
        self.forgotten_keys: set[str] = set()
        self.threads: dict[str, Thread] = defaultdict(Thread)
        self.written_in: dict[str, list[Memory]] = defaultdict(list)
        """By session."""
        self.conversations: OrderedDict[str, list[str]] = OrderedDict()
        """What each wrote or used, the latest conversation last."""
        self.agents: dict[str, list[Memory]] = defaultdict(list)
        self.feedback = FeedbackTable()
        self.stale_shared: set[str] = set()
        self._latest_conversation_at = datetime.min.replace(tzinfo=UTC)
        self._retired: set[str] = set()
        self._text_bytes = 0
        self._indexes: dict[type, ScopeIndex] = {}
        self._unindexed: dict[type, list[Memory | Procedure]] = {Memory: [], Procedure: []}
        self._shelves: Shelves | None = None
        self._claims: dict[ClaimKey, list[Memory]] = defaultdict(list)
        self._unkeyed_claims: list[Memory] = []
        self._changed_threads: set[str] = set()

    @property
    def nbytes(self) -> int:
        return self._text_bytes + sum(index.nbytes for index in list(self._indexes.values()))

    @property
    def count(self) -> int:
        """Memories that have not been retired."""
        return len(self.memories) - len(self._retired)

    @property
    def claims(self) -> dict[ClaimKey, list[Memory]]:
        """Like the indexes and the shelves, it is built when first needed."""
        for memory in self._unkeyed_claims:
            self._claims[claim_key(memory)].append(memory)
        self._unkeyed_claims = []
        return self._claims

    @property
    def shelves(self) -> Shelves:
        if self._shelves is None:
            self._shelves = Shelves(filter(self._is_briefed, self.memories.values()))
        return self._shelves

    def index(self, of: type[Memory | Procedure]) -> ScopeIndex:
        if of not in self._indexes:
            self._indexes[of] = ScopeIndex()
        if self._unindexed[of]:
            self._indexes[of].extend(self._unindexed[of])
            self._unindexed[of] = []
        return self._indexes[of]

    def memory(self, memory_id: str) -> Memory:
        if memory_id not in self.memories:
            raise NotFoundError(
                f"This scope has no memory {memory_id!r}. Use a memory_id that was returned for "
                "it; memories from shared scopes can be read but not changed."
            )
        return self.memories[memory_id]

    def apply(self, entries: Sequence[Entry]) -> None:
        removed = False
        for entry in entries:
            superseded = self.entries.pop(entry.id, None)
            removed |= superseded is not None and not isinstance(superseded, VaultDocument)
            self.entries[entry.id] = entry
            if isinstance(entry, Erasure):
                removed |= any([self.entries.pop(target, None) for target in entry.targets])  # noqa: C419
        # Removal is rare, so it starts afresh instead of undoing each table.
        if removed:
            self._clear()
        self._fold(self.entries.values() if removed else entries)

    def _fold(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._text_bytes += len(entry.content) + len(entry.trace) + _BYTES_PER_ENTRY
            match entry:
                case Memory():
                    self._add_memory(entry)
                case Procedure():
                    self.procedures[entry.session_id] = entry
                    self._unindexed[Procedure].append(entry)
                case VaultDocument():
                    self.documents[entry.name] = entry
                case Erasure():
                    self.forgotten_keys.update(entry.message_keys)
                case Revision() | Retirement() | Assessment():
                    self.history[entry.target].append(entry)
                    self._apply_event(entry)
        for thread in map(self.threads.__getitem__, self._changed_threads):
            thread.refresh_summary()
            self._reshelve(thread.summary)
        self._changed_threads.clear()

    def _add_memory(self, memory: Memory) -> None:
        self.memories[memory.id] = memory
        if memory.agent is not None:
            self.agents[memory.agent].append(memory)
        if memory.thread_id is not None:
            self._changed_threads.add(memory.thread_id)
            if memory.type == "episode":
                self.threads[memory.thread_id].summary = memory
                return
            self.threads[memory.thread_id].add(memory)
        self._unindexed[Memory].append(memory)
        self._reshelve(memory)
        if memory.type == "episode":
            self._add_commit(memory)
            return
        if memory.message_key is not None:
            self.messages[memory.message_key] = memory
        elif memory.is_claim:
            self._unkeyed_claims.append(memory)
        if memory.session_id is not None:
            self.written_in[memory.session_id].append(memory)
        self._note_in_conversation(memory.id, memory)

    def _add_commit(self, episode: Memory) -> None:
        if episode.session_id is not None:
            self.commits[episode.session_id] = episode
            turn = self.written_in.get(episode.session_id, ())
            self._changed_threads.update(memory.thread_id for memory in turn if memory.thread_id)

    def _apply_event(self, event: Event) -> None:
        if isinstance(event, Assessment):
            if event.verdict == "stale" and event.shared:
                self.stale_shared.add(event.target)
            elif event.effect is None and event.verdict in ("used", "irrelevant"):
                self.feedback.add(event.target, event.verdict, event.trace)
                if event.verdict == "used":
                    self._note_in_conversation(event.target, event)
            return
        targets = (event.target, *event.copies) if isinstance(event, Retirement) else [event.target]
        for memory in map(self.entries.get, targets):
            if not isinstance(memory, Memory):
                continue
            if isinstance(event, Retirement):
                memory.retired = True
            else:
                _revise(memory, event)
                self._note_in_conversation(memory.id, event)
                if event.agent is not None:
                    self.agents[event.agent].append(memory)
            (self._retired.add if memory.retired else self._retired.discard)(memory.id)
            if memory.thread_id is not None:
                self._changed_threads.add(memory.thread_id)
            if Memory in self._indexes and is_searched(memory):
                self.index(Memory).update(memory)
            self._reshelve(memory)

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
        return not (memory.is_thread_summary and memory.session_id in self.commits)

    def _reshelve(self, memory: Memory | None) -> None:
        if self._shelves is not None and memory is not None:
            if self._is_briefed(memory):
                self._shelves.put(memory)
            else:
                self._shelves.drop(memory.id)


def _revise(memory: Memory, revision: Revision) -> None:
    for field in REVISABLE:
        if (value := getattr(revision, field)) is not None:
            setattr(memory, field, None if value == "" else value)
    if revision.revived:
        memory.retired = False
