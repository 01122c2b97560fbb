"""Prints the speed tables. Run nothing else on the machine meanwhile."""

import argparse
import tempfile
from pathlib import Path

from . import crowd, growth, reads, turns
from .bench import Bench

PARTS = {
    part.__name__: part
    for part in (
        turns.whole_turn,
        turns.middleware,
        turns.server,
        reads.recalling,
        reads.resident,
        turns.cold,
        turns.pasted,
        crowd.processes,
        crowd.erasing,
        growth.tenfold,
        growth.forgetting,
    )
}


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
        print("| What | Cost | Beside | Ratio |\n|---|---|---|---|")
        for name in options.only:
            for row in PARTS[name](bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
