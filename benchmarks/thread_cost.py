"""What a thread costs at a provider with Anthropic's cache, with memory and without.

python -m benchmarks.thread_cost DATA_DIR
"""

import argparse
import tempfile
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np
import time_machine
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from langchain_slowave import Slowave, SlowaveMiddleware
from tests.adapters.providers import Claude

from .block import replay
from .people import SETS, load_people, moment

TURNS, TOOL_RESULT_CHARS, OUTPUT_PRICE = 15, 20_000, 5
SYSTEM_PROMPT = "You are a careful assistant. " * 140
REPLY = "Here is a considered answer to what you asked. " * 32


@tool
def look_up(topic: str) -> str:
    """Look something up."""
    return "x" * TOOL_RESULT_CHARS


def with_caching(model, tools, *, middleware, **options):
    caching = AnthropicPromptCachingMiddleware()
    return create_agent(model, tools, middleware=[*middleware, caching], **options)


def cost(build, middleware: list, person: dict, uses_tool: bool) -> np.ndarray:
    """For input alone, and for the whole bill."""
    with Claude() as claude, time_machine.travel(moment(person["asked_at"])):
        options = {"system_prompt": SYSTEM_PROMPT, "checkpointer": InMemorySaver()}
        agent = build(claude.model(), [look_up], middleware=middleware, **options)
        for request in islice(cycle(person["requests"]), TURNS):
            claude.steps = [*[("look_up", {"topic": "it"})] * uses_tool, REPLY]
            agent.invoke({"messages": [request["text"]]}, {"configurable": {"thread_id": "t"}})
        return claude.cost + np.array([0, OUTPUT_PRICE * claude.output_tokens])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of evaluation sets")
    people = load_people(parser.parse_args().data / SETS["Invented"])
    builds = {"The caching middleware": with_caching, "deepagents": create_deep_agent}
    print("| Agent | Tool results | Input | Whole bill | Input, no tools | Whole bill, no tools |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder, Slowave(folder) as memory:
        for person in people:
            replay(memory, person, f"person:{person['name']}")
        for (name, build), uses_tool in product(builds.items(), (False, True)):
            ratios = []
            for person, options in product(people, ({}, {"tools": []})):
                scope = f"person:{person['name']}"
                ours = SlowaveMiddleware(memory, scope=scope, record=False, **options)
                with_memory, without = (cost(build, one, person, uses_tool) for one in ([ours], []))
                ratios.append(with_memory / without)
            cells = (f"{one:.2f}" for start in (0, 1) for one in np.mean(ratios[start::2], axis=0))
            print(f"| {name} | {'large' if uses_tool else 'none'} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
