"""`Slowave`: opening an engine, the methods that manage what it holds, and the async twins."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Collection, Coroutine, Iterable, Iterator
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar

from .core.errors import InvalidInputError
from .core.paths import anchored
from .core.requests import Source
from .core.results import (
    Forgotten,
    HealthReport,
    ImportReport,
    MemoryDetail,
    MemoryPage,
    Progress,
    StoredMemory,
)
from .core.settings import Settings
from .core.validation import is_blank
from .core.vocabulary import MemoryType
from .display.notebook import draw_results_in_notebooks
from .encoding import make_encoder
from .engine import transfer, verbs
from .engine.workspace import Workspace
from .methods import TaskMethods, ThreadKey, When

if TYPE_CHECKING:
    from chromadb.api import ClientAPI
    from langchain_core.embeddings import Embeddings

P = ParamSpec("P")
R = TypeVar("R")

DEFAULT_PATH = ".langchain_slowave"


draw_results_in_notebooks()


def _in_thread(method: Callable[P, R]) -> Callable[P, Coroutine[Any, Any, R]]:
    """A method's async twin, with its signature. It calls a subclass's override."""

    @wraps(method)
    async def twin(self: object, /, *args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(getattr(self, method.__name__), *args, **kwargs)

    twin.__name__ = f"a{method.__name__.rstrip('_')}"
    twin.__qualname__ = f"Slowave.{twin.__name__}"
    return twin  # type: ignore[return-value]


class Slowave(TaskMethods):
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

    def get(self, memory_id: str, *, scope: str) -> MemoryDetail:
        """One memory in full, current or not, with its history and links."""
        return self._run(verbs.get, locals())

    def memories(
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
        """A list of the scope's memories, oldest first. Its `total` counts all pages.

        Args:
            include_retired: Adds retired and expired ones.
            filter: Conditions on `metadata`, like `{"topic": "food", "stars": {"$gte": 4}}`.
            standing: Only claims and standing statements, as for a page shown to the user.
        """
        return self._run(verbs.memories, locals())

    def edit(self, memory_id: str, content: str, *, scope: str) -> StoredMemory:
        """Change the text of a claim, a message or one statement, and return the whole memory.

        The memory keeps its id and other fields, and its history keeps the old text.
        """
        return self._run(verbs.edit, locals())

    def scopes(self) -> list[str]:
        """Every scope that has been written to, sorted."""
        return self._run(verbs.scopes, locals())

    def forget(
        self,
        memory_id: str | Iterable[str] = (),
        *,
        scope: str,
        dry_run: bool = False,
        quote: str | None = None,
        session_id: str | None = None,
        source: Source | None = None,
    ) -> Forgotten:
        """Erase memories or single statements for good, and return all that was erased or edited.

        The fact also leaves the turn that it was learned in, the replies that drew on it, and its
        exact copies. `dry_run` only lists that. `session_id` names a turn that asked for this, so
        that its request is not recorded. With it, `quote` erases those very words from what that
        conversation has said or been shown.
        """
        return self._run(verbs.forget, locals())

    def forget_where(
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
        """Erase what meets all of the conditions that are given.

        `containing` matches whole words in order, whatever their case. It takes a claim whole, and
        from a message only the sentences that have those words. `thread_id` and `speaker` take the
        messages, and what was learned in their turns.
        """
        return self._run(verbs.forget_where, locals())

    def purge(self, scope: str) -> None:
        """Erase everything of a scope: memories, procedures, feedback, documents and sessions."""
        self._run(verbs.purge, locals())

    def export(self, scope: str | None = None) -> Iterator[str]:
        """One scope, or all of them, as lines of JSON that each end in a newline.

        Each scope is given as it stood when its first line was asked for.
        """
        return self._run(transfer.export, locals())

    def import_(
        self,
        source: str | PathLike[str] | Iterable[str] | Iterable[bytes],
        *,
        scope: str | None = None,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Store an export or a list of claims, given as a file's path or as lines of JSON.

        `scope` is where the lines go; without it, each must name its own. A bad line is reported
        before anything is stored, and nothing that the store holds is changed or added again.
        """
        return self._run(transfer.import_, locals())

    def reembed(self, progress: Progress | None = None) -> int:
        """Switch the store to this engine's embedder, and return how many scopes were moved.

        Each scope is copied beside the original, which stays in use until all are copied. If this
        is interrupted, calling it again carries on.
        """
        return self._run(transfer.reembed, locals())

    def check(self, *, repair: bool = True, progress: Progress | None = None) -> HealthReport:
        """Read every scope and compare its vectors with its records.

        What any read would repair, such as an index that does not load, is repaired regardless.
        """
        return self._run(transfer.check, locals())

    awarm_up = _in_thread(TaskMethods.warm_up)
    aclose = _in_thread(TaskMethods.close)
    aremember = _in_thread(TaskMethods.remember)
    aremember_many = _in_thread(TaskMethods.remember_many)
    aupdate_task = _in_thread(TaskMethods.update_task)
    arecord_messages = _in_thread(TaskMethods.record_messages)
    aactivate = _in_thread(TaskMethods.activate)
    arecall = _in_thread(TaskMethods.recall)
    aexplain = _in_thread(TaskMethods.explain)
    asession_start = _in_thread(TaskMethods.session_start)
    afeedback = _in_thread(TaskMethods.feedback)
    acommit = _in_thread(TaskMethods.commit)
    abegin_turn = _in_thread(TaskMethods.begin_turn)
    aend_turn = _in_thread(TaskMethods.end_turn)
    asession_state = _in_thread(TaskMethods.session_state)
    aoverview = _in_thread(TaskMethods.overview)
    aread_document = _in_thread(TaskMethods.read_document)
    awrite_document = _in_thread(TaskMethods.write_document)
    aget = _in_thread(get)
    amemories = _in_thread(memories)
    aedit = _in_thread(edit)
    ascopes = _in_thread(scopes)
    aforget = _in_thread(forget)
    aforget_where = _in_thread(forget_where)
    apurge = _in_thread(purge)
    aimport = _in_thread(import_)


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
