"""Every request stays inside Chroma Cloud's documented quotas."""

from hypothesis import given
from hypothesis import strategies as st

from langchain_slowave import Slowave
from langchain_slowave.storage.format import cut_text
from tests.servers import http_client


def size(value):
    return len(str(value).encode())


def check_metadata(metadata, value_bytes):
    assert len(metadata) <= 32
    for key, value in metadata.items():
        assert size(key) <= 36
        assert size(value) <= value_bytes
        assert not isinstance(value, list)


class Checked:
    """Stands in for a client or a collection, and checks what passes through."""

    def __init__(self, inner, seen):
        self._inner, self._seen = inner, seen

    def __getattr__(self, name):
        attribute = getattr(self._inner, name)
        if not callable(attribute):
            return attribute

        def call(*args, **kwargs):
            self._seen.append(name)
            try:
                self._check_request(name, args, kwargs)
            except AssertionError as error:
                # Bookkeeping is written in the background, where a failure would go unseen.
                self._seen.append(error)
                raise
            result = attribute(*args, **kwargs)
            return Checked(result, self._seen) if hasattr(result, "upsert") else result

        return call

    def _check_request(self, name, args, kwargs):
        if name.endswith("_collection"):
            assert size(args[0]) <= 128
        check_metadata(kwargs.get("metadata", {}), 256)
        for metadata in kwargs.get("metadatas", ()):
            check_metadata(metadata, 4096)
        assert all(size(document) <= 16_384 for document in kwargs.get("documents", ()))
        assert all(size(record_id) <= 128 for record_id in kwargs.get("ids", ()))
        assert len(kwargs.get("ids", ())) <= 300
        assert len(kwargs.get("where", {}).get("$and", ())) <= 8
        if name == "get":
            assert "ids" in kwargs or kwargs["limit"] <= 300
        if name in ("add", "upsert", "update"):
            assert kwargs["embeddings"] is not None


def test_the_largest_inputs_stay_inside_the_quotas(server):
    seen = []
    client = Checked(http_client(server.port, server.new_database("quotas")), seen)
    scope, context = "user:" + "🙂" * 507, {"log": "é" * 32_000}
    text = ("🙂" * 46 + " 中文 ") * 2000
    with Slowave(client=client) as memory:
        memory.remember_many([{"content": f"中文 {n}"} for n in range(400)], scope=scope)
        large = memory.remember(text, scope=scope, summary=text, metadata=context).memory_id
        found = memory.activate(
            text, scope=scope, task_context=context, limit=100, agent="🙂" * 512
        )
        memory.end_turn(found.session_id, scope=scope, messages=[("human", text[::-1] + " more")])
        memory.write_document("soul", text, scope=scope)
    with Slowave(client=client) as memory:
        assert memory.get(large, scope=scope).content == text
        memory.commit(found.session_id, scope=scope, outcome="success", outcome_summary=text)
        memory.forget(large, scope=scope)
        assert memory.check().problems == []
        memory.purge(scope)
    assert {"add", "get", "update", "upsert", "delete"} <= set(seen)
    assert all(isinstance(item, str) for item in seen)


@given(st.text(), st.integers(4, 20))
def test_cutting_text_loses_nothing(text, most_bytes):
    pieces = cut_text(text, most_bytes)
    assert "".join(pieces) == text
    assert all(0 < size(piece) <= most_bytes for piece in pieces)
