"""The base models in PyTorch, frozen, with a low-rank adapter on every linear layer."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from langchain_slowave.encoding.bases import BaseWeights
from langchain_slowave.reading.tags import OUTPUTS

from .graphs import HEADS, LOCAL_REACH, WIDTH, is_global, layers_of, rope_theta

RANK, DROPOUT = 16, 0.1
PRECISION = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
"""Where the processor lacks bfloat16, it is many times slower than full precision."""
LINEARS = ("qkv", "out", "up", "down")


class Network(nn.Module):
    def __init__(self, weights: BaseWeights) -> None:
        super().__init__()
        self.weights = weights
        self.frozen = {name: torch.from_numpy(weights.tensor(name)) for name in weights.layout}
        self.adapters = nn.ParameterDict()
        for name in (name for name in self.frozen if name.endswith(LINEARS)):
            rows, columns = self.frozen[name].shape
            self.frozen[name] = self.frozen[name].to(PRECISION).contiguous()
            key = name.replace(".", "_")
            self.adapters[f"{key}_a"] = nn.Parameter(torch.randn(rows, RANK) / (3 * rows) ** 0.5)
            self.adapters[f"{key}_b"] = nn.Parameter(torch.zeros(RANK, columns))
        self.head = nn.Linear(WIDTH, OUTPUTS)

    def forward(self, ids: np.ndarray, is_real: torch.Tensor) -> torch.Tensor:
        states, mask = torch.from_numpy(self.weights.words(ids)), is_real[:, None, None]
        run = self._bert if "places" in self.frozen else self._modern_bert
        with torch.autocast("cpu", enabled=PRECISION is torch.bfloat16):
            states = run(states, mask)
        return self.head(self._drop(states.float()))

    def _bert(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = states + self.frozen["places"][: states.shape[1]] + self.frozen["types"][0]
        states = self._norm("norm", states)
        for n in layers_of(self.frozen):
            states = self._norm(f"{n}.norm1", states + self._attend(n, states, mask))
            wide = functional.gelu(self._linear(f"{n}.up", states))
            states = self._norm(f"{n}.norm2", states + self._drop(self._linear(f"{n}.down", wide)))
        return states

    def _modern_bert(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states, places = self._norm("norm", states), torch.arange(states.shape[1])
        distances = (places[:, None] - places).abs()
        near = (mask & (distances <= LOCAL_REACH)) | (distances == 0)
        for n in layers_of(self.frozen):
            normed = self._norm(f"{n}.norm1", states) if n else states
            states = states + self._attend(n, normed, mask if is_global(n) else near, rope_theta(n))
            value, gate = self._linear(f"{n}.up", self._norm(f"{n}.norm2", states)).chunk(2, -1)
            states = states + self._drop(self._linear(f"{n}.down", functional.silu(value) * gate))
        return self._norm("last", states)

    def _attend(
        self, n: int, states: torch.Tensor, mask: torch.Tensor, theta: float = 0
    ) -> torch.Tensor:
        parts = self._linear(f"{n}.qkv", states).float().unflatten(-1, (3, HEADS, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4)
        if theta:
            query, key = _rotated(query, theta), _rotated(key, theta)
        with torch.autocast("cpu", enabled=False):
            mixed = functional.scaled_dot_product_attention(query, key, value, mask)
        return self._drop(self._linear(f"{n}.out", mixed.transpose(1, 2).flatten(2)))

    def _linear(self, name: str, states: torch.Tensor) -> torch.Tensor:
        key, states = name.replace(".", "_"), states.to(PRECISION)
        adapted = states @ self.adapters[f"{key}_a"] @ self.adapters[f"{key}_b"]
        result = states @ self.frozen[name] + adapted
        return (
            result + self.frozen[f"{name}.bias"].to(PRECISION)
            if "places" in self.frozen
            else result
        )

    def _norm(self, name: str, states: torch.Tensor) -> torch.Tensor:
        bias = self.frozen.get(f"{name}.bias")
        epsilon = 1e-5 if bias is None else 1e-12
        return functional.layer_norm(states.float(), (WIDTH,), self.frozen[name], bias, epsilon)

    def _drop(self, states: torch.Tensor) -> torch.Tensor:
        return functional.dropout(states, DROPOUT, self.training)


def _rotated(vectors: torch.Tensor, theta: float) -> torch.Tensor:
    first, second = vectors.chunk(2, -1)
    speeds = theta ** -(torch.arange(first.shape[-1]) / first.shape[-1])
    angles = torch.arange(vectors.shape[-2])[:, None] * speeds
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)
