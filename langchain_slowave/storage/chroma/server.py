"""A Chroma client that the application supplies: a server's, or an in-memory one."""

import threading
from collections.abc import Callable

from chromadb.api import ClientAPI

from ...core.background import in_background
from ...core.errors import UnavailableError
from .backend import Backend, T, translated_errors

_MOST_CALLS_IN_FLIGHT = 64


class Server(Backend):
    # A server killed while it saves an index needs `check` on its folder, so saves stay rare.
    sync_threshold = 1000

    def __init__(self, client: ClientAPI, timeout: float) -> None:
        super().__init__()
        self._client = client
        self._timeout = timeout
        self._slots = threading.Semaphore(_MOST_CALLS_IN_FLIGHT)

    def call(self, action: Callable[[ClientAPI], T], *, name: str = "", writes: bool = False) -> T:
        def ask() -> T:
            try:
                with translated_errors():
                    return action(self._client)
            finally:
                self._slots.release()

        try:
            if not self._slots.acquire(timeout=self._timeout):
                raise TimeoutError
            # Chroma's HTTP client has no timeout of its own.
            return in_background(ask).result(self._timeout)
        except TimeoutError:
            raise UnavailableError(
                f"The Chroma server did not answer within {self._timeout:g} seconds"
            ) from None
