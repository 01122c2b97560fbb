"""When a folder's files are scrubbed: at once for an erasure, and otherwise within minutes."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from ...core.errors import IncompatibleStoreError, SlowaveError
from . import files
from .embedded import Embedded
from .errors import translated_errors
from .lock import POLL_SECONDS, LockTimeoutError

logger = logging.getLogger("langchain_slowave")

_RETRY_SECONDS = 60
_WAIT_SECONDS = 600
_DONE = object()


class Scrubber:
    def __init__(
        self,
        embedded: Embedded,
        exclusive: Callable[[], AbstractContextManager[None]],
        timeout: float,
    ) -> None:
        self._embedded, self._signals = embedded, embedded.signals
        self._exclusive = exclusive
        self._timeout = timeout
        self._next_attempt = 0.0
        self._timer: threading.Timer | None = None

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """The second lock tells other workers that the scrub which is due has a living owner."""
        self._embedded.identity()
        with self._embedded.erasing_lock.held(self._timeout):
            with self._exclusive(), translated_errors():
                self._signals.scrub_due = True
            yield
            self._scrub()

    def scrub_soon(self) -> None:
        with self._exclusive(), translated_errors():
            self._signals.scrub_wanted = True
            self._start_timer()

    def scrub_if_wanted(self) -> None:
        try:
            if self._signals.scrub_wanted:
                with self.erasing():
                    pass
            elif self._signals.has_dropped_indexes:
                with self._exclusive(), translated_errors():
                    self._remove_dropped_indexes()
        except SlowaveError as error:
            self._postpone(error)

    def finish_for_others(self) -> None:
        """Under the folder's lock: take up what a worker that died, or had to wait, left undone."""
        signals, lock = self._signals, self._embedded.erasing_lock
        if lock.is_held_here:
            return
        if signals.has_dropped_indexes:
            self._remove_dropped_indexes()
        if signals.scrub_due and time.monotonic() >= self._next_attempt:
            try:
                with suppress(LockTimeoutError), lock.held(timeout=0):
                    self._scrub()
            except SlowaveError as error:
                self._postpone(error)
        elif signals.scrub_wanted:
            self._start_timer()

    def close(self) -> None:
        if timer := self._timer:
            self._timer = None
            timer.cancel()
            self.scrub_if_wanted()

    def _scrub(self) -> None:
        with self._exclusive(), translated_errors():
            self._embedded.client()
            self._signals.scrub_wanted = False
        steps = files.scrub(self._embedded.path, self._timeout, self._embedded.note_progress)
        while self._take_step(steps):
            time.sleep(1.5 * POLL_SECONDS)  # Whoever waits for the lock gets it now.

    def _take_step(self, steps: Iterator[None]) -> bool:
        with self._exclusive(), translated_errors():
            self._embedded.note_progress()
            try:
                if next(steps, _DONE) is not _DONE:
                    return True
            except files.UnknownLayoutError as part:
                raise IncompatibleStoreError(
                    "What was erased can no longer be read, but its text may still be in the "
                    f"files of {self._embedded.path}: this release does not know the layout of "
                    f"Chroma's {part} there. Upgrade langchain-slowave and run `langchain-slowave "
                    "check`, or export the store and import it into a new folder."
                ) from None
            self._remove_dropped_indexes()
            self._signals.scrub_due = False
            return False

    def _remove_dropped_indexes(self) -> None:
        if self._signals.has_dropped_indexes:
            is_done = files.remove_dropped_indexes(self._embedded.path)
            self._signals.has_dropped_indexes = not is_done
            if not is_done:
                self._start_timer()

    def _postpone(self, error: SlowaveError) -> None:
        """The store stays usable without a scrub."""
        logger.warning("Erased text is still in %s: %s", self._embedded.path, error)
        self._next_attempt = time.monotonic() + (
            _RETRY_SECONDS if error.retryable else float("inf")
        )

    def _start_timer(self) -> None:
        if self._timer is None:
            self._timer = threading.Timer(_WAIT_SECONDS, self.close)
            self._timer.daemon = True
            with suppress(RuntimeError):  # Python 3.12 starts no threads while it exits.
                self._timer.start()
