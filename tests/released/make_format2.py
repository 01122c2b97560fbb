"""Made the files in `format2/`. It must run on the release that wrote format 2:

mkdir OLD && git archive 5424f0d langchain_slowave | tar -x -C OLD
PYTHONPATH=OLD:tests/released python -P tests/released/make_format2.py
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from make_format1 import PROJECT, USER, describe, fill_project, fill_user, pack

from langchain_slowave import Slowave, SlowaveCommitNode, SlowaveNode, SlowaveState, SlowaveStore
from langchain_slowave.storage.format import FORMAT_VERSION

HERE = Path(__file__).parent / "format2"


def add_keys_and_edits(memory):
    for plan in ("The plan is Basic.", "The plan is Pro."):
        memory.remember(plan, scope=PROJECT, key="plan", metadata={"billing": True})
    berth = memory.remember("The ferry uses berth 4.", scope=PROJECT).memory_id
    memory.edit(berth, "The ferry uses berth 6.", scope=PROJECT)
    said = [
        "I keep bees. My van is blue. My PIN hint is narwhal.",
        "I had a miscarriage last year. Skip the jokes this time.",
    ]
    memory.record_messages(said, scope=USER, thread_id="6", occurred_at="2026-04-01T09:00+02:00")
    found = {one.content: one.memory_id for one in memory.memories(scope=USER, standing=True)}
    memory.edit(found["My van is blue."], "My van is green.", scope=USER)
    memory.remember("The user keeps hens.", scope=USER, replaces=found["I keep bees."])
    memory.forget_where(scope=USER, containing="narwhal")


def add_items(memory):
    store = SlowaveStore(memory, scopes={("memories", "{user_id}"): "user:{user_id}"})
    mine = ("memories", "ada")
    store.put(mine, "drink", {"text": "Prefers coffee."})
    store.put(mine, "drink", {"text": "Prefers rooibos tea.", "cups": 3})
    store.put(("files", "docs"), "notes.md", {"content": ["# Tides"]}, index=False)
    store.put(("files", "docs"), "gone.md", {"content": ["Deleted."]})
    store.delete(("files", "docs"), "gone.md")


def add_a_fork(memory):
    builder = StateGraph(SlowaveState).add_sequence(
        [
            ("recall", SlowaveNode(memory, scope=USER)),
            ("answer", lambda state: {"messages": [AIMessage("Noted.")]}),
            ("commit", SlowaveCommitNode(memory)),
        ]
    )
    graph = builder.add_edge(START, "recall").compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "forked"}}
    graph.invoke({"messages": [HumanMessage("I sail a dinghy.")]}, thread)
    before = graph.get_state(thread).config
    graph.invoke({"messages": [HumanMessage("My cat is called Pickle.")]}, thread)
    graph.invoke({"messages": [HumanMessage("My cat is called Pepper.")]}, before)


def main():
    assert FORMAT_VERSION == 2
    HERE.mkdir(exist_ok=True)
    with TemporaryDirectory() as root:
        with Slowave(Path(root, "store")) as memory:
            for fill in (fill_project, fill_user, add_keys_and_edits, add_items, add_a_fork):
                fill(memory)
            (HERE / "export.jsonl").write_text("".join(memory.export()), encoding="utf-8")
            described = json.dumps(describe(memory), ensure_ascii=False)
            (HERE / "memories.json").write_text(described + "\n", encoding="utf-8")
        pack(Path(root, "store"), HERE)


if __name__ == "__main__":
    main()
