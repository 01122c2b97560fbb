"""python -m training [english] [multilingual]"""

import argparse
import json
from pathlib import Path

import numpy as np

from langchain_slowave.encoding.bases import BASES, ENGLISH, FITTED, BaseWeights
from langchain_slowave.encoding.files import find_model
from langchain_slowave.encoding.tokenizer import Tokenizer

from .graphs import build_graph
from .layouts import english_layout, multilingual_layout
from .needs import fit_needs
from .reader import fit_reader


def main() -> None:
    bases = {base.name: base for base in BASES.values()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bases", nargs="*", help="the default is both")
    for base in (bases[name] for name in parser.parse_args().bases or bases):
        path, tokenizer = find_model(base.model, base.file_name)
        stem = Path(str(FITTED), base.name)
        layout = (english_layout if base is ENGLISH else multilingual_layout)(path)
        stem.with_suffix(".json").write_text(json.dumps(layout, separators=(",", ":")) + "\n")
        weights = BaseWeights(base, path)
        stem.with_suffix(".onnx").write_bytes(build_graph(weights).SerializeToString())
        np.savez(f"{stem}-needs", **fit_needs(base))
        np.savez(stem, **fit_reader(base, weights, Tokenizer(tokenizer)))


if __name__ == "__main__":
    main()
