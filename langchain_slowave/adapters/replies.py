"""The engine's results as plain JSON, and the provenance of what adapters write."""

import json
import logging
import re
from collections.abc import Container
from typing import Any

from langchain_core.documents import Document
from pydantic import BaseModel

from .. import __version__
from ..core.requests import Source
from ..core.results import Activation, MemoryView
from ..core.validation import OptionalLabel, checked
from ..core.vocabulary import SourceKind
from ..display.tables import correction_note

logger = logging.getLogger(__name__)


def as_json(result: BaseModel) -> dict[str, Any]:
    return result.model_dump(mode="json", exclude_none=True)


def for_model(reply: dict[str, Any]) -> str:
    return json.dumps(_shortened(reply), ensure_ascii=False, separators=(",", ":"))


def _shortened(value: Any) -> Any:
    """A model has no use for a memory's seconds, or for the name of what wrote it."""
    if isinstance(value, list):
        return list(map(_shortened, value))
    if not isinstance(value, dict):
        return value
    if "provenance" not in value:
        return {name: _shortened(item) for name, item in value.items()}
    origin = {k: v for k, v in value["provenance"].items() if not k.startswith("integration")}
    minute = re.sub(r"(T\d\d:\d\d):[\d.]+", r"\1", value["occurred_at"])
    return value | {"provenance": origin, "occurred_at": minute}


def activation_json(activation: Activation, visible: Container[str] | None) -> dict[str, Any]:
    """`visible` holds the scopes that the reader may learn of; None means all of them."""
    shown = []
    for warning in activation.warnings:
        if visible is not None:
            logger.warning("%s: %s", warning.code, warning.message)
        if visible is None or warning.scope in visible:
            shown.append({"code": warning.code, "message": warning.message})
    return as_json(activation) | {"warnings": shown}


@checked
def source_of(kind: SourceKind, agent: OptionalLabel) -> Source:
    return Source(
        source_kind=kind,
        integration="langchain-slowave",
        integration_version=__version__,
        agent=agent,
    )


def as_document(memory: MemoryView) -> Document:
    fields = as_json(memory)
    # A chain passes on the text alone, so the text must not mislead without its metadata.
    text = " ".join(filter(None, [memory.after, memory.in_answer_to, fields.pop("content")]))
    notes = "".join(f" [{correction_note(one)}]" for one in memory.corrections or ())
    return Document(text + notes, id=memory.memory_id, metadata=fields)
