"""Activation and briefing, at every size and under company."""

import multiprocessing
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import psutil
from langgraph.store.memory import InMemoryStore

from langchain_slowave import OnnxEmbeddings, Slowave
from tests.servers import ChromaServer, http_client

from .bench import RUNS, SCOPE, Bench, Row, activator, add_in_bulk, local_client
from .peers import time_mem0
from .stopwatch import elapsed_ms

ENCODING = "encoding the cue"
_PROCESSES = multiprocessing.get_context("spawn")


def sizes(bench: Bench) -> Iterator[Row]:
    for size, mem0_factor in ((500, 2), (10_000, 8)):
        name = f"`activate`, {size:,} memories"
        with Slowave(bench.store(size)) as memory:
            times, encoding = bench.times(activator(memory), bench.embeddings.embed_query, runs=200)
        ours = median(times)
        yield Row(name, ours, ENCODING, median(encoding), 3)
        yield Row(f"{name}, p95", quantiles(times, n=20)[-1], "its median", ours, 2)
        if bench.mem0_python:
            mem0 = time_mem0(bench.mem0_python, bench.texts(size), bench.cues(), [])
            yield Row(name, ours, "Mem0", mem0["search"], 1 / mem0_factor)
        vectors = bench.langchain_chroma(size)
        (theirs,) = bench.medians(lambda cue, store=vectors: store.similarity_search(cue, 8))
        yield Row(name, ours, "langchain-chroma", theirs)
        yield Row(name, ours, "LangGraph's store", _langgraph_search(bench, size))


def largest(bench: Bench) -> Iterator[Row]:
    with ProcessPoolExecutor(1, _PROCESSES) as pool:
        times = pool.submit(_in_own_process, bench.store(100_000), bench.cues(), bench.cues())
        ours, encoding, megabytes = times.result()
    yield Row("`activate`, 100,000 memories", ours, ENCODING, encoding, 12)
    yield Row("Resident at 100,000", megabytes, "the limit", 1500, 1, "MB")


def situations(bench: Bench) -> Iterator[Row]:
    folder = bench.store(10_000)
    with Slowave(folder) as memory:
        activate = activator(memory)
        usual, brief, encoding = bench.medians(
            activate, lambda _: memory.session_start(scope=SCOPE), bench.embeddings.embed_query
        )
        after = []
        for text in bench.new_texts(RUNS):
            memory.remember(text, scope=SCOPE)
            after.append(elapsed_ms(activate, bench.cue()))
        tasks = [" ".join(bench.texts(2000 * n)[-2000:])[:100_000] for n in range(1, 11)]
        long = median(elapsed_ms(activate, task) for task in tasks)
    yield Row("`session_start`, 10,000", brief, ENCODING, encoding, 1)
    yield Row("`activate` straight after `remember`", median(after), "the usual", usual, 1.5)
    yield Row("`activate` on 100,000 characters", long, "the usual", usual, 50)
    with _PROCESSES.Manager() as manager, ProcessPoolExecutor(2, _PROCESSES) as pool:
        together = manager.Barrier(2)
        both = [pool.submit(_in_own_process, folder, bench.cues(200), [], together) for _ in "ab"]
        slower = max(process.result()[0] for process in both)
    yield Row("`activate` from two processes", slower, "the usual", usual, 2)


def first_call(bench: Bench) -> Iterator[Row]:
    def bare_read(folder: Path, include: tuple[str, ...] = ("documents", "metadatas")) -> None:
        with local_client(folder) as client:
            name = next(c.name for c in client.list_collections() if "scope" in c.metadata)
            collection = client.get_collection(name, embedding_function=None)
            for offset in range(0, collection.count(), 5000):
                collection.get(limit=5000, offset=offset, include=list(include))

    def first_activation(folder: Path) -> None:
        with Slowave(folder) as memory:
            memory.activate(bench.cue(), scope=SCOPE)

    folder = bench.store(10_000)
    whole_read = partial(bare_read, include=("documents", "metadatas", "embeddings"))
    reads = (first_activation, whole_read, bare_read)
    rounds = [[elapsed_ms(read, folder) for read in reads] for _ in range(7)]
    ours, whole, bare = map(median, zip(*rounds, strict=True))
    yield Row("First `activate`, 10,000", ours, "reading the records", whole, 1.25)
    yield Row("First `activate`, 10,000", ours, "the same without vectors", bare, 1.25)


def server(bench: Bench) -> Iterator[Row]:
    with ChromaServer(bench.store(10_000)) as running:
        vectors = bench.vector_store(http_client(running.port))
        add_in_bulk(vectors, bench.texts(10_000))
        (theirs,) = bench.medians(lambda cue: vectors.similarity_search(cue, 8), runs=200)
        with Slowave(client=http_client(running.port)) as memory:
            (ours,) = bench.medians(activator(memory), runs=200)
    yield Row("`activate` against a server, 10,000", ours, "langchain-chroma", theirs, 1)


def company(bench: Bench) -> Iterator[Row]:
    scopes = [f"user:{n}" for n in range(8)]
    with Slowave(bench.store(10_000)) as memory:
        for scope in scopes:
            bench.fill(memory, 200, scope)
        activate = activator(memory, scopes[0])
        (usual,) = bench.medians(activate)
        jobs = list(zip(bench.cues(400), scopes * 50, strict=True))
        with ThreadPoolExecutor(8) as pool:
            calls = pool.map(lambda job: memory.activate(job[0], scope=job[1]), jobs)
            each = elapsed_ms(list, calls) / len(jobs)
        yield Row("8 threads on 8 scopes, per `activate`", each, "one thread", usual)
        chores = {
            "cold load of 10,000": lambda: memory.activate(bench.cue(), scope=SCOPE),
            "bulk write of 500": lambda: bench.fill(memory, 500, "user:bulk"),
        }
        for name, chore in chores.items():
            times = []
            (other := threading.Thread(target=chore)).start()
            while other.is_alive():
                times.append(elapsed_ms(activate, bench.cue()))
            yield Row(f"`activate` during another user's {name}", median(times), "the usual", usual)
            yield Row("The slowest of those", max(times))


def _langgraph_search(bench: Bench, size: int) -> float:
    store = InMemoryStore(index={"embed": bench.embeddings, "dims": 384, "fields": ["text"]})
    for number, text in enumerate(bench.texts(size)):
        store.put(("bench",), str(number), {"text": text})
    return bench.medians(lambda cue: store.search(("bench",), query=cue, limit=8), runs=20)[0]


def _in_own_process(folder: Path, cues: list[str], other_cues: list[str], together=None):
    with Slowave(folder) as memory:
        activate = activator(memory)
        activate(cues.pop())
        if together:
            together.wait()
        times = [elapsed_ms(activate, cue) for cue in cues]
        encoding = [elapsed_ms(OnnxEmbeddings().embed_query, cue) for cue in other_cues]
        return median(times), median(encoding or [0]), psutil.Process().memory_info().rss / 2**20
