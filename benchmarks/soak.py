"""Kills workers at random while they share one store, and restores a backup under them.

python -m benchmarks.soak            an embedded folder
python -m benchmarks.soak --server   a Chroma server, killed for the backup and the restore

Linux only: the kills that aim at an index save find the lock's holder in /proc/locks.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from benchmarks.soak_faults import find_faults, read_journal
from benchmarks.soak_worker import work
from tests.servers import ChromaServer

WORKERS = 4
MOST_SECONDS = 3000
MILESTONES = {"backup": 0.3, "restore": 0.4}


def lock_holder(folder: Path) -> int | None:
    inode = f":{(folder / 'slowave.lock').stat().st_ino}"
    locks = (line.split() for line in Path("/proc/locks").read_text().splitlines())
    return next((int(lock[4]) for lock in locks if lock[5].endswith(inode)), None)


def modified_at(file: Path) -> int:
    """0 for a file that is empty or missing, as while an index is rebuilt."""
    try:
        status = file.stat()
    except FileNotFoundError:
        return 0
    return status.st_mtime_ns if status.st_size else 0


def kill_during_index_save(folder: Path, worker_ids: list[int]) -> tuple[int | None, bool]:
    """Who was killed, and whether the save was left unfinished."""
    headers = {file: modified_at(file) for file in folder.glob("*/header.bin")}
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        for file, written in headers.items():
            if modified_at(file) == written:
                continue
            # Finding the holder takes longer than the save, so everyone is paused first.
            for worker_id in worker_ids:
                os.kill(worker_id, signal.SIGSTOP)
            holder = lock_holder(folder)
            for worker_id in worker_ids:
                os.kill(worker_id, signal.SIGKILL if worker_id == holder else signal.SIGCONT)
            last_file = file.with_name("index_metadata.pickle")
            return holder, modified_at(last_file) < modified_at(file)
        time.sleep(0.0001)
    return None, False


@contextmanager
def held_still(folder: Path, server: ChromaServer | None) -> Iterator[None]:
    """As the docs say to back up and restore: with the server stopped, or under the lock."""
    if server:
        server.kill()
        yield
        server.start()
    else:
        with FileLock(folder / "slowave.lock", poll_interval=0.0001):
            yield


def milestone(name: str, root: Path, server: ChromaServer | None) -> None:
    folder, backup = root / "store", root / "backup"
    with (root / "journal").open("ab", buffering=0) as journal, held_still(folder, server):
        if name == "backup":
            journal.write(b'{"op": "backup"}\n')
            # A journal of the sessions file may come and go meanwhile.
            shutil.copytree(folder, backup, ignore=shutil.ignore_patterns("sessions*-journal"))
        if name == "restore":
            if server:
                shutil.rmtree(folder)
            subprocess.run(["cp", "-a", f"{backup}/.", folder], check=True)
            journal.write(b'{"op": "restore"}\n')


def soak(root: Path, operations: int, kills: int, server: ChromaServer | None) -> int:
    folder, journal = root / "store", root / "journal"
    journal.touch()
    place = {"port": server.port} if server else {"path": str(folder)}
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.soak_worker", "langchain_slowave.slowave"])
    lives = iter(range(10**6))

    def start() -> multiprocessing.Process:
        worker = context.Process(target=work, args=(place, journal, next(lives)), daemon=True)
        worker.start()
        return worker

    workers = [start() for _ in range(WORKERS)]
    chance, tally = random.Random(0), Counter()
    deadline = time.monotonic() + MOST_SECONDS
    while time.monotonic() < deadline:
        assert all(worker.is_alive() for worker in workers), "a worker died by itself"
        done = journal.read_text().count('"acknowledged"')
        if done >= operations and tally["kills"] >= kills:
            break
        for name, share in MILESTONES.items():
            if done >= share * operations and not tally[name]:
                milestone(name, root, server)
                tally[name] += 1
        if tally["kills"] < kills and done >= (tally["kills"] + 1) * operations / (kills + 1):
            victim = None
            if not server and tally["kills"] % 3 == 2:
                victim, unfinished = kill_during_index_save(folder, [w.pid for w in workers])
                tally["aimed at an index save"] += victim is not None
                tally["left a save unfinished"] += unfinished
            slot = next((n for n, w in enumerate(workers) if w.pid == victim), None)
            slot = chance.randrange(WORKERS) if slot is None else slot
            workers[slot].kill()
            workers[slot].join()
            workers[slot] = start()
            tally["kills"] += 1
        time.sleep(chance.uniform(0.05, 0.15))
    for worker in workers:
        worker.kill()
        worker.join()

    events = read_journal(journal)
    faults = find_faults(place, events) + ["ran out of time"] * (time.monotonic() >= deadline)
    print("acknowledged operations:", sum("acknowledged" in event for event in events))
    print("acknowledged memories:", sum(len(event.get("wrote", ())) for event in events))
    print("of those:", dict(Counter(event["op"] for event in events if "acknowledged" in event)))
    print("retryable errors:", dict(Counter(e["error"][:90] for e in events if e["op"] == "retry")))
    print(*(f"{name}: {count}" for name, count in tally.items()), sep="\n")
    print(f"faults: {len(faults)}", *faults[:20], sep="\n")
    return 1 if faults else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", action="store_true")
    parser.add_argument("--operations", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=100)
    options = parser.parse_args()
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(ChromaServer(root / "store")) if options.server else None
        return soak(root, options.operations, options.kills, server)


if __name__ == "__main__":
    sys.exit(main())
