"""A lock on a store's folder. The system frees it when its holder dies."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ...core.errors import UnavailableError

POLL_SECONDS = 0.003
"""Trying more often takes the processor from the holder."""
_THREAD_WAIT_SECONDS = 0.05


class LockTimeoutError(UnavailableError):
    """The holder showed no progress."""


class FolderLock:
    """Reentrant, and exclusive among both threads and processes."""

    def __init__(self, path: Path, progress: Callable[[], object]) -> None:
        self.among_threads = threading.RLock()
        self._processes = FileLock(path, thread_local=False)
        self._progress = progress

    @property
    def is_held_here(self) -> bool:
        return self._processes.is_locked

    @contextmanager
    def held(self, timeout: float) -> Iterator[bool]:
        """Wait as long as the holder makes progress. Yields whether this is the outermost hold."""
        tries = self._tries(timeout)
        next(tries)
        while not self.among_threads.acquire(timeout=min(timeout, _THREAD_WAIT_SECONDS)):
            next(tries)
        try:
            if self.is_held_here:
                yield False
                return
            try:
                while not self._try_file():
                    next(tries)
                yield True
            finally:
                self._processes.release(force=True)
        finally:
            self.among_threads.release()

    def _try_file(self) -> bool:
        try:
            self._processes.acquire(blocking=False)
        except Timeout:
            time.sleep(POLL_SECONDS)
            return False
        return True

    def _tries(self, timeout: float) -> Iterator[None]:
        seen, deadline = None, time.monotonic() + timeout
        yield
        while timeout and time.monotonic() < deadline:
            if seen != (seen := self._progress()):
                deadline = time.monotonic() + timeout
            yield
        raise LockTimeoutError(
            f"Another worker has held the memory store's lock for {timeout:g} seconds"
        )
