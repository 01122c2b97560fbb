"""The encoder, and the check that a store's vectors came from the same one."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..activation.cue import Cue
from ..activation.needs import Needs
from ..activation.query import Gist
from ..core.errors import IncompatibleStoreError
from ..core.header import Header
from ..encoding import Encoder, OnnxEmbeddings, Vectors
from ..encoding.bases import ENGLISH, MULTILINGUAL
from ..reading.readers import Readers
from ..reading.statements import TraceSource
from ..reading.tracer import make_traces
from ..text import english
from ..text.sentences import PASSAGE_CHARS

# An embedder is known by what it does, so renaming, moving or wrapping one changes nothing.
_FINGERPRINT_TEXT = (
    "On 3 May the team moved its billing database to a replica in Lisbon, and nobody noticed."
)
_FINGERPRINT_VALUES = 96
# int8 models differ by less than this between processors; different models by far more.
_SAME_EMBEDDER_COSINE = 0.97
_NAME_CHARS = 60

_UNRELATED = (
    "Glaciers carve valleys over thousands of years.",
    "Can you restart the print server?",
    "She plays the oboe in a quartet.",
    "Interest on the loan is fixed until June.",
    "Whisk the eggs before adding flour.",
)
_USUAL_CHANCE_COSINE = 0.05
_MULTILINGUAL_GAIN = 1.4
"""Its vectors lose more than the default one's when what they have in common is taken out."""


class Embedder:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.readers = Readers(encoder.name)
        self._accepted: Header | None = None

    @cached_property
    def header(self) -> Header:
        """The header of a new store that uses this embedder."""
        vector = self.encoder.pooled_vector(_FINGERPRINT_TEXT)
        folded = np.bincount(np.arange(len(vector)) % _FINGERPRINT_VALUES, weights=vector)
        scaled = np.round(folded * 127 / (np.abs(folded).max() or 1)).astype(np.int8)
        kind = "tokens" if self.encoder.has_tokens else "pooled"
        return Header(
            embedder=self.encoder.name[-_NAME_CHARS:],
            fingerprint=f"{kind}:{scaled.tobytes().hex()}",
            dimension=len(vector),
        )

    @cached_property
    def cosine_offset(self) -> float:
        """Some models give any two texts a cosine of 0.7, which would pass every floor."""
        vectors = np.array([one.pooled for one in self.encoder.encode(_UNRELATED)])
        cosines = np.einsum("ad,bd->ab", vectors, vectors)[np.triu_indices(len(vectors), 1)]
        offset = (np.median(cosines) - _USUAL_CHANCE_COSINE) / (1 - _USUAL_CHANCE_COSINE)
        return float(np.clip(offset, 0, 0.9))

    def is_same_as(self, fingerprint: str, dimension: int) -> bool:
        kind, _, values = fingerprint.partition(":")
        own_kind, _, own_values = self.header.fingerprint.partition(":")
        if (kind, dimension) != (own_kind, self.header.dimension):
            return False
        a, b = (
            np.frombuffer(bytes.fromhex(v), np.int8).astype(float) for v in (values, own_values)
        )
        return bool(a @ b >= _SAME_EMBEDDER_COSINE * np.linalg.norm(a) * np.linalg.norm(b))

    def require_match(self, header: Header | None) -> None:
        if header is None or header == self._accepted:
            return
        if not self.is_same_as(header.fingerprint, header.dimension):
            raise IncompatibleStoreError(
                f"The store was embedded with {header.embedder}, and {self.header.embedder} gives "
                "other vectors. Open it with the first, or switch it over with "
                "`langchain-slowave reembed` (in Python, `Slowave(..., embeddings=new).reembed()`)."
            )
        self._accepted = header

    def traces(self, sources: Sequence[TraceSource]) -> list[bytes]:
        second = self._second.encoder if sources and self._second else None
        return make_traces(self.encoder, second, self.readers, sources)

    def gist(self, cue: Cue, text: str) -> Gist:
        # The reader costs as much as the encoder, so it is spared plain English here.
        second = None if english.SURE_SIGN.search(text, 0, PASSAGE_CHARS) else self._second
        if second and cue.read().is_foreign and second._needs:
            return self._gist(second._needs.in_english(second._vector(text))[None])
        return self._gist(cue.pooled)

    def foreign_gist(self, text: str) -> Gist | None:
        if (second := self._second) is None or self.readers.reader(MULTILINGUAL) is None:
            return None
        return second._gist(second._vector(text)[None])

    def _vector(self, text: str) -> Vectors:
        return self.encoder.pooled_vector(text[:PASSAGE_CHARS])

    def _gist(self, vectors: Vectors) -> Gist:
        scale = 1 / (1 - self.cosine_offset)
        if (needs := self._needs) is None:
            return Gist(scale * vectors, by_chance=scale * self.cosine_offset)
        scale *= _MULTILINGUAL_GAIN if needs.base is MULTILINGUAL else 1
        return Gist(scale * needs.about(vectors), scale * needs.need(vectors[-1]))

    @cached_property
    def _second(self) -> "Embedder | None":
        """To the default embedder all texts in one other language look alike, so it gets help."""
        is_english = self._needs is not None and self._needs.base is ENGLISH
        return Embedder(OnnxEmbeddings(MULTILINGUAL.name)) if is_english else None

    @cached_property
    def _needs(self) -> Needs | None:
        return Needs.for_embedder(self.is_same_as)
