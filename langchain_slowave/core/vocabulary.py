"""The closed sets of names that tools, methods and stored records share."""

from typing import Literal

ClaimType = Literal[
    "fact",
    "preference",
    "decision",
    "constraint",
    "instruction",
    "lesson",
    "warning",
    "open_question",
    "task",
    "artifact",
]
MemoryType = Literal[ClaimType, "message", "episode"]
SourceKind = Literal["application", "agent", "conversation", "import"]
Role = Literal["human", "ai"]
Pathway = Literal["direct", "associated", "context_reinstatement"]
Mode = Literal["default", "planning", "incident", "handoff", "deep", "minimal", "none"]
DocumentName = Literal["soul", "instructions", "skills", "checks"]
TaskStatus = Literal["backlog", "todo", "in_progress", "blocked", "done"]
Outcome = Literal["success", "partial", "failure", "unknown"]
VerificationStatus = Literal["verified", "partially_verified", "unverified"]
MemoryVerdict = Literal["used", "irrelevant", "stale"]
ProcedureUse = Literal["used", "not_used"]
ProcedureEffect = Literal["helped", "no_effect", "harmed", "unknown"]
TagName = Literal[
    "lasting", "changed", "private", "temporary", "one_off", "not_theirs", "social", "outcome"
]
