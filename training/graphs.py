"""The base models as ONNX graphs with no weights. They take word vectors and give token vectors."""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from langchain_slowave.encoding.bases import BaseWeights

WIDTH, HEADS, LOCAL_REACH = 384, 12, 64
_OF_THE_RUNTIME = {"DynamicQuantizeMatMul", "MultiHeadAttention", "RotaryEmbedding", "Gelu"}


def layers_of(names: Iterable[str]) -> range:
    return range(sum(name.endswith(".qkv") for name in names))


def is_global(layer: int) -> bool:
    return layer % 3 == 0


def rope_theta(layer: int) -> float:
    return 150_000.0 if is_global(layer) else 160_000.0


def build_graph(weights: BaseWeights) -> onnx.ModelProto:
    graph = _Graph(weights)
    last = graph.bert() if "places" in weights.layout else graph.modern_bert()
    graph.nodes.append(helper.make_node("Identity", [last], ["states"]))
    ends = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", WIDTH])]
        for name in ("words", "states")
    )
    return helper.make_model(
        helper.make_graph(graph.nodes, "base", *ends, graph.tensors),
        ir_version=8,
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
    )


class _Graph:
    def __init__(self, weights: BaseWeights) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []
        self._weights = weights
        self._zero_point = self._constant(128, np.uint8)
        self._count = self._op("Shape", "words", start=1, end=2)

    def bert(self) -> str:
        first, one = self._constant([0]), self._constant([1])
        places = self._op("Slice", self._weight("places"), first, self._count)
        types = self._op("Slice", self._weight("types"), first, one)
        states = self._norm("norm", self._op("Add", self._op("Add", "words", places), types))
        for n in layers_of(self._weights.layout):
            mixed = self._op("MultiHeadAttention", *self._qkv(n, states), num_heads=HEADS)
            states = self._norm(f"{n}.norm1", self._added(states, f"{n}.out", mixed))
            wide = self._op("Gelu", self._linear(f"{n}.up", states))
            states = self._norm(f"{n}.norm2", self._added(states, f"{n}.down", wide))
        return states

    def modern_bert(self) -> str:
        count = self._op("Cast", self._op("Squeeze", self._count), to=TensorProto.FLOAT)
        places = self._op("Range", self._floats(0), count, self._floats(1))
        column = self._op("Unsqueeze", places, self._constant([1]))
        distances = self._op("Abs", self._op("Sub", column, places))
        is_far = self._op("Greater", distances, self._floats([[[[LOCAL_REACH]]]]))
        near = self._op("Where", is_far, self._floats(-1e4), self._floats(0))
        half, turns = WIDTH // HEADS // 2, {}
        for theta in (rope_theta(0), rope_theta(1)):
            angles = self._op("Mul", column, self._floats(theta ** -(np.arange(half) / half)))
            turns[theta] = self._constant([0]), self._op("Cos", angles), self._op("Sin", angles)
        states = self._norm("norm", "words")
        for n in layers_of(self._weights.layout):
            *turned, value = self._qkv(n, self._norm(f"{n}.norm1", states) if n else states)
            turned = [self._op("RotaryEmbedding", one, *turns[rope_theta(n)]) for one in turned]
            reach = () if is_global(n) else ("", "", near)
            mixed = self._op("MultiHeadAttention", *turned, value, *reach, num_heads=HEADS)
            states = self._added(states, f"{n}.out", mixed)
            value, gate = self._split(self._linear(f"{n}.up", self._norm(f"{n}.norm2", states)), 2)
            wide = self._op("Mul", self._op("Mul", value, self._op("Sigmoid", value)), gate)
            states = self._added(states, f"{n}.down", wide)
        return self._norm("last", states)

    def _qkv(self, n: int, states: str) -> list[str]:
        return self._split(self._linear(f"{n}.qkv", states), 3)

    def _added(self, states: str, name: str, given: str) -> str:
        return self._op("Add", states, self._linear(name, given))

    def _linear(self, name: str, states: str) -> str:
        shape = self._weights.tensor(name).shape
        matrix = self._outside(name, shape, TensorProto.UINT8)
        matrix = matrix, self._outside(f"{name}.scale", shape[1:]), self._zero_point
        if f"{name}.bias" in self._weights.layout:
            return self._op("DynamicQuantizeMatMul", states, *matrix, self._weight(f"{name}.bias"))
        # A few tokens of this model are far larger than the rest, so each gets a scale of its own.
        largest = self._op("ReduceMax", self._op("Abs", states), axes=[-1])
        scaled = self._op("Div", states, largest)
        return self._op("Mul", self._op("DynamicQuantizeMatMul", scaled, *matrix), largest)

    def _norm(self, name: str, states: str) -> str:
        names = [one for one in (name, f"{name}.bias") if one in self._weights.layout]
        epsilon = 1e-12 if names[1:] else 1e-5
        return self._op("LayerNormalization", states, *map(self._weight, names), epsilon=epsilon)

    def _split(self, states: str, count: int) -> list[str]:
        names = [f"t{len(self.nodes)}.{n}" for n in range(count)]
        self.nodes.append(helper.make_node("Split", [states], names, axis=-1))
        return names

    def _op(self, kind: str, *inputs: str, **attributes: object) -> str:
        name, domain = f"t{len(self.nodes)}", "com.microsoft" * (kind in _OF_THE_RUNTIME)
        self.nodes.append(helper.make_node(kind, inputs, [name], domain=domain, **attributes))
        return name

    def _weight(self, name: str) -> str:
        return self._outside(name, self._weights.tensor(name).shape)

    def _outside(self, name: str, shape: tuple[int, ...], kind: int = TensorProto.FLOAT) -> str:
        tensor = TensorProto(name=name, dims=shape, data_type=kind)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="given at load")
        self.tensors.append(tensor)
        return name

    def _floats(self, value: object) -> str:
        return self._constant(value, np.float32)

    def _constant(self, value: object, kind: type = np.int64) -> str:
        self.tensors.append(numpy_helper.from_array(np.array(value, kind), f"c{len(self.tensors)}"))
        return self.tensors[-1].name
