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
