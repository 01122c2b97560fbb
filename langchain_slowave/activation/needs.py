"""What a request is about and what it needs, as "book me a table" needs a diet."""

from collections.abc import Callable, Mapping
from typing import Self

import numpy as np

from ..core.arrays import Array
from ..encoding import Vectors, unit
from ..encoding.bases import BASES, FITTED, Base


class Needs:
    """Linear maps that were fitted for one embedder."""

    def __init__(self, base: Base, fitted: Mapping[str, Array]) -> None:
        self.base = base
        self._maps = {n: one.astype(np.float32) for n, one in fitted.items() if one.ndim == 2}

    @classmethod
    def for_embedder(cls, is_embedder: Callable[[str, int], bool]) -> Self | None:
        for base in BASES.values():
            with (FITTED / f"{base.name}-needs.npz").open("rb") as file:
                fitted = np.load(file)
                if is_embedder(str(fitted["fingerprint"]), int(fitted["dimension"])):
                    return cls(base, fitted)
        return None

    def about(self, vectors: Vectors) -> Vectors:
        """Without what any remark of a user's has in common with others, or with its language."""
        common = self._maps["common"]
        shares = np.einsum("...d,cd->...c", vectors, common)
        own: Vectors = vectors - np.einsum("...c,cd->...d", shares, common)
        return own

    def need(self, request: Vectors) -> Vectors:
        return self.about(self._mapped("need", request))

    def in_english(self, request: Vectors) -> Vectors:
        """For the multilingual embedder: about what the default one would make of a translation."""
        return self._mapped("english", request)

    def _mapped(self, name: str, request: Vectors) -> Vectors:
        given = np.append(unit(self.about(request)), np.float32(1))
        return unit(np.einsum("fr,r->f", self._maps[name], given))
