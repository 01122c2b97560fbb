"""A scope as this worker holds it in memory."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ...core.errors import SlowaveError, UnavailableError
from ...core.records import Entry
from .scope_state import ScopeState

if TYPE_CHECKING:
    from ...storage.store import Store


class ScopeView:
    """`log` is used inside `using_log`, and `state` inside `locked`, which is entered second.

    They are two locks, so that a write which waits for the store holds up no reader.
    """

    def __init__(self, store: "Store", scope: str) -> None:
        self.scope = scope
        self.log = store.log(scope)
        self.state = ScopeState()
        self.version = 0
        """Changes whenever the state does."""
        self.counted_bytes = 0
        self.has_unfinished_erasure = False
        self._store = store
        self._log_lock, self._state_lock = threading.RLock(), threading.RLock()
        self._stamp: object = None
        self._was_interrupted = False
        self._failure: tuple[float, str] = (0.0, "")

    @property
    def looking_is_free(self) -> bool:
        """Whether `catch_up` can tell that nothing has changed without asking Chroma."""
        return self._store.backend.has_stamps

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._state_lock, self._minding_interruptions():
            yield

    @contextmanager
    def using_log(self) -> Iterator[None]:
        asked_at = time.monotonic()
        with self._log_lock, self._minding_interruptions():
            # Callers that queued behind a timeout share it, instead of each waiting in turn.
            failed_at, cause = self._failure
            if failed_at > asked_at:
                raise UnavailableError(cause)
            yield

    def catch_up(self) -> None:
        is_sound = self._stamp is not None and not self._was_interrupted
        if is_sound and self._stamp == self.log.current_stamp():
            return
        with self.using_log(), self.sharing_failure():
            if self._was_interrupted:
                self.log, self._stamp = self._store.log(self.scope), None
                self._was_interrupted = False
            restarted, entries = self.log.read_new()
            if restarted:
                self.has_unfinished_erasure = self.log.has_garbage
            self._apply(entries, restarted=restarted)

    def try_append(self, entries: Sequence[Entry]) -> bool:
        """False if the log has changed since it was read."""
        with self.using_log(), self.sharing_failure():
            if not self.log.try_append(entries):
                return False
            self._apply(entries)
            if self.log.has_garbage:
                self.log.sweep()
            return True

    def sweep(self) -> None:
        """Blank what was erased, as its worker may have died between announcing it and doing it."""
        with self.using_log(), self._store.backend.exclusive():
            self.catch_up()
            self.log.sweep()
            self.has_unfinished_erasure = False

    @contextmanager
    def sharing_failure(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError as error:
            self._failure = time.monotonic(), str(error)
            raise

    def _apply(self, entries: Sequence[Entry], *, restarted: bool = False) -> None:
        if restarted or entries:
            with self.locked():
                self.state = ScopeState() if restarted else self.state
                self.state.apply(entries)
                self.version += 1
        self._stamp = self.log.stamp

    @contextmanager
    def _minding_interruptions(self) -> Iterator[None]:
        """After Ctrl-C or a signal's error, the state may be half changed, so it is read again."""
        try:
            yield
        except (SlowaveError, GeneratorExit):
            raise
        except BaseException:
            self._was_interrupted = True
            raise


def catch_up(views: Sequence[ScopeView]) -> None:
    for view in views:
        view.catch_up()


@contextmanager
def held_still(views: Sequence[ScopeView]) -> Iterator[None]:
    with ExitStack() as locks:
        # Every caller takes them in the same order, so none can deadlock.
        for view in sorted(views, key=lambda view: view.scope):
            locks.enter_context(view.locked())
        yield
