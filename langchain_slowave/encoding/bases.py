"""The two pretrained models that our own graphs run, and how their weights are read.

We ship each graph with no weights, and a layout that says where they are in the makers' file.
"""

import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .base import Vectors

FITTED = files(__package__.partition(".")[0]) / "fitted"
"""What `python -m training` writes."""

_UINT8_ZERO = 128


class Base(NamedTuple):
    name: str
    model: str
    revision: str
    """Our adapters, and every store's vectors, depend on these very weights."""
    file_name: str
    file_bytes: int


ENGLISH = Base(
    "english",
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    "onnx/model_quantized.onnx",
    22_972_370,
)
MULTILINGUAL = Base(
    "multilingual",
    "ibm-granite/granite-embedding-97m-multilingual-r2",
    "d0638e6c9b1f30388df3fd3187951b547c422883",
    "model.safetensors",
    194_889_568,
)
BASES = {base.model: base for base in (ENGLISH, MULTILINGUAL)}


class BaseWeights:
    """The file is mapped, so of the large table of words only the rows in use are read."""

    def __init__(self, base: Base, path: Path) -> None:
        if (size := path.stat().st_size) != base.file_bytes:
            raise ValueError(f"{path} has {size:,} bytes, and should have {base.file_bytes:,}")
        self._file = np.asarray(np.memmap(path, mode="r"))
        self.layout = json.loads((FITTED / f"{base.name}.json").read_bytes())
        self._words = self.layout.pop("words")[0]
        self._table = self._stored(self._words)

    def tensor(self, name: str) -> Vectors:
        """A matrix has a row for each input."""
        pieces = (self._as_floats(one, self._stored(one)) for one in self.layout[name])
        return np.concatenate(list(pieces), axis=-1)

    def words(self, ids: NDArray[Any]) -> Vectors:
        return self._as_floats(self._words, self._table[ids])

    def _stored(self, piece: Mapping[str, Any]) -> NDArray[Any]:
        stored = np.ndarray(piece["shape"], piece["type"], self._file, piece["offset"])
        return stored.T if piece.get("is_transposed") else stored

    def _as_floats(self, piece: Mapping[str, Any], stored: NDArray[Any]) -> Vectors:
        if stored.dtype == np.uint16:  # bfloat16 is the upper half of a float.
            return (stored.astype(np.uint32) << 16).view(np.float32)
        values = stored.astype(np.float32)
        if "scale" in piece:
            values -= _UINT8_ZERO * (stored.dtype == np.uint8)
            values *= self._stored(piece["scale"])
        return values
