"""Finds where each tensor lies in a base model's file, under the names that our graphs use."""

import json
from pathlib import Path

import onnx
from onnx import numpy_helper


def english_layout(path: Path) -> dict:
    content, graph = path.read_bytes(), onnx.load(path).graph
    stored = {one.name: numpy_helper.to_array(one) for one in graph.initializer}
    matrices = {n.name: n.input[1] for n in graph.node if n.op_type == "MatMulInteger"}

    def piece(name: str) -> dict:
        array = stored[name]
        offset = content.index(array.tobytes())
        found = {"offset": offset, "type": array.dtype.str, "shape": array.shape}
        if name.endswith("_quantized"):
            found["scale"] = piece(name.replace("_quantized", "_scale"))
        return found

    layout = {
        ours: [piece(f"embeddings.{theirs}_embeddings.weight_quantized")]
        for ours, theirs in (("words", "word"), ("places", "position"), ("types", "token_type"))
    }
    norms, linears = {"norm": "embeddings"}, {}
    for n in range(6):
        at = f"encoder.layer.{n}"
        norms |= {f"{n}.norm1": f"{at}.attention.output", f"{n}.norm2": f"{at}.output"}
        linears |= {
            f"{n}.qkv": [f"{at}.attention.self.{part}" for part in ("query", "key", "value")],
            f"{n}.out": [f"{at}.attention.output.dense"],
            f"{n}.up": [f"{at}.intermediate.dense"],
            f"{n}.down": [f"{at}.output.dense"],
        }
    for ours, theirs in norms.items():
        layout[ours] = [piece(f"{theirs}.LayerNorm.weight")]
        layout[f"{ours}.bias"] = [piece(f"{theirs}.LayerNorm.bias")]
    for ours, parts in linears.items():
        nodes = ("/" + part.replace(".", "/").replace("layer/", "layer.") for part in parts)
        layout[ours] = [piece(matrices[f"{node}/MatMul_quant"]) for node in nodes]
        layout[f"{ours}.bias"] = [piece(f"{part}.bias") for part in parts]
    return layout


def multilingual_layout(path: Path) -> dict:
    with path.open("rb") as file:
        size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(size))
    names = {"words": "embeddings.tok_embeddings", "norm": "embeddings.norm", "last": "final_norm"}
    parts = {"qkv": "attn.Wqkv", "out": "attn.Wo", "up": "mlp.Wi", "down": "mlp.Wo"}
    parts |= {"norm1": "attn_norm", "norm2": "mlp_norm"}
    names |= {f"{n}.{a}": f"layers.{n}.{b}" for n in range(12) for a, b in parts.items()}
    return {
        ours: [
            {
                "offset": 8 + size + found["data_offsets"][0],
                "type": "<u2",
                "shape": found["shape"],
                "is_transposed": ours != "words",
            }
        ]
        for ours, theirs in names.items()
        if (found := header.get(f"{theirs}.weight"))
    }
