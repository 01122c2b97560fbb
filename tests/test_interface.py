"""What an editor and `help` show."""

import inspect
import pydoc
from typing import get_args, get_type_hints

import pytest

import langchain_slowave
from langchain_slowave import Slowave
from tests.support import SCOPE

METHODS = {name: f for name, f in inspect.getmembers(Slowave, inspect.isfunction) if name[0] != "_"}
TWINS = [name for name, method in METHODS.items() if inspect.iscoroutinefunction(method)]


def test_help_is_plain_and_every_method_has_some():
    assert " at 0x" not in pydoc.render_doc(Slowave)
    for method in METHODS.values():
        assert method.__doc__
        assert len(str(inspect.signature(method))) <= 700


@pytest.mark.parametrize("name", TWINS)
def test_an_async_twin_has_the_signature_of_its_method(name):
    method = METHODS.get(name[1:]) or METHODS[f"{name[1:]}_"]
    assert inspect.signature(METHODS[name]) == inspect.signature(method)


async def test_an_async_twin_calls_an_override(tmp_path):
    class Shouting(Slowave):
        def remember(self, content, **options):
            return super().remember(content.upper(), **options)

    async with Shouting(tmp_path) as memory:
        await memory.aremember("Use tabs.", scope=SCOPE)
        assert [one.content for one in await memory.amemories(scope=SCOPE)] == ["USE TABS."]


def test_a_type_checker_is_told_the_types_of_claim():
    choices, _ = get_args(get_type_hints(Slowave.remember)["type"])
    assert "constraint" in get_args(choices)


def test_every_export_loads_and_so_does_every_result():
    exported = [getattr(langchain_slowave, name) for name in langchain_slowave.__all__]
    results = (get_type_hints(method)["return"] for method in METHODS.values())
    assert {result in exported for result in results if hasattr(result, "model_fields")} == {True}
