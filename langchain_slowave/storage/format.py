"""How entries become Chroma records, within Chroma Cloud's quotas. See docs/storage.md."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pybase64
from pydantic import TypeAdapter
from pydantic_core import from_json

from ..core.errors import IncompatibleStoreError
from ..core.header import FORMAT_VERSION
from ..core.records import Entry, Memory, TaggedEntry

PAGE = 300
"""Records in one request or result."""
VALUE_BYTES = 4096
DOCUMENT_BYTES = 16_384
_SMALL_VALUE_BYTES = 960
"""Chroma indexes every value, and SQLite gives a longer one a whole page to itself."""

_ENTRY_KEYS = tuple(f"entry{n}" for n in range(8))
_TRACE_KEYS = tuple(f"trace{n}" for n in range(20))

ERASED_METADATA: dict[str, Any] = {**dict.fromkeys(_ENTRY_KEYS + _TRACE_KEYS), "erased": True}
"""In an update, None removes a key."""

ENTRY: TypeAdapter[Entry] = TypeAdapter(TaggedEntry)


@dataclass(slots=True)
class Part:
    """One Chroma record. An entry takes one, or several if it is large."""

    document: str
    metadata: dict[str, Any]


def check_format(version: object) -> None:
    if version not in range(1, FORMAT_VERSION + 1):
        raise IncompatibleStoreError(
            f"The store has format {version}, and this release reads formats up to "
            f"{FORMAT_VERSION}. Upgrade langchain-slowave. The store was left untouched."
        )


def pages(items: Sequence[Any], size: int = PAGE) -> Iterator[list[Any]]:
    return (list(items[start : start + size]) for start in range(0, len(items), size))


def cut_text(text: str, most_bytes: int) -> list[str]:
    """Cut text into pieces of at most so many UTF-8 bytes."""
    pieces, start = [], 0
    while start < len(text):
        piece = text[start : start + most_bytes].encode()[:most_bytes].decode(errors="ignore")
        pieces.append(piece)
        start += len(piece)
    return pieces


def join_values(metadata: Mapping[str, Any], keys: Sequence[str]) -> str:
    """Join what `cut_text` spread over numbered keys."""
    text = ""
    for key in keys:
        if key not in metadata:
            break
        text += metadata[key]
    return text


def entry_json(entry: Entry, content: str = "") -> str:
    """Every field but the text and the trace, leaving out those at their default."""
    bare = replace(entry, content=content, trace=b"")
    return f'{{"kind":"{entry.kind}",{ENTRY.dump_json(bare, exclude_defaults=True).decode()[1:]}'


def to_parts(entry: Entry) -> list[Part]:
    # Chroma's search index of a document is three times its size. Replies are most of a chat's
    # text and have no vector to be searched by either, so they stay with the other fields.
    is_reply = isinstance(entry, Memory) and entry.role == "ai"
    document, with_fields = ("", entry.content) if is_reply else (entry.content, "")
    parts = [Part(text, {}) for text in cut_text(document, DOCUMENT_BYTES)]
    payloads = (
        (_ENTRY_KEYS, entry_json(entry, with_fields)),
        (_TRACE_KEYS, pybase64.b64encode_as_string(entry.trace)),
    )
    for keys, payload in payloads:
        is_small = len(payload.encode()) < _SMALL_VALUE_BYTES * (len(keys) - 1)
        for number, value in enumerate(
            cut_text(payload, _SMALL_VALUE_BYTES if is_small else VALUE_BYTES)
        ):
            place, slot = divmod(number, len(keys))
            if place == len(parts):
                parts.append(Part("", {}))
            parts[place].metadata[keys[slot]] = value
    for number, part in enumerate(parts[1:], start=1):
        part.metadata["part"] = number
    if len(parts) > 1:
        parts[0].metadata["parts"] = len(parts)
    return parts


def from_parts(parts: Sequence[Part]) -> Entry | None:
    """The entry, or None if it has been erased."""
    content = fields = trace = ""
    for part in parts:
        if "erased" in part.metadata:
            return None
        content += part.document
        fields += join_values(part.metadata, _ENTRY_KEYS)
        trace += join_values(part.metadata, _TRACE_KEYS)
    payload = {"content": content, "trace": pybase64.b64decode(trace, validate=True)}
    entry: Entry = ENTRY.validator.validate_python(payload | upgraded(from_json(fields)))
    return entry


def upgraded(fields: dict[str, Any]) -> dict[str, Any]:
    """An entry's fields as this format has them. In format 1, `echo_of` also hid its message."""
    if fields.pop("goes_on", False):
        fields["goes_on_in"] = 2
    if (original := fields.pop("echo_of", None)) and fields.get("role") == "ai":
        fields["drew_on"] = [original]
    return fields
