"""Wraps the application's own `Embeddings`, and checks what it returns."""

from collections.abc import Sequence

import numpy as np
from langchain_core.embeddings import Embeddings

from ..core.errors import UnavailableError
from .base import Encoded, Encoder, Vectors, unit


class PooledEncoder(Encoder):
    def __init__(self, embeddings: Embeddings) -> None:
        self._embeddings = embeddings
        self._dimension: int | None = None

    @property
    def name(self) -> str:
        kind = type(self._embeddings).__name__
        for attribute in ("model", "model_name", "model_id"):
            if isinstance(model := getattr(self._embeddings, attribute, None), str):
                return f"{kind}({model})"
        return kind

    @property
    def has_tokens(self) -> bool:
        return False

    def warm_up(self) -> None:
        """There is nothing of ours to load, and a call may cost the application money."""

    def encode(self, texts: Sequence[str], *, as_query: bool = False) -> list[Encoded]:
        if not texts:
            return []
        try:
            if as_query:
                answer = [self._embeddings.embed_query(text) for text in texts]
            else:
                answer = self._embeddings.embed_documents(list(texts))
        except Exception as error:
            raise self._failure(f"raised {type(error).__name__}: {error}") from error
        return [Encoded(vector) for vector in unit(self._checked(answer, len(texts)))]

    def _checked(self, answer: object, count: int) -> Vectors:
        try:
            vectors = np.array(answer, np.float32, ndmin=1)
        except (TypeError, ValueError):
            raise self._failure("returned something other than vectors of one dimension") from None
        if len(vectors) != count:
            raise self._failure(f"returned {len(vectors)} vectors for {count} texts")
        if vectors.ndim != 2 or not vectors.size:
            raise self._failure("returned something other than one vector for each text")
        if not np.isfinite(vectors).all():
            raise self._failure("returned NaN or infinity")
        self._dimension = self._dimension or vectors.shape[1]
        if vectors.shape[1] != self._dimension:
            raise self._failure(
                f"changed its dimension from {self._dimension} to {vectors.shape[1]}"
            )
        return vectors

    def _failure(self, cause: str) -> UnavailableError:
        return UnavailableError(f"the embedder {self.name} {cause}")
