"""What a request tends to need without naming it, as "book me a table" needs a diet."""

from collections.abc import Callable
from typing import Self

import numpy as np

from ..encoding import Vectors, unit
from ..encoding.bases import BASES, FITTED, Base


class Needs:
    """A linear map from a request's vector to that of the facts which such requests need."""

    def __init__(self, base: Base, matrix: Vectors) -> None:
        self.base, self._matrix = base, matrix

    @classmethod
    def for_embedder(cls, is_embedder: Callable[[str, int], bool]) -> Self | None:
        for base in BASES.values():
            with (FITTED / f"{base.name}-needs.npz").open("rb") as file:
                fitted = np.load(file)
                if is_embedder(str(fitted["fingerprint"]), int(fitted["dimension"])):
                    return cls(base, fitted["matrix"].astype(np.float32))
        return None

    def __call__(self, request: Vectors) -> Vectors:
        return unit(np.einsum("fr,r->f", self._matrix, np.append(request, np.float32(1))))
