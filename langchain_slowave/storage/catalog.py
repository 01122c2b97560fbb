"""What is true of the whole store: its header, and which scopes it holds."""

import re
from contextlib import suppress
from dataclasses import asdict, replace
from operator import methodcaller
from typing import Any

from ..core.header import FORMAT_VERSION, Header
from ..core.scopes import family_key, scope_key
from .chroma.backend import Backend
from .chroma.errors import CollectionGone
from .chroma.files import COLLECTION_PREFIX
from .format import PAGE, check_format, cut_text, join_values

STORE_COLLECTION = f"{COLLECTION_PREFIX}store"

_SCOPE_COLLECTION = re.compile(rf"{COLLECTION_PREFIX}[a-z0-9-]*-[0-9a-f]{{32}}-g(\d+)")
_COLLECTION_VALUE_BYTES = 256
_SCOPE_KEYS = ("scope", *(f"scope{n}" for n in range(1, 9)))
_MOST_LOOKALIKES = 5


def collection_name(scope: str, generation: int) -> str:
    # Only the kind is spelled out: an id may be personal, and names turn up in logs.
    kind = re.sub(r"[^a-z0-9]+", "-", scope.partition(":")[0].lower())[:24]
    return f"{COLLECTION_PREFIX}{kind}-{scope_key(scope)}-g{generation}"


def lookalikes_key(scope: str) -> str:
    """The key of the stamp that changes when a scope of this one's family is made or dropped."""
    return family_key(scope)[::-1]


class Catalog:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def header(self) -> Header | None:
        """None until the first memory is written."""
        if collection := self._backend.find(STORE_COLLECTION):
            return _read_header(collection.metadata)
        self._backend.require_database()
        return None

    def establish(self, header: Header) -> Header:
        """Write the header unless there is one, and return the one that stands."""
        return self.header() or _read_header(
            self._backend.create(STORE_COLLECTION, asdict(header)).metadata
        )

    def replace_header(self, header: Header) -> None:
        self._backend.mark_format()
        metadata = asdict(replace(header, format=FORMAT_VERSION))
        self._backend.on(
            STORE_COLLECTION, lambda store: store.modify(metadata=metadata), writes=True
        )

    def raise_format(self) -> None:
        """From now on, an earlier release is refused when it opens the store or loads a scope."""
        with self._backend.exclusive():
            if (header := self.header()) and header.format < FORMAT_VERSION:
                self._backend.mark_format()
                self.replace_header(replace(header, format=FORMAT_VERSION))

    def create_scope(self, scope: str, header: Header) -> None:
        if header.format < FORMAT_VERSION:
            self.raise_format()
        self._backend.touch(lookalikes_key(scope))
        self._backend.on(
            STORE_COLLECTION,
            lambda store: store.upsert(
                ids=[scope_key(scope)],
                embeddings=[0.0],
                documents=[scope],
                metadatas=[{"family": family_key(scope)}],
            ),
            writes=True,
        )
        metadata = dict(zip(_SCOPE_KEYS, cut_text(scope, _COLLECTION_VALUE_BYTES), strict=False))
        self._backend.create(
            collection_name(scope, header.generation),
            {
                **metadata,
                "format": FORMAT_VERSION,
                "embedder": header.embedder,
                "fingerprint": header.fingerprint,
                "dimension": header.dimension,
            },
        )

    def has_scope(self, scope: str) -> bool:
        """Whether anything of it is stored, as there may be after a purge that was cut short."""
        if (header := self.header()) is None:
            return False
        listed = methodcaller("get", ids=[scope_key(scope)], include=[])
        return bool(self._backend.on(STORE_COLLECTION, listed)["ids"]) or any(
            map(self._backend.find, _all_copies(scope, header))
        )

    def drop_scope(self, scope: str) -> None:
        with self._backend.exclusive():
            header = self.header()
            self._backend.touch(family_key(scope))
            self._backend.touch(lookalikes_key(scope))
            unlist = methodcaller("delete", ids=[scope_key(scope)])
            self._backend.on(STORE_COLLECTION, unlist, writes=True)
            for name in _all_copies(scope, header) if header else ():
                self._backend.drop(name)

    def scopes(self, generation: int) -> list[str]:
        found: set[str] = set()
        offset = 0
        while page := self._backend.call(methodcaller("list_collections", PAGE, offset)):
            offset += len(page)
            for collection in page:
                ours = _SCOPE_COLLECTION.fullmatch(collection.name)
                if ours and int(ours[1]) == generation:
                    found.add(join_values(collection.metadata, _SCOPE_KEYS))
        return sorted(found)

    def lookalikes(self, scope: str) -> list[str]:
        """Existing scopes that differ from this one only by case or separators."""
        with suppress(CollectionGone):
            family = self._backend.on(
                STORE_COLLECTION,
                lambda store: store.get(
                    where={"family": family_key(scope)},
                    limit=_MOST_LOOKALIKES + 1,
                    include=["documents"],
                ),
            )
            return sorted(set(family["documents"] or []) - {scope})
        return []


def _all_copies(scope: str, header: Header) -> list[str]:
    """The scope's collection, and any that a re-embedding is working on."""
    return [collection_name(scope, header.generation + step) for step in (-1, 0, 1)]


def _read_header(metadata: dict[str, Any]) -> Header:
    fields = dict(metadata or {})
    check_format(fields.get("format"))
    return Header(**fields)
