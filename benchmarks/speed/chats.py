"""One turn of a chat, through the nodes and through a memory that a user would write by hand."""

from collections import defaultdict

import numpy as np
import onnxruntime
import psutil
from langchain_chroma import Chroma
from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import Slowave, SlowaveCommitNode, SlowaveNode, with_memory
from langchain_slowave.encoding.bases import ENGLISH
from langchain_slowave.encoding.files import find_model
from langchain_slowave.encoding.tokenizer import Tokenizer

from .bench import Exchange


class BareEncoder(Embeddings):
    """The same model in an ONNX Runtime session of its own, cut to 256 tokens."""

    def __init__(self) -> None:
        graph, tokenizer = find_model(ENGLISH.model, None)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Left to itself it would ignore a limit on the process's cores, and get more than we do.
        options.intra_op_num_threads = len(psutil.Process().cpu_affinity())
        self._session = onnxruntime.InferenceSession(graph, options)
        self._tokenizer = Tokenizer(tokenizer)

    def embed_query(self, text: str) -> list[float]:
        tokenizer = self._tokenizer
        ids = np.array([tokenizer.opening + tokenizer.split(text).ids[:254] + tokenizer.closing])
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = self._session.run(None, feed)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(map(self.embed_query, texts))


class NodeChat:
    def __init__(self, memory: Slowave, scope: str) -> None:
        self._recall, self._commit = SlowaveNode(memory, scope=scope), SlowaveCommitNode(memory)
        self._states: dict[str, dict] = defaultdict(lambda: {"messages": []})

    def before_the_model(self, thread: str, said: str) -> dict:
        state = self._states[thread]
        state["messages"].append(HumanMessage(said, id=str(len(state["messages"]))))
        state |= self._recall.invoke(state, {"configurable": {"thread_id": thread}})
        with_memory(state)
        return state

    def turn(self, exchange: Exchange) -> None:
        state = self.before_the_model(exchange.thread, exchange.said)
        state["messages"].append(AIMessage(exchange.reply, id=str(len(state["messages"]))))
        state |= self._commit.invoke(state, {"configurable": {"thread_id": exchange.thread}})


class HandWrittenChat:
    """One search, and one add of both messages."""

    def __init__(self, client, name: str, encoder: BareEncoder) -> None:
        self._store = Chroma(name, encoder, client=client)

    def turn(self, exchange: Exchange) -> None:
        self._store.similarity_search(exchange.said, 8)
        self._store.add_texts([exchange.said, exchange.reply], [{"role": "user"}, {"role": "ai"}])


def record(memory: Slowave, scope: str, exchanges: list[Exchange]) -> None:
    """Fills a scope, which is quicker than taking the turns."""
    threads = defaultdict(list)
    for thread, said, reply in exchanges:
        threads[thread] += [HumanMessage(said), AIMessage(reply)]
    for thread, messages in threads.items():
        memory.record_messages(messages, scope=scope, thread_id=thread)
