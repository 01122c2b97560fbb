"""What a run does when memory does not answer."""

import pytest
from langchain.agents import create_agent
from langchain_core.embeddings import DeterministicFakeEmbedding

from langchain_slowave import Settings, Slowave, SlowaveMiddleware, UnavailableError
from tests.deployed.fronts import Front, Relay
from tests.servers import http_client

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


def agent(memory, model=None, run=None, scope=SCOPE, **options):
    middleware = SlowaveMiddleware(memory, scope=scope, **options)
    return create_agent(model or scripted(), middleware=[middleware], **run or {})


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


@pytest.mark.parametrize("build", [chat_graph, agent])
def test_only_the_first_turn_waits_for_a_hung_server_and_the_next_records_the_rest(
    server, saved, build, request
):
    database = server.new_database("".join(filter(str.isalnum, request.node.name)))
    relay, model, thread = Relay(server.port), scripted(), {"configurable": {"thread_id": "t"}}
    with Front(relay) as front:
        client = http_client(front.port, database)
        with Slowave(client=client, settings=Settings(timeout_seconds=2)) as memory:
            graph = build(memory, model, on_unavailable="continue", run=saved)
            graph.invoke(says("I keep bees."), thread)
            relay.trouble = lambda: None
            graph.invoke(says("I own a kayak."), thread)
            front.paths.clear()
            away = graph.invoke(says("My password is hunter2hunter2."), thread)
            assert all(path.endswith("/collections_count") for path in front.paths)
            assert "memory is unavailable" in away["memory"]["prompt"]
            relay.trouble = lambda: "pass"
            back = graph.invoke(says("I play the oboe."), thread)
            assert (back["memory"]["warnings"], back["memory"].get("missed")) == ([], None)
            kept = [one.content for one in memory.memories(scope=SCOPE) if one.role == "human"]
    assert [text.split()[1] for text in kept] == ["keep", "own", "password", "play"]
    assert "hunter2" not in kept[2]


@pytest.mark.parametrize("build", [chat_graph, agent])
@pytest.mark.parametrize("then", [{"user": "bo"}, {"user": "al"}])
def test_what_was_missed_stays_off_the_record_and_out_of_other_scopes(
    flaky, embeddings, saved, build, then
):
    options = {"scope": "user:{user}", "record": "{record}", "on_unavailable": "continue"}
    graph, thread = build(flaky, run=saved, **options), {"configurable": {"thread_id": "t"}}
    embeddings.down = True
    graph.invoke(says("I keep bees."), thread, context={"user": "al"})
    graph.invoke(says("I own a kayak."), thread, context={"user": "al", "record": False})
    embeddings.down = False
    graph.invoke(says("Hello."), thread, context=then)
    kept = [m.content for m in flaky.memories(scope=f"user:{then['user']}") if m.role == "human"]
    assert kept == ["I keep bees.", "Hello."][then["user"] == "bo" :]


def test_a_tool_replies_that_the_call_may_be_retried(flaky, embeddings):
    embeddings.down = True
    error = Tools(flaky, scope=SCOPE).error("slowave_remember", content="Tea, no sugar.")
    assert (error["code"], error["retryable"]) == ("unavailable", True)
