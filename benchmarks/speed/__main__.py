"""Prints the speed table. Run nothing else on the machine meanwhile."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from . import adapters, reads, writes
from .bench import Bench

PARTS = {
    part.__name__: part
    for part in (
        reads.sizes,
        reads.largest,
        reads.situations,
        reads.first_call,
        reads.server,
        reads.company,
        adapters.adapters,
        writes.single,
        writes.bulk,
        writes.growth,
    )
}
HEAVY_IMPORTS = "import sys, langchain_slowave; print({'chromadb', 'onnxruntime'} & {*sys.modules})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public evaluation sets")
    parser.add_argument("--mem0-python", type=Path, help="a Python that has Mem0 installed")
    parser.add_argument("--work", type=Path, help="keep the filled stores here, for the next run")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        work.mkdir(exist_ok=True)
        bench = Bench(options.data, work, Path(scratch), options.mem0_python)
        print("| What | Here | Against | Ratio | Target, at most |\n|---|---|---|---|---|")
        for name in options.only:
            for row in PARTS[name](bench):
                print(row, flush=True)
    loaded = subprocess.check_output([sys.executable, "-c", HEAVY_IMPORTS], text=True).strip()
    loaded = "neither" if loaded == "set()" else loaded
    print(f"\nOf chromadb and onnxruntime, `import langchain_slowave` loads: {loaded}")


if __name__ == "__main__":
    main()
