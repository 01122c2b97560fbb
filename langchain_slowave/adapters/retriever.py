"""Memory as a LangChain retriever."""

from collections.abc import Sequence
from typing import Any

from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.runnables.config import run_in_executor
from pydantic import ConfigDict, PrivateAttr, ValidationError

from ..core.errors import InvalidInputError
from ..core.validation import Limit, describe_problems
from ..core.vocabulary import MemoryType
from ..slowave import Slowave
from .binding import Binding, ScopeSpec
from .replies import as_document
from .run import Run

_OPTIONS = ("k", "types", "since", "until", "filter", "task_context")


class SlowaveRetriever(BaseRetriever):
    """Returns the memories that a query recalls, best first.

    `invoke` and `ainvoke` also take `k`, `types`, `since`, `until`, `filter` and `task_context`.
    """

    memory: Slowave
    scope: ScopeSpec
    shared_scopes: Sequence[ScopeSpec] = ()
    k: Limit = 8
    types: Sequence[MemoryType] | None = None
    filter: dict[str, Any] | None = None

    model_config = ConfigDict(extra="forbid")

    _binding: Binding = PrivateAttr()

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InvalidInputError(describe_problems(error)) from None
        self._binding = Binding(self.scope, self.shared_scopes)

    # BaseRetriever does not hand the config on, and scope templates are filled from it.
    def invoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return super().invoke(input, config, run_config=config, **kwargs)

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return await super().ainvoke(input, config, run_config=config, **kwargs)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        return self._search(query, **kwargs)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        return await run_in_executor(None, self._search, query, **kwargs)

    def _search(
        self, query: str, run_config: RunnableConfig | None = None, **options: Any
    ) -> list[Document]:
        # `verbose` is BaseRetriever's own.
        if unknown := options.keys() - {*_OPTIONS, "verbose"}:
            raise InvalidInputError(
                f"Unknown argument {min(unknown)!r}. Use {', '.join(_OPTIONS)}."
            )
        scopes = self._binding.resolve(Run.current(config=ensure_config(run_config)))
        found = self.memory.recall(
            query,
            scope=scopes.own,
            shared_scopes=scopes.shared,
            limit=options.get("k", self.k),
            types=options.get("types", self.types),
            filter=options.get("filter", self.filter),
            since=options.get("since"),
            until=options.get("until"),
            task_context=options.get("task_context"),
        )
        return [as_document(memory) for memory in found.memories]
