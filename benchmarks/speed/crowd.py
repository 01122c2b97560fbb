"""Several workers on one folder, and erasure among other users."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from statistics import median

from langchain_slowave import Slowave

from .bench import Bench, Exchange, Row
from .chats import NodeChat, record
from .stopwatch import elapsed_ms

USERS, TURNS_EACH = 300, 5
_PROCESSES = multiprocessing.get_context("spawn")


def processes(bench: Bench) -> Iterator[Row]:
    """Every worker serves the same eight users, as behind a load balancer."""
    exchanges = bench.exchanges(slice(2, 8))[:450]
    rates: dict[int, list[float]] = {1: [], 3: []}
    for workers in (1, 3) * 2:
        with _PROCESSES.Manager() as manager, ProcessPoolExecutor(workers, _PROCESSES) as pool:
            folder, together = bench.folder(), manager.Barrier(workers)
            shares = (
                [one._replace(thread=f"{n} {one.thread}") for one in exchanges[n::workers]]
                for n in range(workers)
            )
            jobs = [pool.submit(_take_turns, folder, share, together) for share in shares]
            rates[workers].append(len(exchanges) / max(job.result() for job in jobs))
    yield Row("Three processes on one folder", median(rates[3]), "one", median(rates[1]), "turns/s")


def erasing(bench: Bench) -> Iterator[Row]:
    stored, spare = bench.exchanges(slice(20, None)), iter(bench.exchanges(slice(8)))

    def build(folder: Path) -> None:
        with Slowave(folder) as memory:
            for user in range(USERS):
                record(memory, f"user:{user}", stored[user * TURNS_EACH :][:TURNS_EACH])

    with Slowave(bench.copy_of("users", build)) as memory, Slowave(bench.folder()) as empty:
        forgets = [
            [elapsed_ms(_to_forget(one, f"user:{n}", text)) for one in (memory, empty)]
            for n, text in enumerate(bench.new_texts(15))
        ]
        ours, alone = map(median, zip(*forgets, strict=True))
        yield Row(f"`forget` among {USERS} users", ours, "in an empty store", alone)

        chat, usual, slowest = NodeChat(memory, "user:299"), [], {"forget": [], "purge": []}
        for number, text in enumerate(bench.new_texts(15), start=20):
            scope = f"user:{number}"
            erasures = _to_forget(memory, scope, text), lambda scope=scope: memory.purge(scope)
            for times, erase in zip(slowest.values(), erasures, strict=True):
                usual += [elapsed_ms(chat.turn, next(spare)) for _ in range(4)]
                times.append(_slowest_turn_during(erase, chat, spare))
        for name, times in slowest.items():
            what = f"Another user's slowest turn during a `{name}`"
            yield Row(what, median(times), "a usual one", median(usual))
        nothing = median(elapsed_ms(memory.purge, f"nobody:{n}") for n in range(15))
        yield Row("`purge` of a scope that does not exist", nothing, "a usual turn", median(usual))


def _to_forget(memory: Slowave, scope: str, text: str):
    memory_id = memory.remember(text, scope=scope).memory_id
    return lambda: memory.forget(memory_id, scope=scope)


def _slowest_turn_during(erase, chat: NodeChat, exchanges: Iterator[Exchange]) -> float:
    with ThreadPoolExecutor(1) as pool:
        erasure, times = pool.submit(erase), []
        while not (times and erasure.done()):
            times.append(elapsed_ms(chat.turn, next(exchanges)))
        erasure.result()
    return max(times)


def _take_turns(folder: Path, exchanges: list[Exchange], together) -> float:
    with Slowave(folder) as memory:
        memory.warm_up()
        chats = [NodeChat(memory, f"user:{number}") for number in range(8)]
        together.wait()
        began = time.perf_counter()
        for number, exchange in enumerate(exchanges):
            chats[number % len(chats)].turn(exchange)
        return time.perf_counter() - began
