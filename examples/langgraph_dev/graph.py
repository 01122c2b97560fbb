"""A graph with memory for LangGraph's development server. See docs/graphs.md to run it.

It needs no key: its stand-in for a model replies with what was recalled. For a real one, return
`init_chat_model("provider:model").invoke(with_memory(state))` from `answer`.
"""

from dataclasses import dataclass

from langchain_core.messages import AIMessage
from langgraph.graph import START, StateGraph

from langchain_slowave import Slowave, SlowaveCommitNode, SlowaveNode, SlowaveState


@dataclass
class Context:
    user_id: str


def answer(state: SlowaveState):
    said = [item["content"] for item in state["memory"]["memories"] if item.get("role") == "human"]
    return {"messages": [AIMessage(f"You told me: {said[0]}" if said else "Noted.")]}


memory = Slowave()
builder = StateGraph(SlowaveState, context_schema=Context)
builder.add_sequence(
    [
        ("recall", SlowaveNode(memory, scope="user:{user_id}")),
        ("answer", answer),
        ("commit", SlowaveCommitNode(memory)),
    ]
)
graph = builder.add_edge(START, "recall").compile()
