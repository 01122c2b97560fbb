"""A turn can be seen at work, and can keep the user's words alone."""

import logging

import pytest
from langchain.agents import create_agent

from langchain_slowave import SlowaveMiddleware

from .scripted import SCOPE, VEGAN, chat_graph, says, scripted, stored


def agent(memory, **options):
    return create_agent(scripted(), middleware=[SlowaveMiddleware(memory, scope=SCOPE, **options)])


@pytest.fixture(params=[agent, chat_graph], ids=["middleware", "nodes"])
def build(request, embedded):
    embedded.remember(VEGAN, scope=SCOPE)
    return lambda **options: request.param(embedded, **options)


async def test_a_recall_is_a_retriever_run_with_what_the_model_reads(build):
    events = [one async for one in build().astream_events(says("Book me a table."))]
    (end,) = [one for one in events if one["event"] == "on_retriever_end"]
    assert end["data"]["input"] == {"query": "Book me a table."}
    assert [document.page_content for document in end["data"]["output"]] == [VEGAN]
    assert end["parent_ids"][0] == events[0]["run_id"]


def test_a_turn_logs_one_line_with_no_words_of_the_user(build, caplog):
    with caplog.at_level(logging.DEBUG, "langchain_slowave"):
        build().invoke(says("Book me a table."))
    (line,) = [one.getMessage() for one in caplog.records if "slowave" in one.name]
    assert "1 lines" in line
    assert not any(word in line for word in ("table", "vegan", "ana"))


def test_only_the_users_messages_can_be_recorded(embedded, build):
    build(record="user").invoke(says("Book me a table."))
    assert stored(embedded, type="message") == ["Book me a table."]
