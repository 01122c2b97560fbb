"""Looks at a store through Chroma itself, as another program would."""

from contextlib import contextmanager

import chromadb
import numpy as np

from langchain_slowave import OnnxEmbeddings
from tests.servers import http_client
from tests.support import files_holding


@contextmanager
def raw_client(place):
    """For a folder, close the engines on it first."""
    if "path" not in place:
        yield http_client(**place)
        return
    settings = chromadb.Settings(anonymized_telemetry=False)
    with chromadb.PersistentClient(place["path"], settings=settings) as client:
        yield client


def scope_collections(client):
    names = [c.name for c in client.list_collections() if "scope" in (c.metadata or {})]
    return [client.get_collection(name, embedding_function=None) for name in names]


def count_right_vectors(place):
    """How many records hold text, having checked that each has that text's vector."""
    with raw_client(place) as client:
        (collection,) = scope_collections(client)
        records = collection.get(include=["documents", "embeddings"])
    pairs = zip(records["documents"], records["embeddings"], strict=True)
    texts, vectors = zip(*(pair for pair in pairs if pair[0]), strict=True)
    expected = np.array(OnnxEmbeddings().embed_documents(list(texts)))
    nearest = (np.array(vectors) * expected).sum(axis=1)
    assert nearest.min() > 0.97
    return len(texts)


def stored_text(place):
    with raw_client(place) as client:
        collections = client.list_collections()
        return str([(c.metadata, c.get()) for c in collections])


def holders_of(place, text):
    """Where the text still is: in a folder's files, or in the records that a server gives out."""
    if "path" in place:
        return files_holding(place["path"], text)
    return ["records"] * (text.lower() in stored_text(place).lower())
