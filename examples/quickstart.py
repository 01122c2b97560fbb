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

# An invented user's chats, each in a thread of its own.
CHATS = {
    "spring": "Hi! I live in Leeds with my two kids. Any ideas for a rainy Sunday?",
    "summer": "Can you suggest a birthday cake? My daughter is allergic to nuts. Thanks a lot!",
    "autumn": "We moved to Bristol last week. How do I get paint off a carpet?",
}
REQUEST = "Find us somewhere to eat tonight."
WORDY_REPLY = "Great question! There are many things to consider, so let me walk you through them."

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
QUESTION = "Is anything wrong with the place where Checkout saves orders?"


def build_graph(memory: Slowave, model: BaseChatModel, **options):
    def answer(state: SlowaveState):
        return {"messages": [model.invoke(with_memory(state))]}

    graph = StateGraph(SlowaveState)
    graph.add_sequence(
        [
            ("recall", SlowaveNode(memory, **options)),
            ("answer", answer),
            ("commit", SlowaveCommitNode(memory)),
        ]
    )
    return graph.add_edge(START, "recall").compile(checkpointer=InMemorySaver())


def ask(graph, thread_id: str, text: str) -> dict:
    print(f"Thread {thread_id!r}: {text}")
    config = {"configurable": {"thread_id": thread_id, "user_id": "42"}}
    return graph.invoke({"messages": [("user", text)]}, config)["memory"]


def rank_by_vector_search(texts: list[str], query: str) -> list[str]:
    store = InMemoryVectorStore.from_texts(texts, OnnxEmbeddings())
    return [document.page_content for document in store.similarity_search(query, k=len(texts))]


def remember_a_user(memory: Slowave, model: BaseChatModel) -> None:
    graph = build_graph(memory, model, scope="user:{user_id}")
    for thread_id, text in CHATS.items():
        ask(graph, thread_id, text)
    prompt = ask(graph, "today", REQUEST)["prompt"]
    print(f"\nFrom the earlier threads, the model is sent this with that request:\n\n{prompt}\n")


def follow_a_link(memory: Slowave, model: BaseChatModel) -> None:
    memory.remember_many([{"content": note} for note in NOTES], scope="project:shop")
    graph = build_graph(memory, model, scope="project:shop")
    recalled = ask(graph, "work", QUESTION)["memories"]
    ranking = rank_by_vector_search(NOTES, QUESTION)
    for item in recalled:
        if (
            item["pathway"] == "associated"
            and (text := item["content"]) in ranking[len(recalled) :]
        ):
            print(f"\nRecalled through a link (pathway 'associated'): {text}")
            print(
                f"Plain vector search on the same encoder ranks it {ranking.index(text) + 1} "
                f"of {len(ranking)}, so its top {len(recalled)} miss it."
            )


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Slowave(folder) as memory:
        model = FakeListChatModel(responses=[WORDY_REPLY])
        remember_a_user(memory, model)
        follow_a_link(memory, model)
