"""A deepagents coding agent that learns a project's rule, and whose subagents keep to it.

It needs `pip install deepagents`, and no key. The model is a stand-in with fixed replies, so the
script prints what a real one would be sent. To use a real one, pass "provider:model" to `build`.
"""

from tempfile import TemporaryDirectory

from deepagents import create_deep_agent
from deepagents.middleware.subagents import GENERAL_PURPOSE_SUBAGENT
from langchain_core.language_models import BaseChatModel, FakeMessagesListChatModel
from langchain_core.messages import AIMessage

from langchain_slowave import Slowave, SlowaveMiddleware

SCOPE = "project:shop"
RULE = "Never edit files under migrations/."
REVIEWER = {
    "name": "reviewer",
    "description": "Reviews a change against the project's rules.",
    "system_prompt": "Review the change that you are told about.",
}


def build(memory: Slowave, model: BaseChatModel | str):
    remembering = SlowaveMiddleware(memory, scope=SCOPE)
    subagents = [
        {**one, "middleware": [remembering]} for one in (GENERAL_PURPOSE_SUBAGENT, REVIEWER)
    ]
    return create_deep_agent(model, middleware=[remembering], subagents=subagents)


class StandIn(FakeMessagesListChatModel):
    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        if messages[-1].type == "human":
            print(f"--- A model is sent:\n{messages[-1].text}\n")
        return super()._generate(messages, *arguments, **options)


def call(tool: str, **arguments: str) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": str(arguments)}])


REPLIES = [
    call("slowave_remember", content=RULE, type="constraint"),
    AIMessage("I will leave migrations/ alone."),
    call("task", subagent_type="general-purpose", description="Add a gift_note column to orders."),
    AIMessage("I changed the model and generated a new migration."),
    call("task", subagent_type="reviewer", description="Review the gift_note change."),
    AIMessage("No existing migration was edited."),
    AIMessage("Orders now have a gift note."),
]


def main() -> None:
    with TemporaryDirectory() as folder, Slowave(folder) as memory:
        agent = build(memory, StandIn(responses=REPLIES))
        for text in ("Our migrations are generated, so never edit them.", "Add gift notes."):
            agent.invoke({"messages": [("user", text)]})
        print("--- Recorded as the user's words, with none of the orders to subagents:")
        print(
            *(one.content for one in memory.memories(scope=SCOPE) if one.role == "human"), sep="\n"
        )


if __name__ == "__main__":
    main()
