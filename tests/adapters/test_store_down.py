"""What a run does when memory does not answer."""

import pytest
from langchain.agents import create_agent
from langchain_core.embeddings import DeterministicFakeEmbedding

from langchain_slowave import Slowave, SlowaveMiddleware, UnavailableError

from .scripted import DINNER, SCOPE, VEGAN, Tools, chat_graph, says, scripted


class FlakyEmbeddings(DeterministicFakeEmbedding):
    down: bool = False

    def embed_documents(self, texts):
        if self.down:
            raise ConnectionError("the embedding service is down")
        return super().embed_documents(texts)

    def embed_query(self, text):
        return self.embed_documents([text])[0]


@pytest.fixture
def embeddings():
    return FlakyEmbeddings(size=16)


@pytest.fixture
def flaky(tmp_path, embeddings):
    with Slowave(tmp_path / "store", embeddings=embeddings) as memory:
        memory.remember(VEGAN, scope=SCOPE)
        yield memory


def agent(memory, model=None, **options):
    middleware = SlowaveMiddleware(memory, scope=SCOPE, **options)
    return create_agent(model or scripted(), middleware=[middleware])


@pytest.mark.parametrize("build", [chat_graph, agent])
def test_a_run_raises_unless_told_to_continue(flaky, embeddings, build):
    embeddings.down = True
    with pytest.raises(UnavailableError):
        build(flaky).invoke(says(DINNER))
    result = build(flaky, on_unavailable="continue").invoke(says(DINNER))
    assert result["messages"][-1].text == "Noted."
    assert [warning["code"] for warning in result["memory"]["warnings"]] == ["unavailable"]


@pytest.mark.parametrize("build", [chat_graph, agent])
def test_the_answer_survives_a_failure_to_record_it(flaky, embeddings, build):
    def answers(_):
        embeddings.down = True
        return "Tofu."

    result = build(flaky, scripted(answers), on_unavailable="continue").invoke(says(DINNER))
    assert result["messages"][-1].text == "Tofu."
    assert [warning["code"] for warning in result["memory"]["warnings"]] == ["unavailable"]


def test_a_tool_replies_that_the_call_may_be_retried(flaky, embeddings):
    embeddings.down = True
    error = Tools(flaky, scope=SCOPE).error("slowave_remember", content="Tea, no sugar.")
    assert (error["code"], error["retryable"]) == ("unavailable", True)
