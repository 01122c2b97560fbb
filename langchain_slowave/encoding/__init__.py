"""Text to vectors: a local ONNX model, or the application's own `Embeddings`."""

from .base import Encoded, Encoder, Vectors, unit
from .factory import make_encoder
from .onnx import OnnxEmbeddings

__all__ = ["Encoded", "Encoder", "OnnxEmbeddings", "Vectors", "make_encoder", "unit"]
