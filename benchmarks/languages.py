"""A turn's time and a worker's memory, by embedder and by the user's language.

python -m benchmarks.languages DATA_DIR
"""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import psutil

from langchain_slowave import Slowave

from .block import replay
from .people import load_sets, turns_of


def measure(person: dict, embeddings: str | None, is_english: bool) -> tuple[float, float]:
    turns = sum(len(list(turns_of(chat))) for chat in person["conversations"])
    with tempfile.TemporaryDirectory() as folder, Slowave(folder, embeddings=embeddings) as memory:
        memory.warm_up(multilingual=not is_english)
        began = time.process_time()
        replay(memory, person, "person:1")
        milliseconds = 1000 * (time.process_time() - began) / turns
        return milliseconds, psutil.Process().memory_info().rss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of evaluation sets")
    sets = load_sets(parser.parse_args().data)
    for embeddings, name in product([None, "multilingual"], ["English", "Other"]):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            took, held = pool.submit(measure, sets[name][0], embeddings, name == "English").result()
        print(f"{embeddings or 'default'}, {name}: {took:.0f} ms of CPU a turn, {held:.0f} MB")


if __name__ == "__main__":
    main()
