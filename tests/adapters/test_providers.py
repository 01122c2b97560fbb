"""What each provider's own converter makes of the messages and tools that a model is given."""

from base64 import b64encode
from itertools import pairwise

import pytest
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic, convert_to_anthropic_tool
from langchain_aws.chat_models.bedrock_converse import _messages_to_bedrock
from langchain_core.messages import HumanMessage
from langchain_google_genai.chat_models import _parse_chat_history
from langchain_mistralai.chat_models import _convert_message_to_mistral_chat_message
from langchain_openai import ChatOpenAI

from langchain_slowave import SlowaveMiddleware

from .scripted import SCOPE, VEGAN, blocks, calls, chat_graph, on_thread, says, scripted

PIXEL = b64encode(b"a picture").decode()
PICTURE = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}
REQUESTS = ["Book me a table.", [{"type": "text", "text": "And this dish?"}, PICTURE], [PICTURE]]
ROLES = {
    "openai": lambda messages: [
        one["role"]
        for one in ChatOpenAI(model="gemma", api_key="-")._get_request_payload(messages)["messages"]
    ],
    "anthropic": lambda messages: [
        one["role"]
        for one in ChatAnthropic(model="claude", api_key="-")._get_request_payload(messages)[
            "messages"
        ]
    ],
    "gemini": lambda messages: [one.role for one in _parse_chat_history(messages)[1]],
    "bedrock": lambda messages: [one["role"] for one in _messages_to_bedrock(messages)[0]],
    "mistral": lambda messages: [
        _convert_message_to_mistral_chat_message(one)["role"] for one in messages
    ],
}


@pytest.mark.parametrize("provider", ROLES)
@pytest.mark.parametrize("adapter", ["middleware", "nodes"])
def test_roles_alternate_over_three_turns(embedded, saved, provider, adapter):
    embedded.remember(VEGAN, scope=SCOPE)
    if adapter == "nodes":
        graph = chat_graph(embedded, model := scripted(), run=saved)
    else:
        steps = (step for _ in REQUESTS for step in (calls("slowave_recall", query="food"), "Ok."))
        middleware = [SlowaveMiddleware(embedded, scope=SCOPE)]
        model = scripted(*steps)
        graph = create_agent(model, system_prompt="Be brief.", middleware=middleware, **saved)
    for content in REQUESTS:
        result = graph.invoke({"messages": [HumanMessage(content)]}, on_thread("t"))

    for prompt in model.prompts:
        assert len(blocks(prompt)) == 1
        roles = [role for role in ROLES[provider](prompt) if role != "system"]
        assert roles[0] == "user"
        assert all(first != second for first, second in pairwise(roles)), roles
    assert [one.content for one in result["messages"] if one.type == "human"] == REQUESTS
    assert [one for one in model.prompts[-1] if one.type == "human"][-1].content[-1] == PICTURE


def test_the_middlewares_tools_leave_room_under_anthropics_limit_on_unions(embedded):
    def unions(schema):
        if isinstance(schema, list):
            return sum(map(unions, schema))
        if not isinstance(schema, dict):
            return 0
        own = "anyOf" in schema or isinstance(schema.get("type"), list)
        return own + unions(list(schema.values()))

    tools = SlowaveMiddleware(embedded, scope=SCOPE).tools
    assert 0 < unions([convert_to_anthropic_tool(tool, strict=True) for tool in tools]) <= 10


def test_a_history_that_is_resent_with_no_ids_is_not_recalled(embedded):
    graph = chat_graph(embedded, scripted("Lovely."))
    graph.invoke(says("I play the oboe."))
    history = [("user", "I play the oboe."), ("ai", "Lovely."), ("user", "What do I play?")]
    assert "oboe" not in graph.invoke({"messages": history})["memory"]["prompt"]
    assert "oboe" in graph.invoke(says("What do I play?"))["memory"]["prompt"]
