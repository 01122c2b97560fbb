import pytest
from langgraph.checkpoint.memory import InMemorySaver

from .scripted import SCOPE, Tools


@pytest.fixture
def tools(embedded):
    return Tools(embedded, scope=SCOPE)


@pytest.fixture
def saved():
    """The arguments of `compile` that keep a thread's history."""
    return {"checkpointer": InMemorySaver()}


@pytest.fixture
def no_wait_for_young_ids(monkeypatch):
    """The engine gives an unknown, recent id time to arrive from another worker."""
    monkeypatch.setattr("langchain_slowave.engine.sessions._WAIT_SECONDS", 0)
