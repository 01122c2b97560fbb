"""The four vault documents."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated

from ...core.errors import InvalidInputError, NotFoundError
from ...core.limits import MAX_TEXT_CHARS
from ...core.records import Entry, VaultDocument
from ...core.results import Document
from ...core.validation import AnyCase, Scope, Text, checked
from ...core.vocabulary import DocumentName
from ..retrieval.briefing import as_document, find_document
from ..state.scope_state import ScopeState
from ..workspace import Workspace

_Name = Annotated[DocumentName, AnyCase]


@checked
def read_document(
    workspace: Workspace, name: _Name, *, scope: Scope, shared_scopes: Sequence[Scope]
) -> Document:
    with workspace.reading(scope, shared_scopes) as views:
        document = find_document(views, name)
    if document is None:
        raise NotFoundError(f"This vault has no {name} document.")
    return document


@checked
def write_document(
    workspace: Workspace,
    name: _Name,
    content: Text,
    *,
    scope: Scope,
    append: bool,
    shared_scopes: Sequence[Scope],
) -> Document:
    inherited = None
    if append and shared_scopes:
        with workspace.reading(scope, shared_scopes) as views:
            inherited = find_document(views, name)

    def plan(state: ScopeState) -> tuple[list[Entry], VaultDocument]:
        current = state.documents.get(name)
        text = content
        if append and (base := current or inherited):
            # A retried append finds its text already there.
            is_there = f"\n\n{base.content}".endswith(f"\n\n{content}")
            text = base.content if is_there else f"{base.content}\n\n{content}"
        if len(text) > MAX_TEXT_CHARS:
            raise InvalidInputError(
                f"The {name} document would be past the limit of {MAX_TEXT_CHARS:,} characters"
            )
        if current is not None and current.content == text:
            return [], current
        now = datetime.now(UTC)
        document = VaultDocument(id=f"doc_{name}", created_at=now, name=name, content=text)
        return [document], document

    return as_document(workspace.write(scope, plan), None)
