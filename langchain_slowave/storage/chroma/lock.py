"""The lock on a store folder. The system frees it when its holder dies."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ...core.errors import UnavailableError

_POLL_SECONDS = 0.001


class FolderLock:
    """Reentrant, and exclusive among both threads and processes."""

    def __init__(self, path: Path) -> None:
        self.among_threads = threading.RLock()
        self._processes = FileLock(path, thread_local=False)

    @contextmanager
    def held(self, timeout: float, progress: Callable[[], object]) -> Iterator[bool]:
        """Wait as long as the holder makes progress. Yields whether this is the outermost hold."""
        _wait(lambda: self.among_threads.acquire(timeout=timeout), timeout, progress)
        try:
            outermost = not self._processes.is_locked
            _wait(lambda: self._acquire_file(timeout), timeout, progress)
            try:
                yield outermost
            finally:
                self._processes.release()
        finally:
            self.among_threads.release()

    def _acquire_file(self, timeout: float) -> bool:
        try:
            self._processes.acquire(timeout=timeout, poll_interval=_POLL_SECONDS)
        except Timeout:
            return False
        return True


def _wait(acquire: Callable[[], bool], timeout: float, progress: Callable[[], object]) -> None:
    seen = progress()
    while not acquire():
        if seen == (seen := progress()):
            raise UnavailableError(
                f"Another worker has held the memory store's lock for {timeout:g} seconds"
            )
