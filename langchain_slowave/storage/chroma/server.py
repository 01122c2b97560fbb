"""A Chroma client that the application supplies: a server's, or an in-memory one."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from weakref import WeakValueDictionary

import httpx
from chromadb.api import ClientAPI
from chromadb.errors import ChromaError

from ...core.background import in_background
from ...core.errors import ForbiddenError, IncompatibleStoreError, UnavailableError
from .backend import Backend, T
from .errors import CollectionGone, translated_errors

_MOST_CALLS_PER_COLLECTION = 8
"""Chroma Cloud allows 10."""
_FIRST_BACKOFF_SECONDS, _MOST_BACKOFF_SECONDS = 0.1, 2.0
_PATIENCE_SECONDS, _PROBE_SECONDS, _MOST_PROBES = 0.25, 3.0, 32
_DENIED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_REFUSED = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.PAYMENT_REQUIRED,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


@dataclass
class _Call:
    timeout: float
    status: int | None = None
    """Of the latest answer. Chroma's client drops it for any that is not in its own format."""


_current_call: ContextVar[_Call | None] = ContextVar("slowave_chroma_call", default=None)


class Server(Backend):
    # A server killed while it saves an index needs `check` on its folder, so saves stay rare.
    sync_threshold = 1000

    def __init__(self, client: ClientAPI, timeout: float) -> None:
        self._handles = {}
        self._client = client
        self._timeout = timeout
        self._slots: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._slots_lock = threading.Lock()
        self._is_silent = False
        """Whether a request has gone unanswered, and none has been answered since."""
        self._probes = threading.Semaphore(_MOST_PROBES)
        _watch_requests(client)

    def call(self, action: Callable[[ClientAPI], T], *, name: str = "", writes: bool = False) -> T:
        if self._is_silent:
            self._require_sign_of_life()
        deadline = time.monotonic() + self._timeout
        with self._slots_lock:
            slots = self._slots.setdefault(name, threading.Semaphore(_MOST_CALLS_PER_COLLECTION))
        if not slots.acquire(timeout=self._timeout):
            raise self._no_answer()
        try:
            with translated_errors():
                return self._with_backoff(action, deadline)
        finally:
            slots.release()

    def require_database(self) -> None:
        try:
            self.call(lambda client: client.set_database(client.database))
        except CollectionGone as error:
            raise IncompatibleStoreError(
                f"The Chroma server no longer has this store's database ({error.__cause__}) "
                "Restore it, or create it again to begin with no memories."
            ) from None

    def _require_sign_of_life(self) -> None:
        """Only the first caller waits out a hung server. A slow answer still ends the outage."""

        def probe() -> None:
            _current_call.set(call := _Call(min(self._timeout, _PROBE_SECONDS)))
            with suppress(Exception):
                self._client.count_collections()
            self._is_silent &= call.status is None
            self._probes.release()

        if self._probes.acquire(blocking=False):
            wait([in_background(probe)], _PATIENCE_SECONDS)
        if self._is_silent:
            raise self._no_answer()

    def _with_backoff(self, action: Callable[[ClientAPI], T], deadline: float) -> T:
        pause = _FIRST_BACKOFF_SECONDS
        while True:
            call = _Call(max(deadline - time.monotonic(), _FIRST_BACKOFF_SECONDS))
            token = _current_call.set(call)
            try:
                return action(self._client)
            except httpx.TimeoutException:
                self._is_silent = True
                raise self._no_answer() from None
            except Exception as error:
                status = call.status or (error.code() if isinstance(error, ChromaError) else None)
                if status != HTTPStatus.TOO_MANY_REQUESTS or time.monotonic() + pause > deadline:
                    _raise_if_lasting(status, error)
                    raise
                time.sleep(random.uniform(pause / 2, pause))
                pause = min(2 * pause, _MOST_BACKOFF_SECONDS)
            finally:
                _current_call.reset(token)

    def _no_answer(self) -> UnavailableError:
        return UnavailableError(
            f"The Chroma server did not answer within {self._timeout:g} seconds"
        )


def _raise_if_lasting(status: int | None, error: Exception) -> None:
    """Trying again does not help with these."""
    cause = f"HTTP {status}: {str(error)[:200]}"
    if status in _DENIED:
        raise ForbiddenError(
            f"The Chroma server refused this client's credentials ({cause}). Check its token, "
            "tenant and database."
        ) from error
    if status in _REFUSED:
        raise IncompatibleStoreError(
            f"The Chroma server refused a request ({cause}). Check its quotas and its version."
        ) from error


def _watch_requests(client: ClientAPI) -> None:
    """Chroma's HTTP client has no timeout, and no public way to set one.

    These hooks act only during a call of ours, so the application's own requests are as before.
    """
    session: Any = getattr(getattr(client, "_server", None), "_session", None)
    if session is not None and _limit_wait not in session.event_hooks["request"]:
        session.event_hooks["request"].append(_limit_wait)
        session.event_hooks["response"].append(_note_status)


def _limit_wait(request: httpx.Request) -> None:
    if call := _current_call.get():
        call.status = None
        request.extensions["timeout"] = httpx.Timeout(call.timeout).as_dict()


def _note_status(response: httpx.Response) -> None:
    if call := _current_call.get():
        call.status = response.status_code
