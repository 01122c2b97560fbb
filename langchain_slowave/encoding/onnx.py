"""The local encoder, which is also a LangChain `Embeddings`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from langchain_core.embeddings import Embeddings

from ..core.errors import InvalidInputError
from ..core.paths import anchored
from .base import Encoded, Encoder
from .bases import ENGLISH, MULTILINGUAL
from .model import load_model


class OnnxEmbeddings(Embeddings, Encoder):
    """A sentence encoder on ONNX Runtime. It is fetched on first use, and offline after that.

    Args:
        model: `"multilingual"`, a Hugging Face hub id, or a folder with `tokenizer.json` and
            an ONNX file.
        file_name: The ONNX file within it. By default the quantized one, if there is one.
        pooling: How the model was trained to turn its tokens into one vector.
        query_prefix: Put before each query, for a model that expects it.
        document_prefix: Put before each document.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = ENGLISH.model,
        *,
        file_name: str | None = None,
        pooling: Literal["mean", "cls"] = "mean",
        query_prefix: str = "",
        document_prefix: str = "",
    ) -> None:
        self.model = os.fspath(model)
        if not self.model.strip():
            raise InvalidInputError("the embedding model's hub id or folder must not be blank")
        if isinstance(model, os.PathLike) or self.model.startswith("."):
            self.model = str(anchored(model))
        if self.model == MULTILINGUAL.name:
            self.model, pooling = MULTILINGUAL.model, "cls"
        if pooling not in ("mean", "cls"):
            raise InvalidInputError(f"pooling must be 'mean' or 'cls'; got {pooling!r}")
        self.file_name = file_name
        self.pooling = pooling
        self.query_prefix = query_prefix
        self.document_prefix = document_prefix

    @property
    def name(self) -> str:
        return self.model

    @property
    def has_tokens(self) -> bool:
        return True

    def warm_up(self) -> None:
        load_model(self.model, self.file_name)

    def encode(self, texts: Sequence[str], *, as_query: bool = False) -> list[Encoded]:
        prefix = self.query_prefix if as_query else self.document_prefix
        return [self._encode(prefix, text) for text in texts]

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self._encode(self.document_prefix, text).pooled.tolist() for text in texts]

    def embed_query(self, text: str) -> list[float]:
        vector: list[float] = self._encode(self.query_prefix, text).pooled.tolist()
        return vector

    def _encode(self, prefix: str, text: str) -> Encoded:
        model = load_model(self.model, self.file_name)
        encoded = model.encode(prefix + text, first_token_pools=self.pooling == "cls")
        if not prefix:
            return encoded
        return replace(encoded, token_ends=[end - len(prefix) for end in encoded.token_ends])
