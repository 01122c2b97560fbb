"""Shows a turn's recall to LangChain's callbacks, as a retriever run."""

from collections.abc import Iterator
from contextlib import contextmanager

from langchain_core.runnables.config import get_callback_manager_for_config

from ..core.results import MemoryView
from .replies import as_document
from .run import Run

_RUN_NAME = "slowave"


@contextmanager
def retriever_run(run: Run, query: str) -> Iterator[list[MemoryView]]:
    """The caller adds what the model will read to the list."""
    shown: list[MemoryView] = []
    manager = get_callback_manager_for_config(run.config)
    if not manager.handlers:
        yield shown
        return
    traced = manager.on_retriever_start(None, query, name=_RUN_NAME)
    try:
        yield shown
    except Exception as error:
        traced.on_retriever_error(error)
        raise
    traced.on_retriever_end(list(map(as_document, shown)))
