"""Checks an exported entry's fields as strictly as any other write: files get edited by hand."""

import re
from base64 import b64decode
from dataclasses import MISSING, fields, replace
from functools import cache
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, Field, create_model

from ...core.errors import InvalidInputError
from ...core.fields import rules_of
from ...core.limits import MAX_TEXT_CHARS
from ...core.records import (
    Assessment,
    Entry,
    Erasure,
    Memory,
    Procedure,
    Retirement,
    Revision,
    StoreItem,
    VaultDocument,
    Work,
    with_quotes_changed,
)
from ...core.requests import Request
from ...core.validation import AnyCase, Label, parse
from ...core.vocabulary import MemoryVerdict
from ...storage.format import upgraded
from ...text.secrets import mask_secrets

_KINDS: dict[str, tuple[type[Entry], str]] = {
    "memory": (Memory, r"sch_\d{1,19}"),
    "work": (Work, r"sch_\d{1,19}"),
    "procedure": (Procedure, r"proc_\d{1,19}"),
    "revision": (Revision, r"evt_\d{1,19}"),
    "retirement": (Retirement, r"evt_\d{1,19}"),
    "assessment": (Assessment, r"fb_[0-9a-f]{1,32}"),
    "document": (VaultDocument, r"doc_[a-z]+"),
    "erasure": (Erasure, r"evt_\d{1,19}"),
}
_MOST_SIGNATURE_CHARS = 65_536

_Signature = Annotated[
    str,
    Field(max_length=_MOST_SIGNATURE_CHARS),
    AfterValidator(lambda text: b64decode(text, validate=True)),
]


def read_entry(line: dict[str, Any]) -> Entry:
    """The entry that a line with a `kind` stands for."""
    kind = str(line.pop("kind")).strip().lower()
    if kind not in _KINDS:
        raise InvalidInputError(
            f"kind must be one of {', '.join(_KINDS)}. A new claim has no kind; "
            'it may have a "type", such as "fact".'
        )
    record, id_pattern = _KINDS[kind]
    checked = parse(_model(kind), upgraded(line))
    values = {name: getattr(checked, name) for name in checked.model_fields_set}
    if record is Revision:  # Empty text clears these.
        values |= {name: "" for name in ("assigned_to", "summary") if line.get(name) == ""}
    entry = record(trace=values.pop("signature", b""), **values)
    if not re.fullmatch(id_pattern, entry.id, re.ASCII):
        raise InvalidInputError(f"id is not that of an exported {kind}: {entry.id[:40]!r}")
    return _settled(entry)


@cache
def _model(kind: str) -> type[Request]:
    """The record's own fields, each with the check that the engine's methods apply to it."""
    record = _KINDS[kind][0]
    definitions: dict[str, Any] = {}
    for field in fields(record):
        rules = rules_of(record)[field.name]
        if field.name != "kind" and not rules.internal:
            is_label = field.type in (str, str | None)
            check = rules.check or (Label if is_label else Annotated[field.type, AnyCase])
            definitions[field.name] = check, ... if field.default is MISSING else field.default
    if record is Assessment:
        definitions["signature"] = _Signature, ""
    return create_model(kind, __base__=Request, **definitions)


def _settled(entry: Entry) -> Entry:
    """Apply the rules that span fields."""
    match entry:
        case Work() if entry.type != "episode" or not (
            len(entry.failed) == len(entry.errors) == len(entry.fixes) == len(entry.examples)
        ):
            raise InvalidInputError(
                "work is an episode, with an error, fix and example per failure"
            )
        case Memory(is_thread_summary=True):
            return replace(entry, content="")
        case Memory(item=StoreItem()):
            return replace(entry, key=entry.key or "")
        case Memory() | Procedure() | VaultDocument() if not entry.content:
            raise InvalidInputError("content: must not be blank")
        case Memory(type="task"):
            return replace(entry, status=entry.status or "todo")
        case Memory(is_claim=True) | Revision():
            return entry
        case VaultDocument():
            return replace(entry, id=f"doc_{entry.name}")
        case Procedure() if sum(map(len, [*entry.steps, *entry.caveats])) > MAX_TEXT_CHARS:
            raise InvalidInputError(f"procedure is past the limit of {MAX_TEXT_CHARS:,} characters")
        case Assessment() if entry.target.startswith("sch_"):
            if entry.verdict not in get_args(MemoryVerdict):
                raise InvalidInputError("verdict: a memory is used, irrelevant or stale")
    return with_quotes_changed(entry, mask_secrets)
