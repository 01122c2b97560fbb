"""Shows a turn's recall to LangChain's callbacks, as a retriever run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from langchain_core.runnables.config import get_callback_manager_for_config

from ..core.results import Turn
from .replies import as_document
from .run import Run

_RUN_NAME = "slowave"


@contextmanager
def retriever_run(run: Run, query: str) -> Iterator[Callable[[Turn], None]]:
    """The caller hands over the turn, whose lines become the run's documents."""
    turns: list[Turn] = []
    manager = get_callback_manager_for_config(run.config)
    if not manager.handlers:
        yield turns.append
        return
    traced = manager.on_retriever_start(None, query, name=_RUN_NAME)
    try:
        yield turns.append
    except Exception as error:
        traced.on_retriever_error(error)
        raise
    traced.on_retriever_end([as_document(one) for t in turns for one in (*t.rules, *t.lines)])
