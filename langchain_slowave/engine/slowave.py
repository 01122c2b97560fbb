"""The engine's public face. Each method is written in the module that does its work."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar

from ..core.errors import InvalidInputError
from ..core.settings import Settings
from ..core.values import is_blank
from ..encoding import make_encoder
from . import (
    assessing,
    briefing,
    claims,
    commits,
    documents,
    erasure,
    exporting,
    importing,
    inspection,
    maintenance,
    recording,
    retrieval,
    sessions,
)
from .workspace import Engine, Workspace

if TYPE_CHECKING:
    from chromadb.api import ClientAPI
    from langchain_core.embeddings import Embeddings

P = ParamSpec("P")
R = TypeVar("R")

DEFAULT_PATH = ".langchain_slowave"


def _in_thread(method: Callable[P, R]) -> Callable[P, Coroutine[Any, Any, R]]:
    @wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.to_thread(method, *args, **kwargs)

    return twin


class Slowave(Engine):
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
        client: "ClientAPI | None" = None,
        embeddings: "Embeddings | str | PathLike[str] | None" = None,
        settings: Settings | None = None,
    ) -> None:
        place = _place(path, client)
        self.workspace = Workspace(place, make_encoder(embeddings), settings or Settings())

    def warm_up(self) -> None:
        """Load the model and open the store now, so that the first call is quick."""
        embedder = self.workspace.embedder
        embedder.encoder.warm_up()
        header = self.workspace.store.catalog.header()
        embedder.require_match(header and header.require_settled())

    def close(self) -> None:
        """Save pending bookkeeping and release the store. A later call opens it again."""
        self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    remember = claims.remember
    remember_many = claims.remember_many
    update_task = claims.update_task
    record_messages = recording.record_messages
    end_turn = recording.end_turn
    activate = retrieval.activate
    recall = retrieval.recall
    explain = retrieval.explain
    session_start = briefing.session_start
    overview = briefing.overview
    session_state = sessions.session_state
    scope_of = sessions.scope_of
    feedback = assessing.feedback
    commit = commits.commit
    read_document = documents.read_document
    write_document = documents.write_document
    get = inspection.get
    memories = inspection.memories
    scopes = inspection.scopes
    forget = erasure.forget
    purge = erasure.purge
    export = exporting.export
    import_ = importing.import_
    reembed = maintenance.reembed
    check = maintenance.check

    awarm_up = _in_thread(warm_up)
    aclose = _in_thread(close)
    aremember = _in_thread(remember)
    aremember_many = _in_thread(remember_many)
    aupdate_task = _in_thread(update_task)
    arecord_messages = _in_thread(record_messages)
    aend_turn = _in_thread(end_turn)
    aactivate = _in_thread(activate)
    arecall = _in_thread(recall)
    aexplain = _in_thread(explain)
    asession_start = _in_thread(session_start)
    aoverview = _in_thread(overview)
    asession_state = _in_thread(session_state)
    afeedback = _in_thread(feedback)
    acommit = _in_thread(commit)
    aread_document = _in_thread(read_document)
    awrite_document = _in_thread(write_document)
    aget = _in_thread(get)
    amemories = _in_thread(memories)
    ascopes = _in_thread(scopes)
    aforget = _in_thread(forget)
    apurge = _in_thread(purge)
    aimport = _in_thread(import_)


def _place(path: str | PathLike[str], client: "ClientAPI | None") -> "Path | ClientAPI":
    if client is None:
        if is_blank(path) or not isinstance(path, str | PathLike):
            raise InvalidInputError("path must name a folder. Pass a Chroma client as client=.")
        return Path(path)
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
