"""Runs a call on a thread that can be abandoned, which a pool's cannot."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(action: Callable[[], T]) -> Future[T]:
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(action())
        except BaseException as error:
            answer.set_exception(error)

    try:
        threading.Thread(target=run, name="slowave", daemon=True).start()
    except RuntimeError:
        run()  # Python 3.12 starts no threads while it exits.
    return answer
