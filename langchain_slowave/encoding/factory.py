"""Turns the `embeddings=` argument into an encoder."""

from os import PathLike

from langchain_core.embeddings import Embeddings

from ..core.errors import InvalidInputError
from .base import Encoder
from .onnx import OnnxEmbeddings
from .pooled import PooledEncoder


def make_encoder(embeddings: Embeddings | str | PathLike[str] | None) -> Encoder:
    """Nothing is read or loaded until the encoder is first used."""
    if embeddings is None:
        return OnnxEmbeddings()
    if isinstance(embeddings, str | PathLike):
        return OnnxEmbeddings(embeddings)
    if isinstance(embeddings, OnnxEmbeddings):
        return embeddings
    if hasattr(embeddings, "embed_documents") and hasattr(embeddings, "embed_query"):
        return PooledEncoder(embeddings)
    raise InvalidInputError(
        "embeddings must be a LangChain Embeddings, or an ONNX model's hub id or folder; "
        f"got {type(embeddings).__name__}"
    )
