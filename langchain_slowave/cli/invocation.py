"""One run of a command: the store that its options name, and where it prints."""

import os
import pkgutil
import re
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.errors import InvalidInputError, NotFoundError
from ..core.results import MemoryDetail
from ..core.scopes import check_scope
from ..core.settings import Settings
from ..slowave import DEFAULT_PATH, Slowave
from ..storage.marker import MARKER
from .output import Output

_IMPORTABLE = re.compile(r"[\w.]+:[\w.]+")


@dataclass
class Invocation(ExitStack):
    path: Path | None
    url: str | None
    embeddings: str | None
    timeout: float
    as_json: bool

    def __post_init__(self) -> None:
        super().__init__()
        self.output = Output(self.as_json)
        if self.path is None and self.url is None:
            self.url = os.environ.get("LANGCHAIN_SLOWAVE_URL") or None
            if folder := os.environ.get("LANGCHAIN_SLOWAVE_PATH"):
                self.path = Path(folder)
        self.embeddings = self.embeddings or os.environ.get("LANGCHAIN_SLOWAVE_EMBEDDINGS")

    @property
    def folder(self) -> Path:
        return (self.path or Path(DEFAULT_PATH)).expanduser()

    @cached_property
    def memory(self) -> Slowave:
        """The engine on a store that exists. Opening one that does not would create it."""
        engine = self.new_or_existing
        if self.url is None and not os.path.isfile(self.folder / MARKER):  # noqa: PTH113
            raise NotFoundError(
                f"There is no store at {self.folder}: it holds no {MARKER}. "
                "Name the store with --path or --url."
            )
        return engine

    @cached_property
    def new_or_existing(self) -> Slowave:
        if self.path is not None and self.url is not None:
            raise InvalidInputError("Give either --path or --url, not both.")
        if "://" in str(self.path) or re.match("https?:/", str(self.path)):
            raise InvalidInputError("--path takes a folder. Give a server's address as --url.")
        options: dict[str, Any] = {
            "settings": Settings(timeout_seconds=self.timeout),
            "embeddings": _load_embeddings(self.embeddings),
        }
        if self.url is not None:
            from .remote import connect

            return self.enter_context(Slowave(client=connect(self.url, self.timeout), **options))
        return self.enter_context(Slowave(self.folder, **options))

    def find(self, memory_id: str, scope: str | None) -> tuple[str, MemoryDetail]:
        """A memory and its scope."""
        for name in self.memory.scopes() if scope is None else [scope]:
            with suppress(NotFoundError):
                return name, self.memory.get(memory_id, scope=name)
        raise NotFoundError(f"{scope or 'The store'} has no memory {memory_id}.")

    def absence_of(self, scope: str) -> str | None:
        """What to say about a scope that the store does not hold; None if it does."""
        check_scope(scope)
        if scope in (known := self.memory.scopes()):
            return None
        guesses = "".join(f" Did you mean {name}?" for name in get_close_matches(scope, known, 1))
        return f"The store has no scope {scope}.{guesses}"

    def reading(self, scope: str) -> Slowave:
        """The engine, after a warning if the scope seems mistyped."""
        if absence := self.absence_of(scope):
            self.output.note(absence)
        return self.memory


def _load_embeddings(name: str | None) -> Any:
    if not name or not _IMPORTABLE.fullmatch(name) or Path(name).exists():
        return name or None
    # As under `python -m`, the application's own modules can be named.
    sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
        is_factory = isinstance(found, type) or not hasattr(found, "embed_query")
        return found() if is_factory and callable(found) else found
    except Exception as error:
        raise InvalidInputError(
            f"Cannot load the embeddings {name}: {type(error).__name__}: {error}"
        ) from error
