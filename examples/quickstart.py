"""A LangGraph workflow that remembers across threads. It needs no key and no server.

The model is a stand-in with fixed replies, so the script prints what a real one would be sent.
To use a real one, pass `init_chat_model("provider:model")` to `build_graph`.
"""

from tempfile import TemporaryDirectory

from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.vectorstores import InMemoryVectorStore
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

from langchain_slowave import (
    OnnxEmbeddings,
    Slowave,
    SlowaveCommitNode,
    SlowaveNode,
    SlowaveState,
    with_memory,
)

# Notes about an invented project. Only the first two, taken together, answer the question.
NOTES = [
    "Checkout saves its orders in Kestrel.",
    "Kestrel is frozen every Sunday night.",
    "Search rebuilds its index after each release.",
    "A failed delivery is retried three times.",
    "Five wrong passwords lock an account.",
    "Invoices are sent on the first of the month.",
    "Thumbnails are kept for thirty days.",
    "Refunds need a manager's approval.",
    "Prices are stored in cents.",
    "Shipping labels are printed at the warehouse.",
    "Database migrations are reviewed by two people.",
    "Customers can track a parcel from their account page.",
    "Discount codes cannot be combined.",
    "Abandoned carts are deleted after a week.",
    "Card payments are captured when the parcel ships.",
    "Stock levels are synced hourly.",
]
EARLIER = "I am about to backfill last year's orders in Checkout."
QUESTION = "Is anything wrong with the place where Checkout saves orders?"


def build_graph(memory: Slowave, model: BaseChatModel):
    def answer(state: SlowaveState):
        return {"messages": [model.invoke(with_memory(state))]}

    graph = StateGraph(SlowaveState)
    graph.add_sequence(
        [
            # mode="none" skips the standing briefing, leaving only what the question recalls.
            ("recall", SlowaveNode(memory, scope="project:{project}", mode="none")),
            ("answer", answer),
            ("commit", SlowaveCommitNode(memory)),
        ]
    )
    return graph.add_edge(START, "recall").compile(checkpointer=InMemorySaver())


def ask(graph, thread_id: str, text: str) -> dict:
    print(f"Thread {thread_id!r}: {text}")
    config = {"configurable": {"thread_id": thread_id, "project": "shop"}}
    return graph.invoke({"messages": [("user", text)]}, config)["memory"]


def rank_by_vector_search(texts: list[str], query: str) -> list[str]:
    store = InMemoryVectorStore.from_texts(texts, OnnxEmbeddings())
    return [document.page_content for document in store.similarity_search(query, k=len(texts))]


def main() -> None:
    with TemporaryDirectory() as folder, Slowave(folder) as memory:
        memory.remember_many([{"content": note} for note in NOTES], scope="project:shop")
        graph = build_graph(memory, FakeListChatModel(responses=["Noted."]))
        ask(graph, "monday", EARLIER)
        recalled = ask(graph, "friday", QUESTION)

    print(f"\nBeside that question, the model is sent:\n\n{recalled['prompt']}\n")
    ranking = rank_by_vector_search([*NOTES, EARLIER], QUESTION)
    places = len(recalled["memories"])
    for item in recalled["memories"]:
        text = item["content"]
        if text == EARLIER:
            print(f"From the earlier thread: {text}")
        elif item["pathway"] == "associated" and text in ranking[places:]:
            print(f"Recalled through a link (pathway 'associated'): {text}")
            print(
                f"  Plain vector search on the same encoder ranks it {ranking.index(text) + 1} "
                f"of {len(ranking)}, so its top {places} miss it."
            )


if __name__ == "__main__":
    main()
