"""Picks the reader for a text. A base model that is missing is fetched behind the caller."""

import logging
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple

from ..core.background import in_background
from ..core.errors import UnavailableError
from ..encoding.bases import ENGLISH, MULTILINGUAL, Base
from ..encoding.files import find_model, model_on_disk
from ..text.sentences import Span
from .reader import Reader, Tagged

logger = logging.getLogger("langchain_slowave")

_LEAST_FOREIGN_BYTES = 20
"""A greeting or a name in another language is not worth a download."""
_RETRY_SECONDS = 300

# Keyed by process: a forked child has neither its parent's threads nor a usable lock.
_loads: dict[tuple[int, Base], tuple[Future[Reader], float]] = {}
_starting: dict[int, threading.Lock] = {}


class Read(NamedTuple):
    sentences: list[list[Tagged]] | None
    """The parts of each; None while the base model is missing."""
    base: Base

    @property
    def parts(self) -> list[Tagged]:
        return [part for sentence in self.sentences or () for part in sentence]


class Readers:
    def __init__(self, folder: str | None = None) -> None:
        """`folder` is the embedder's, which may be a copy of a base model."""
        self._folder = folder

    def read(
        self,
        text: str,
        spans: Sequence[Span],
        *,
        is_reply: bool = False,
        question: str | None = None,
    ) -> Read:
        if (english := self.reader(ENGLISH)) is None:
            return Read(None, ENGLISH)
        read = Read(english.read(text, spans, is_reply=is_reply, question=question), ENGLISH)
        sizes = [(len(text[a:b].encode()), is_foreign) for a, b, _, is_foreign in read.parts]
        foreign = sum(size for size, is_foreign in sizes if is_foreign)
        is_worth_it = foreign >= _LEAST_FOREIGN_BYTES or (os.getpid(), MULTILINGUAL) in _loads
        if not is_worth_it or 2 * foreign < sum(size for size, _ in sizes):
            return read
        other = self.reader(MULTILINGUAL)
        sentences = other.read(text, spans, is_reply=is_reply, question=question) if other else None
        return Read(sentences, MULTILINGUAL)

    def reader(self, base: Base) -> Reader | None:
        """It waits for a model that is on disk to load, and never for a download."""
        load = self._load(base)
        if not load.done() and model_on_disk(base, self._folder) is None:
            return None
        return None if load.exception() else load.result()

    def warm_up(self, base: Base) -> None:
        """Raises if the model cannot be had."""
        self._load(base, is_urgent=True).result()

    def _load(self, base: Base, *, is_urgent: bool = False) -> Future[Reader]:
        key = os.getpid(), base
        with _starting.setdefault(key[0], threading.Lock()):
            load, began = _loads.get(key, (None, 0.0))
            is_due = is_urgent or time.monotonic() - began > _RETRY_SECONDS
            if load is None or (load.done() and load.exception() and is_due):
                _loads[key] = in_background(lambda: self._fetch(base)), time.monotonic()
            return _loads[key][0]

    def _fetch(self, base: Base) -> Reader:
        try:
            return Reader(
                base, *(model_on_disk(base, self._folder) or find_model(base.model, None))
            )
        except Exception as error:
            cause = error.__cause__ or error
            message = (
                f"could not get {base.model}, on which the {base.name} reader runs "
                f"({type(cause).__name__}: {str(cause).strip().partition(chr(10))[0]}). Until it "
                "is in the Hugging Face cache, its sentences are shown only when they match."
            )
            logger.warning("%s", message)
            raise UnavailableError(message) from error
