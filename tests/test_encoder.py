import socket

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings

from langchain_slowave import OnnxEmbeddings, Slowave
from langchain_slowave.core.errors import UnavailableError
from langchain_slowave.encoding.files import find_model
from tests.storage.embedders import Plain
from tests.support import contents, run_python

SCOPE = "user:jo"


def test_a_texts_vector_does_not_depend_on_its_batch():
    encoder = OnnxEmbeddings()
    together = encoder.embed_documents(["Jo is vegan", "a much longer text " * 40])
    assert together[0] == encoder.embed_documents(["Jo is vegan"])[0]


def test_a_model_can_be_given_as_a_folder(tmp_path):
    default = OnnxEmbeddings()
    default.warm_up()
    folder = find_model(default.model, None)[1].parent
    assert OnnxEmbeddings(folder).embed_query("tea") == default.embed_query("tea")
    with pytest.raises(UnavailableError, match="holds no"):
        OnnxEmbeddings(tmp_path).warm_up()


def test_a_first_run_with_no_network_says_how_to_supply_the_model(tmp_path):
    code = f"""
from langchain_slowave import Slowave, SlowaveError
try:
    Slowave({str(tmp_path / "store")!r}).remember("Jo is vegan", scope="user:jo")
except SlowaveError as error:
    print(error.code, error)
"""
    with socket.socket() as closed:  # Bound and not listening, so it refuses every connection.
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        cache = str(tmp_path / "empty")
        said = run_python(code, HF_ENDPOINT=hub, HF_HUB_CACHE=cache, NO_PROXY="127.0.0.1")
    assert said.startswith("unavailable")
    assert "embeddings='that/folder'" in said


def test_a_cached_model_opens_no_connection_and_works_after_a_fork():
    OnnxEmbeddings().warm_up()
    code = """
import os, sys
attempts = []
sys.addaudithook(
    lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and attempts.append(event)
)
from langchain_slowave import OnnxEmbeddings
encoder = OnnxEmbeddings()
vector = encoder.embed_query("tea")
if hasattr(os, "fork"):
    if not (child := os.fork()):
        os._exit(encoder.embed_query("tea") != vector)
    assert os.waitpid(child, 0)[1] == 0
print(attempts)
"""
    assert run_python(code).strip() == "[]"


class Breakable(Embeddings):
    def __init__(self):
        self.sound = DeterministicFakeEmbedding(size=8)
        self.damage = lambda vectors: vectors

    def embed_documents(self, texts):
        return self.damage(self.sound.embed_documents(texts))

    def embed_query(self, text):
        return self.embed_documents([text])[0]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda vectors: 1 / 0, "ZeroDivisionError"),
        (lambda vectors: vectors * 2, "2 vectors for 1 texts"),
        (lambda vectors: [[float("nan")] * 8], "NaN"),
        (lambda vectors: [[1.0] * 9], "dimension from 8 to 9"),
    ],
)
def test_a_failing_embedder_is_named_with_its_fault(tmp_path, damage, cause):
    embeddings = Breakable()
    with Slowave(tmp_path, embeddings=embeddings) as memory:
        memory.remember("Jo is vegan", scope=SCOPE)
        embeddings.damage = damage
        with pytest.raises(UnavailableError, match=f"Breakable .*{cause}"):
            memory.remember("Jo likes tea", scope=SCOPE)


def test_the_floor_allows_for_an_embedder_that_finds_everything_alike(tmp_path):
    class Narrow(Plain):
        """Adds one direction to every vector, so that no cosine is much under 0.75."""

        def embed_documents(self, texts):
            return [[*vector, 3**0.5] for vector in super().embed_documents(texts)]

    notes = ["Deployments go out with make release.", "Recycling is collected on Tuesdays."]
    with Slowave(tmp_path, embeddings=Narrow(OnnxEmbeddings())) as memory:
        memory.remember_many([{"content": note} for note in notes], scope=SCOPE)
        assert contents(memory.activate("Who painted the Mona Lisa?", scope=SCOPE)) == []
        assert contents(memory.activate("When is garbage picked up?", scope=SCOPE))[0] == notes[1]
