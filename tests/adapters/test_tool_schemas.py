"""What providers are shown, and what models may send."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_anthropic.chat_models import convert_to_anthropic_tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_google_genai._function_utils import convert_to_genai_function_declarations

from langchain_slowave import InvalidInputError, SlowaveToolkit

from .scripted import SCOPE, TOOL_NAMES, VEGAN, Tools, contents, stored


@pytest.fixture(params=[{"scope": SCOPE}, {"model_picks_scope": True}], ids=["bound", "picked"])
def every_tool(request, embedded):
    return SlowaveToolkit(embedded, **request.param).get_tools(names=TOOL_NAMES)


def walk(schema):
    yield schema
    for child in (*schema.get("properties", {}).values(), *schema.get("anyOf", ())):
        yield from walk(child)
    if "items" in schema:
        yield from walk(schema["items"])


def strict_openai(tool):
    return convert_to_openai_tool(tool, strict=True)["function"]["parameters"]


def strict_anthropic(tool):
    return convert_to_anthropic_tool(tool, strict=True)["input_schema"]


@pytest.mark.parametrize("convert", [strict_openai, strict_anthropic])
def test_strict_schemas_are_closed_and_typed(every_tool, convert):
    for root in map(convert, every_tool):
        assert root["type"] == "object"
        assert "anyOf" not in root
        assert not {"runtime", "state", "config"} & root["properties"].keys()
        for schema in walk(root):
            assert "type" in schema or "anyOf" in schema
            assert not {"minimum", "maximum", "maxItems", "$ref"} & schema.keys()
            if schema.get("type") == "object":
                assert schema["additionalProperties"] is False
                assert schema["required"] == list(schema["properties"]) != []
            if schema.get("type") == "array":
                assert schema["items"]["type"]


def test_every_optional_field_accepts_null(every_tool):
    for tool in every_tool:
        for schema in walk(convert_to_openai_tool(tool)["function"]["parameters"]):
            for name, field in schema.get("properties", {}).items():
                assert name in schema.get("required", ()) or {"type": "null"} in field["anyOf"]


def test_gemini_gets_typed_lists_and_enums(every_tool):
    (converted,) = convert_to_genai_function_declarations(every_tool)
    roots = {
        declaration.name: declaration.parameters.model_dump(mode="json", exclude_none=True)
        for declaration in converted.function_declarations
    }
    for schema in (schema for root in roots.values() for schema in walk(root)):
        assert schema["type"] != "ARRAY" or schema["items"]["type"]
        assert schema["type"] != "OBJECT" or schema["properties"]
    assert "soul" in roots["session_start"]["properties"]["includeDocuments"]["items"]["enum"]


def test_all_the_schemas_fit_in_12000_characters(every_tool):
    assert len(json.dumps([convert_to_openai_tool(tool) for tool in every_tool])) <= 12_000


def test_scope_is_shown_only_to_a_model_that_picks_it(embedded, tools):
    assert not any("scope" in tool.args for tool in tools.by_name.values())
    picked = Tools(embedded, model_picks_scope=True).by_name
    assert "scope" in picked["slowave_activate"].tool_call_schema.model_json_schema()["required"]
    assert picked["slowave_remember"].args["scope"]["default"] is None


def test_updating_documents_is_given_only_by_name(embedded):
    toolkit = SlowaveToolkit(embedded, scope=SCOPE)
    assert [tool.name for tool in toolkit.get_tools()] == TOOL_NAMES[:-1]
    with pytest.raises(InvalidInputError, match="slowave_recall"):
        toolkit.get_tools(names=["slowave_search"])


@pytest.mark.parametrize("options", [{}, {"scope": SCOPE, "model_picks_scope": True}])
def test_a_toolkit_has_one_way_to_choose_the_scope(embedded, options):
    with pytest.raises(InvalidInputError, match="model_picks_scope"):
        SlowaveToolkit(embedded, **options)


def test_lists_numbers_and_names_get_their_obvious_meaning(embedded, tools):
    embedded.write_document("checks", "Run the linter.", scope=SCOPE)
    embedded.remember_many([{"content": f"Shelf {n} is full."} for n in range(9)], scope=SCOPE)
    for documents in ('["checks"]', "checks", "Soul, Checks", ["CHECKS"]):
        briefing = tools.data("session_start", includeDocuments=documents, mode="Planning")
        assert briefing["documents"] == {"checks": "Run the linter."}
        assert len(briefing["sessionContext"]["importantFacts"]) == 8
    assert len(tools.data("session_start", maxFacts="2")["sessionContext"]["importantFacts"]) == 2


def test_task_context_is_an_object_pairs_or_json_text(embedded, tools):
    fact = "The ledger service is written in Rust."
    embedded.remember(fact, scope=SCOPE)
    facts = {"service": "ledger", "language": "Rust"}
    pairs = [{"key": key, "value": value} for key, value in facts.items()]
    for context in (facts, pairs, json.dumps(facts), json.dumps(pairs)):
        (found,) = tools.activate("Fix it", task_context=context)["memories"]
        assert (found["content"], found["pathway"]) == (fact, "direct")


def test_objects_may_be_json_text_but_memory_text_stays_text(embedded, tools):
    tools.data("slowave_remember", content='["soul"]')
    tools.data("slowave_remember", memories=json.dumps([{"content": '{"a": 1}', "type": "Lesson"}]))
    assert sorted(stored(embedded)) == ['["soul"]', '{"a": 1}']
    receipt = tools.data(
        "slowave_commit",
        session_id=tools.activate()["session_id"],
        outcome="Success",
        outcome_summary="Done.",
        verification='{"status": "Partially verified"}',
        procedure='{"summary": "Ask.", "steps": "[x] ask first", "caveats": null}',
    )
    assert receipt["procedure_id"]


@pytest.mark.parametrize("blank", ["", " ", None])
def test_blank_optional_fields_count_as_left_out(tools, blank):
    def padded(tool, **args):
        return tools.data(tool, **dict.fromkeys(tools.by_name[tool].args, blank) | args)

    task = padded("slowave_remember", content=VEGAN, type="task")
    activation = padded("slowave_activate", task=VEGAN, initial_goal="check the diet")
    assert activation["continuity_state"] == "started"
    assert padded("session_start") == tools.data("session_start")
    assert contents(padded("slowave_recall", query="vegan")) == [VEGAN]
    assert padded("slowave_update_task", memory_id=task["memory_id"], priority=5)["priority"] == 5
    done = {"session_id": activation["session_id"], "outcome": "success", "outcome_summary": "x"}
    receipt = padded("slowave_commit", **done, procedure={"summary": blank, "steps": []})
    assert "procedure_id" not in receipt


@pytest.mark.parametrize(
    ("tool", "args", "named"),
    [
        ("slowave_activate", {"task": " ", "initial_goal": "x"}, "task"),
        ("slowave_activate", {"task": "x"}, "initial_goal"),
        ("slowave_activate", {"task": "x" * 100_001, "initial_goal": "x"}, "100,000"),
        ("session_start", {"maxFacts": 21}, "maxFacts: must be from 0 to 20"),
        ("session_start", {"max_facts": 2}, "maxFacts"),
        ("session_start", {"mode": "fast"}, "planning"),
        ("session_start", {"vaultId": "mine"}, "UUID"),
        ("slowave_remember", {}, "content"),
        ("slowave_remember", {"content": "a", "memories": [{"content": "b"}]}, "either"),
        ("slowave_remember", {"memories": [{"content": "a"}] * 101}, "100"),
        ("slowave_remember", {"memories": [{"content": "a"}, {"content": ""}]}, "memories.1"),
        ("slowave_remember", {"content": "a", "scope": "user:bo"}, "Leave it out"),
        ("slowave_commit", {"outcome": "success", "outcome_summary": "x"}, "slowave_activate"),
        ("slowave_update_document", {"documentType": "soul", "content": "x"}, "instructions"),
    ],
)
def test_a_bad_call_says_what_to_send_and_stores_nothing(embedded, tools, tool, args, named):
    error = tools.error(tool, **args)
    assert (error["code"], error["retryable"]) == ("invalid_input", False)
    assert named in error["message"]
    assert stored(embedded) == []


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=4,
)


@settings(max_examples=80)
@given(data=st.data())
def test_any_arguments_get_a_json_reply(every_tool, data):
    tool = data.draw(st.sampled_from(every_tool))
    args = data.draw(st.dictionaries(st.sampled_from(list(tool.args)), JSON, max_size=4))
    message = tool.invoke({"type": "tool_call", "id": "1", "name": tool.name, "args": args})
    assert json.loads(message.text)["ok"] == (message.status == "success")
