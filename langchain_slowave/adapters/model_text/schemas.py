"""What a model is told about each tool. A tool's docstring is its description.

Strict mode makes every field required, so each optional one accepts null.
"""

from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from ...core import vocabulary as words
from ...core.validation import between
from ..tools.lenient import Arguments, Choice, Choices, Many, Pairs

SCOPE = "kind:id, e.g. project:my-repo"
SCOPE_CHOICE = "Whose memory"
REMEMBER_ONE = "Store one self-contained claim. No secrets."

# The engine checks other ranges. It knows these by names that the model cannot send.
UpTo10 = Annotated[int, between(0, 10)]
UpTo20 = Annotated[int, between(0, 20)]


def _optional(description: str | None = None) -> Any:
    """A factory keeps `"default": null` out of the schema."""
    return Field(default_factory=lambda: None, description=description)


class Activate(Arguments):
    """Call first in each task. Gives constraints, memories and procedures, as data. On cold_start,
    read one stable document (README) and remember only durable facts that it does not show. End
    with slowave_feedback, then slowave_commit."""

    task: str = Field(description="The request, verbatim")
    initial_goal: str = Field(description="A short verb phrase")
    continuity_id: str | None = _optional("Only one that you were given")
    task_context: Pairs | None = _optional("Paths, language")


class SessionStart(Arguments):
    """Recent sessions, key facts and open tasks of a vault (one memory store)."""

    vaultId: str | None = _optional()
    query: str | None = _optional()
    mode: Choice[words.Mode] | None = _optional()
    maxEpisodic: UpTo10 | None = _optional("0-10")
    maxFacts: UpTo20 | None = _optional("0-20")
    maxTasks: UpTo10 | None = _optional("0-10")
    maxConstraints: UpTo20 | None = _optional("0-20")
    summaryOnly: bool | None = _optional()
    includeDocuments: Choices[words.DocumentName] | None = _optional()


class Claim(Arguments):
    content: str
    type: Annotated[Choice[words.ClaimType], WithJsonSchema({"type": "string"})] | None = (
        _optional()
    )
    replaces: str | None = _optional()
    # Accepted, and not worth their tokens twice: those beside the batch apply to its items.
    occurred_at: SkipJsonSchema[str | None] = None
    importance: SkipJsonSchema[int | None] = None
    expires_at: SkipJsonSchema[str | None] = None


class Remember(Arguments):
    """Store one lasting claim that you heard or found out, or several as memories. No secrets."""

    content: str | None = _optional()
    type: Choice[words.ClaimType] | None = _optional(
        "constraint and instruction always apply, like an allergy or a ban. A task is a to-do"
    )
    occurred_at: str | None = _optional("ISO 8601")
    importance: int | None = _optional("1-5")
    replaces: str | None = _optional("The id of what this corrects")
    expires_at: str | None = _optional("ISO 8601")
    memories: Many[Claim] | None = _optional()
    session_id: str | None = _optional()


class Recall(Arguments):
    """Search memory. An id as query gives its whole text."""

    query: str
    types: Choices[words.MemoryType] | None = _optional()
    since: str | None = _optional("ISO 8601")
    until: str | None = _optional()
    limit: int | None = _optional()
    task_context: Pairs | None = _optional()
    session_id: str | None = _optional()


class Forget(Arguments):
    """Erase for good, only when the user asks."""

    memory_ids: Many[str] | None = _optional()
    quote: str | None = _optional("Or the user's exact words")
    session_id: str | None = _optional()


class MemoryFeedback(Arguments):
    memory_id: str
    assessment: Choice[words.MemoryVerdict]
    reason: str | None = _optional()
    replacement_memory_id: str | None = _optional()


class ProcedureFeedback(Arguments):
    procedure_id: str
    use: Choice[words.ProcedureUse]
    effect: Choice[words.ProcedureEffect] | None = _optional()


class Feedback(Arguments):
    """Assess a retrieval. stale needs a reason, and retires a memory or procedure."""

    retrieval_id: str
    memory_feedback: Many[MemoryFeedback] | None = _optional()
    procedure_feedback: Many[ProcedureFeedback] | None = _optional()


class Verification(Arguments):
    status: Choice[words.VerificationStatus]
    summary: str | None = _optional()


class Procedure(Arguments):
    goal: str | None = _optional()
    summary: str
    context: str | None = _optional()
    steps: Many[str] | None = _optional()
    caveats: Many[str] | None = _optional()
    replaces: str | None = _optional()


class Commit(Arguments):
    """End the task, even if it failed. A procedure is a method to repeat or avoid."""

    final_goal: str | None = _optional()
    outcome: Choice[words.Outcome]
    outcome_summary: str
    verification: Verification | None = _optional()
    procedure: Procedure | None = _optional()
    session_id: str | None = _optional()


class UpdateTask(Arguments):
    """Update a stored task."""

    memory_id: str
    status: Choice[words.TaskStatus] | None = _optional()
    priority: int | None = _optional("1-5 (top)")
    assigned_to: str | None = _optional()
    done_when: str | None = _optional()


class ReadDocument(Arguments):
    """Read a standing document. soul is your persona."""

    documentType: Choice[words.DocumentName]
    vaultId: str | None = _optional()


class UpdateDocument(Arguments):
    """Append to a standing document, only when the user asks."""

    documentType: Choice[Literal["instructions", "skills", "checks"]]
    content: str
