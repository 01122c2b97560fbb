"""`Slowave`: opening an engine, and the async twin of each of its methods.

The twins are written out, because an editor shows no signature for a generated method.
"""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import tzinfo
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from .core.errors import InvalidInputError
from .core.explanation import Explanation
from .core.limits import PROFILE_CHARS
from .core.paths import anchored
from .core.requests import Source
from .core.results import (
    Activation,
    Briefing,
    CommitReceipt,
    Document,
    FeedbackReceipt,
    Forgotten,
    ImportReport,
    MemoryDetail,
    MemoryPage,
    Progress,
    Remembered,
    StoredMemory,
    Turn,
    WorkingSet,
)
from .core.settings import Settings
from .core.validation import is_blank
from .core.vocabulary import ClaimType, DocumentName, MemoryType, Mode, Outcome, TaskStatus
from .display.notebook import draw_results_in_notebooks
from .encoding import make_encoder
from .engine.workspace import Workspace
from .methods import SyncMethods, ThreadKey, When, arguments_of

if TYPE_CHECKING:
    from chromadb.api import ClientAPI
    from langchain_core.embeddings import Embeddings

R = TypeVar("R")

DEFAULT_PATH = ".langchain_slowave"


draw_results_in_notebooks()


class Slowave(SyncMethods):
    """Long-term memory in Chroma. It is thread-safe, and does no I/O until first use.

    Args:
        path: The folder of an embedded store. Any number of processes may share it.
        client: A Chroma server's client, or an in-memory one, in place of `path`.
        embeddings: A LangChain `Embeddings`, or an ONNX model's hub id or folder.
        settings: Ranking weights, timeouts and the cache's size.
    """

    def __init__(
        self,
        path: str | PathLike[str] = DEFAULT_PATH,
        *,
        client: ClientAPI | None = None,
        embeddings: Embeddings | str | PathLike[str] | None = None,
        settings: Settings | None = None,
    ) -> None:
        place = _place(path, client)
        self.workspace = Workspace(place, make_encoder(embeddings), settings or Settings())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def awarm_up(self) -> None:
        """`warm_up`, in a thread."""
        await _in_thread(self.warm_up, locals())

    async def aclose(self) -> None:
        """`close`, in a thread."""
        await _in_thread(self.close, locals())

    async def aremember(
        self,
        content: str,
        *,
        scope: str,
        type: ClaimType | None = None,
        session_id: str | None = None,
        occurred_at: When | None = None,
        importance: int | None = None,
        summary: str | None = None,
        links: Iterable[str] = (),
        replaces: str | None = None,
        expires_at: When | None = None,
        metadata: dict[str, Any] | None = None,
        key: str | None = None,
        source: Source | None = None,
    ) -> Remembered:
        """`remember`, in a thread."""
        return await _in_thread(self.remember, locals())

    async def aremember_many(
        self,
        items: Iterable[dict[str, Any]],
        *,
        scope: str,
        session_id: str | None = None,
        source: Source | None = None,
    ) -> list[Remembered]:
        """`remember_many`, in a thread."""
        return await _in_thread(self.remember_many, locals())

    async def aupdate_task(
        self,
        memory_id: str,
        *,
        scope: str,
        status: TaskStatus | None = None,
        priority: int | None = None,
        assigned_to: str | None = None,
        done_when: str | None = None,
        unassign: bool = False,
    ) -> StoredMemory:
        """`update_task`, in a thread."""
        return await _in_thread(self.update_task, locals())

    async def arecord_messages(
        self,
        messages: Iterable[Any],
        *,
        scope: str,
        thread_id: ThreadKey,
        occurred_at: When | float | Sequence[When | float | None] | None = None,
        source: Source | None = None,
    ) -> list[Remembered]:
        """`record_messages`, in a thread."""
        return await _in_thread(self.record_messages, locals())

    async def aactivate(
        self,
        task: str,
        *,
        scope: str,
        initial_goal: str | None = None,
        continuity_id: str | None = None,
        task_context: dict[str, Any] | None = None,
        limit: int | None = None,
        shared_scopes: Sequence[str] = (),
        agent: str | None = None,
        thread_id: ThreadKey | None = None,
        visible_message_ids: Sequence[str] = (),
        previous_turn: str | None = None,
        speaker: str | None = None,
        timezone: str | tzinfo | None = None,
    ) -> Activation:
        """`activate`, in a thread."""
        return await _in_thread(self.activate, locals())

    async def arecall(
        self,
        query: str,
        *,
        scope: str,
        session_id: str | None = None,
        task_context: dict[str, Any] | None = None,
        limit: int | None = None,
        types: Collection[MemoryType] | None = None,
        since: When | None = None,
        until: When | None = None,
        filter: dict[str, Any] | None = None,
        shared_scopes: Sequence[str] = (),
        thread_id: ThreadKey | None = None,
        visible_message_ids: Sequence[str] = (),
    ) -> WorkingSet:
        """`recall`, in a thread."""
        return await _in_thread(self.recall, locals())

    async def aexplain(
        self,
        task: str,
        *,
        scope: str,
        initial_goal: str | None = None,
        task_context: dict[str, Any] | None = None,
        limit: int | None = None,
        shared_scopes: Sequence[str] = (),
    ) -> Explanation:
        """`explain`, in a thread."""
        return await _in_thread(self.explain, locals())

    async def asession_start(
        self,
        *,
        scope: str,
        query: str | None = None,
        mode: Mode = "default",
        max_episodic: int | None = None,
        max_facts: int | None = None,
        max_tasks: int | None = None,
        max_constraints: int | None = None,
        summary_only: bool = True,
        include_documents: Sequence[DocumentName] | None = None,
        shared_scopes: Sequence[str] = (),
        agent: str | None = None,
        thread_id: ThreadKey | None = None,
    ) -> Briefing:
        """`session_start`, in a thread."""
        return await _in_thread(self.session_start, locals())

    async def afeedback(
        self,
        retrieval_id: str,
        *,
        scope: str,
        memory_feedback: Iterable[dict[str, Any]] = (),
        procedure_feedback: Iterable[dict[str, Any]] = (),
        source: Source | None = None,
    ) -> FeedbackReceipt:
        """`feedback`, in a thread."""
        return await _in_thread(self.feedback, locals())

    async def acommit(
        self,
        session_id: str,
        *,
        scope: str,
        outcome: Outcome,
        outcome_summary: str,
        final_goal: str | None = None,
        verification: dict[str, Any] | None = None,
        procedure: dict[str, Any] | None = None,
        source: Source | None = None,
    ) -> CommitReceipt:
        """`commit`, in a thread."""
        return await _in_thread(self.commit, locals())

    async def abegin_turn(
        self,
        task: str | None,
        *,
        scope: str,
        messages: Sequence[Any] = (),
        tools: Collection[str] = (),
        thread_id: ThreadKey | None = None,
        follows: str | None = None,
        is_rewound: bool = False,
        has_siblings: bool = False,
        mode: Mode = "default",
        include_documents: Sequence[DocumentName] | None = None,
        profile_chars: int = PROFILE_CHARS,
        most_chars: int = 8000,
        agent: str | None = None,
        shared_scopes: Sequence[str] = (),
        cue: dict[str, Any] | None = None,
    ) -> Turn:
        """`begin_turn`, in a thread."""
        return await _in_thread(self.begin_turn, locals())

    async def aend_turn(
        self,
        session_id: str,
        *,
        scope: str,
        messages: Sequence[Any] = (),
        history: Sequence[Any] = (),
        thread_id: ThreadKey | None = None,
        outcome: Outcome = "unknown",
        source: Source | None = None,
    ) -> None:
        """`end_turn`, in a thread."""
        await _in_thread(self.end_turn, locals())

    async def asession_state(
        self, session_id: str, *, scope: str
    ) -> Literal["open", "closed"] | None:
        """`session_state`, in a thread."""
        return await _in_thread(self.session_state, locals())

    async def aoverview(self) -> Briefing:
        """`overview`, in a thread."""
        return await _in_thread(self.overview, locals())

    async def aread_document(
        self, name: DocumentName, *, scope: str, shared_scopes: Sequence[str] = ()
    ) -> Document:
        """`read_document`, in a thread."""
        return await _in_thread(self.read_document, locals())

    async def awrite_document(
        self,
        name: DocumentName,
        content: str,
        *,
        scope: str,
        append: bool = False,
        shared_scopes: Sequence[str] = (),
    ) -> Document:
        """`write_document`, in a thread."""
        return await _in_thread(self.write_document, locals())

    async def aget(self, memory_id: str, *, scope: str) -> MemoryDetail:
        """`get`, in a thread."""
        return await _in_thread(self.get, locals())

    async def amemories(
        self,
        *,
        scope: str,
        types: Collection[MemoryType] | None = None,
        include_retired: bool = False,
        limit: int | None = None,
        offset: int = 0,
        filter: dict[str, Any] | None = None,
        newest_first: bool = False,
        standing: bool = False,
    ) -> MemoryPage:
        """`memories`, in a thread."""
        return await _in_thread(self.memories, locals())

    async def aedit(self, memory_id: str, content: str, *, scope: str) -> StoredMemory:
        """`edit`, in a thread."""
        return await _in_thread(self.edit, locals())

    async def ascopes(self) -> list[str]:
        """`scopes`, in a thread."""
        return await _in_thread(self.scopes, locals())

    async def aforget(
        self,
        memory_id: str | Iterable[str] = (),
        *,
        scope: str,
        dry_run: bool = False,
        quote: str | None = None,
        session_id: str | None = None,
        source: Source | None = None,
    ) -> Forgotten:
        """`forget`, in a thread."""
        return await _in_thread(self.forget, locals())

    async def aforget_where(
        self,
        *,
        scope: str,
        containing: str | None = None,
        thread_id: ThreadKey | None = None,
        speaker: str | None = None,
        before: When | None = None,
        types: Collection[MemoryType] | None = None,
        dry_run: bool = False,
    ) -> Forgotten:
        """`forget_where`, in a thread."""
        return await _in_thread(self.forget_where, locals())

    async def apurge(self, scope: str) -> None:
        """`purge`, in a thread."""
        await _in_thread(self.purge, locals())

    async def aimport(
        self,
        source: str | PathLike[str] | Iterable[str] | Iterable[bytes],
        *,
        scope: str | None = None,
        progress: Progress | None = None,
    ) -> ImportReport:
        """`import_`, in a thread."""
        return await _in_thread(self.import_, locals())


async def _in_thread(method: Callable[..., R], local_names: dict[str, Any]) -> R:
    return await asyncio.to_thread(method, **arguments_of(local_names))


def _place(path: str | PathLike[str], client: ClientAPI | None) -> Path | ClientAPI:
    if client is None:
        if is_blank(path) or not isinstance(path, str | PathLike):
            raise InvalidInputError("path must name a folder. Pass a Chroma client as client=.")
        return anchored(path)
    if path not in (DEFAULT_PATH, None):
        raise InvalidInputError("Give either path or client, not both.")
    if not hasattr(client, "get_settings") or inspect.iscoroutinefunction(client.heartbeat):
        raise InvalidInputError(
            "client must be a synchronous Chroma client, such as chromadb.HttpClient(...). "
            "The async methods use it too."
        )
    chroma = client.get_settings()
    if chroma.is_persistent and "fastapi" not in chroma.chroma_api_impl:
        raise InvalidInputError(
            "A PersistentClient cannot be kept safe from other processes. Close it and pass its "
            f"folder as the path instead: Slowave(path={chroma.persist_directory!r})."
        )
    return client
