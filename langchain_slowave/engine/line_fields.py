"""Checks an exported entry's fields as strictly as any other write: files get edited by hand."""

import re
from base64 import b64decode
from dataclasses import MISSING, fields
from functools import cache
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Field, create_model

from ..core.errors import InvalidInputError
from ..core.limits import MAX_LINKS, MAX_TEXT_CHARS
from ..core.records import (
    Assessment,
    Entry,
    Erasure,
    Memory,
    Procedure,
    Retirement,
    Revision,
    VaultDocument,
)
from ..core.requests import Request
from ..core.secrets import MASK, mask_secrets
from ..core.values import AnyCase, Label, Moment, OneToFive, SmallJson, Text, clean_text, parse
from ..core.vocabulary import MemoryVerdict
from .erasure import FORGOTTEN

_KINDS: dict[str, tuple[type[Entry], str]] = {
    "memory": (Memory, r"sch_\d{1,19}"),
    "procedure": (Procedure, r"proc_\d{1,19}"),
    "revision": (Revision, r"evt_\d{1,19}"),
    "retirement": (Retirement, r"evt_\d{1,19}"),
    "assessment": (Assessment, r"fb_[0-9a-f]{1,32}"),
    "document": (VaultDocument, r"doc_[a-z]+"),
    "erasure": (Erasure, r"evt_\d{1,19}"),
}
_NEVER_IMPORTED = ("kind", "trace", "retired", "targets")
_MASKED = ("content", "goal", "summary", "context", "outcome_summary", "verification_summary")
_MARKERS = re.compile(f"({re.escape(MASK)}|{re.escape(FORGOTTEN)})")
# These keep any one entry within a single transaction.
_MOST_IDS = 100_000
_MOST_SIGNATURE_CHARS = 65_536

_Ids = Annotated[tuple[Annotated[Label, Field(max_length=64)], ...], Field(max_length=_MOST_IDS)]
_Signature = Annotated[
    str,
    Field(max_length=_MOST_SIGNATURE_CHARS),
    AfterValidator(lambda text: b64decode(text, validate=True)),
]
_CHECKS: dict[str, Any] = {
    **dict.fromkeys([*_MASKED, "done_when"], Text),
    **dict.fromkeys(["steps", "caveats"], tuple[Text, ...]),
    **dict.fromkeys(["created_at", "occurred_at", "expires_at"], Moment),
    **dict.fromkeys(["importance", "priority"], OneToFive),
    **dict.fromkeys(["copies", "message_keys"], _Ids),
    "links": Annotated[tuple[Label, ...], Field(max_length=MAX_LINKS * MAX_LINKS)],
    "metadata": SmallJson,
}
# It joins a procedure's other fields, so it may be somewhat longer than they are allowed to be.
_ProcedureText = Annotated[
    str,
    Field(max_length=3 * MAX_TEXT_CHARS),
    BeforeValidator(lambda text: clean_text(text) if isinstance(text, str) else text),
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
    checked = parse(_model(kind), line)
    values = {name: getattr(checked, name) for name in checked.model_fields_set}
    entry = record(trace=values.pop("signature", b""), **values)
    if not re.fullmatch(id_pattern, entry.id, re.ASCII):
        raise InvalidInputError(f"id is not that of an exported {kind}: {entry.id[:40]!r}")
    if isinstance(entry, Revision) and line.get("assigned_to") == "":
        entry.assigned_to = ""
    _settle(entry)
    return entry


@cache
def _model(kind: str) -> type[Request]:
    """The record's own fields, each with the check that the engine's methods apply to it."""
    record = _KINDS[kind][0]
    definitions: dict[str, Any] = {}
    for field in fields(record):
        if field.name not in _NEVER_IMPORTED:
            is_label = field.type in (str, str | None)
            check = _CHECKS.get(field.name, Label if is_label else Annotated[field.type, AnyCase])
            definitions[field.name] = check, ... if field.default is MISSING else field.default
    if record is Assessment:
        definitions["signature"] = _Signature, ""
    if record is Procedure:
        definitions["content"] = _ProcedureText, ""
    return create_model(kind, __base__=Request, **definitions)


def _settle(entry: Entry) -> None:
    """Apply the rules that span fields."""
    match entry:
        case Memory(is_thread_summary=True):
            entry.content = ""
        case Memory() | Procedure() | VaultDocument() if not entry.content:
            raise InvalidInputError("content: must not be blank")
        case Memory(is_claim=True):
            if entry.type == "task":
                entry.status = entry.status or "todo"
        case Memory():
            _mask(entry)
        case Procedure():
            if sum(map(len, [*entry.steps, *entry.caveats])) > MAX_TEXT_CHARS:
                raise InvalidInputError(
                    f"procedure is past the limit of {MAX_TEXT_CHARS:,} characters"
                )
            _mask(entry)
            entry.steps = tuple(map(_masked, entry.steps))
            entry.caveats = tuple(map(_masked, entry.caveats))
        case VaultDocument():
            entry.id = f"doc_{entry.name}"
        case Assessment():
            if entry.target.startswith("sch_") and entry.verdict not in get_args(MemoryVerdict):
                raise InvalidInputError("verdict: a memory is used, irrelevant or stale")
            _mask(entry)


def _mask(entry: Entry) -> None:
    for name in _MASKED:
        if text := getattr(entry, name, None):
            setattr(entry, name, _masked(text))


def _masked(text: str) -> str:
    """A second masking would take a marker for a password, so markers are stepped over."""
    return "".join(map(mask_secrets, _MARKERS.split(text)))
