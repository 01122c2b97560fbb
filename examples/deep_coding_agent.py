"""A deepagents coding agent that makes a mistake on Monday and avoids it on Tuesday.

It calls no memory tool. It needs `pip install deepagents`, a POSIX shell, and no key. The model is
a stand-in, and the script prints what a real one would be sent. To use a real one, pass
"provider:model" to `build`. Its commands run on your machine, in a temporary folder.
"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from deepagents import create_deep_agent
from deepagents.backends import LocalShellBackend
from deepagents.middleware.subagents import GENERAL_PURPOSE_SUBAGENT
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from langchain_slowave import Slowave, SlowaveMiddleware

SCOPE = "project:shop"
SCRIPTS = {"check": "echo 'error: DATABASE_URL is not set'; exit 1", "check-in-env": "echo passed"}
DAYS = {
    "Monday": ["Fix the rounding in totals.py", "Rename the flag in search.py"],
    "Tuesday": ["Add gift notes to orders.py"],
}


def build(memory: Slowave, model: BaseChatModel | str, project: Path):
    remembering = SlowaveMiddleware(memory, scope=SCOPE)
    subagents = [{**GENERAL_PURPOSE_SUBAGENT, "middleware": [remembering]}]
    backend = LocalShellBackend(project)
    return create_deep_agent(model, backend=backend, middleware=[remembering], subagents=subagents)


class StandIn(BaseChatModel):
    """Runs what its prompt advises, or else the obvious command, and after an error the other.

    Then it has a subagent review the change.
    """

    @property
    def _llm_type(self):
        return "stand-in"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        request, last = next(m.text for m in messages if m.type == "human"), messages[-1]
        if last.type == "human":
            print(f"--- A model is sent:\n{request}")
        if "Review" in request or last.name == "task":
            reply = AIMessage("The change is made, and its checks pass.")
        elif last.text.startswith("passed"):
            reply = call("task", subagent_type="general-purpose", description="Review the change.")
        else:
            advised = re.search(r'use "(\S+)"', request)
            first = advised[1] if advised else "./check"
            command = f"{first if last.type == 'human' else './check-in-env'} {request.split()[-1]}"
            print(f"$ {command}")
            reply = call("execute", command=command)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def call(tool: str, **arguments: str) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": str(arguments)}])


def main() -> None:
    with TemporaryDirectory() as folder, Slowave(Path(folder, "memory")) as memory:
        (project := Path(folder, "shop")).mkdir()
        for name, body in SCRIPTS.items():
            (project / name).write_text(f"#!/bin/sh\n{body}\n")
            (project / name).chmod(0o755)
        memory.remember("Never edit files under migrations/.", scope=SCOPE, type="constraint")
        agent = build(memory, StandIn(), project)
        for day, requests in DAYS.items():
            print(f"\n=== {day}")
            for text in requests:
                agent.invoke({"messages": [("user", text)]})
        print("--- Recorded as the user's words, with none of the orders to subagents:")
        print(
            *(one.content for one in memory.memories(scope=SCOPE) if one.role == "human"), sep="\n"
        )


if __name__ == "__main__":
    main()
