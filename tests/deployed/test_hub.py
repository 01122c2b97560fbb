import hashlib
from pathlib import Path

import pytest

from langchain_slowave.encoding.bases import ENGLISH
from langchain_slowave.encoding.files import find_model
from tests.deployed.fronts import Front
from tests.servers import HOST
from tests.support import run_python

EMBED = """
from langchain_slowave import OnnxEmbeddings, SlowaveError
try:
    print(len(OnnxEmbeddings({model!r}).embed_query("tea")))
except SlowaveError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def files():
    graph, tokenizer = find_model(ENGLISH.model, None)
    return {
        "onnx/model_quantized.onnx": graph.read_bytes(),
        "tokenizer.json": tokenizer.read_bytes(),
    }


def fetch(model, home, files, statuses=()):
    """What a first run prints, and which files it asked the hub for."""

    def answer(method, path, body):
        revision, _, name = path.partition("/resolve/")[2].partition("/")
        if name in statuses or name not in files:
            return dict(statuses).get(name, 404), {}, b""
        commit = "a" * 40 if revision == "main" else revision
        return (
            200,
            {"X-Repo-Commit": commit, "ETag": hashlib.sha1(files[name]).hexdigest()},
            files[name],
        )

    with Front(answer) as hub:
        said = run_python(
            EMBED.format(model=model),
            HF_ENDPOINT=f"http://{HOST}:{hub.port}",
            HF_HOME=str(home),
            HF_HUB_CACHE=str(home / "hub"),
            HF_HUB_ETAG_TIMEOUT="10",
            NO_PROXY=HOST,
        )
    return said.strip(), {path.partition("/resolve/")[2] for path in hub.paths} - {""}


def test_the_default_model_is_asked_for_by_its_revision(tmp_path, files):
    said, asked = fetch(ENGLISH.model, tmp_path, files)
    assert said == "384"
    assert [len(Path(path).parts[0]) for path in asked] == [40, 40]


@pytest.mark.parametrize("status", [429, 503])
def test_a_troubled_hub_never_switches_the_file(tmp_path, files, status):
    offered = files | {"onnx/model.onnx": files["onnx/model_quantized.onnx"]}
    said, asked = fetch("some/model", tmp_path, offered, {"onnx/model_quantized.onnx": status})
    assert said.startswith("could not get the embedding model")
    assert asked == {"main/onnx/model_quantized.onnx"}


def test_a_model_with_external_weights_loads(tmp_path, files):
    import onnx

    model = onnx.load_from_string(files["onnx/model_quantized.onnx"])
    onnx.save(
        model, tmp_path / "model.onnx", save_as_external_data=True, location="model.onnx_data"
    )
    offered = {f"onnx/{file.name}": file.read_bytes() for file in tmp_path.glob("model.*")}
    offered["tokenizer.json"] = files["tokenizer.json"]
    assert fetch("some/model", tmp_path / "home", offered)[0] == "384"


def test_a_home_that_cannot_be_written_is_named(tmp_path, files):
    (tmp_path / "home").write_text("A file refuses new folders even to the superuser.")
    assert "HF_HOME" in fetch(ENGLISH.model, tmp_path / "home", files)[0]


CHAT = """
from langchain_slowave import Slowave
from tests.engine.chat import block, record
with Slowave({store!r}) as memory:
    if {said!r}:
        record(memory, *{said!r})
    print(*(block(memory, request) for request in {requests!r}), sep="\\0")
"""
GERMAN = ["Ich nehme seit Jahren Antidepressiva.", "Meine Tochter spielt sehr gern Geige."]


def chat(store, said, requests, **environment):
    code = CHAT.format(store=str(store), said=said, requests=requests)
    return run_python(code, **environment).split("\0")


@pytest.fixture
def english_only(tmp_path):
    """A cache that holds the default model and no other."""
    repository = find_model(ENGLISH.model, None)[1].parents[2]
    (tmp_path / "hub").mkdir()
    (tmp_path / "hub" / repository.name).symlink_to(repository)
    return {"HF_HUB_CACHE": str(tmp_path / "hub"), "NO_PROXY": HOST}


def test_english_never_asks_for_the_multilingual_model(tmp_path, english_only):
    said = ["I'm vegan.", "Danke!", "My café in São Paulo is called Pão de Açúcar.", "x = f(y_1)"]
    with Front(lambda *_: (404, {}, b"")) as hub:
        endpoint = {"HF_ENDPOINT": f"http://{HOST}:{hub.port}"}
        (shown,) = chat(tmp_path / "store", said, ["Plan dinner"], **english_only, **endpoint)
    assert ("I'm vegan." in shown, hub.paths) == (True, [])


@pytest.mark.parametrize("answer", [None, (503, {}, b"")], ids=["silent", "failing"])
def test_with_the_hub_out_of_reach_words_are_kept_shown_if_they_match_and_read_later(
    tmp_path, english_only, answer
):
    store, requests = tmp_path / "store", ["What is 18% of 64,500?", "Wer spielt Geige?"]
    with Front(lambda *_: answer) as hub:
        endpoint = {"HF_ENDPOINT": f"http://{HOST}:{hub.port}"}
        unrelated, related = chat(store, GERMAN, requests, **english_only, **endpoint)
    assert (unrelated.strip(), GERMAN[1] in related) == ("", True)
    (later,) = chat(store, [], requests[:1])
    assert [text in later for text in GERMAN] == [False, True]
