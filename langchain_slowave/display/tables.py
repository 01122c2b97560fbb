"""What each result shows, whatever draws it. Cells hold raw text; the renderers escape it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ..core.results import (
    BriefedMemory,
    Briefing,
    Correction,
    Forgotten,
    MemoryDetail,
    MemoryView,
    RecalledMemory,
    RecalledProcedure,
    StoredMemory,
    Vault,
    WorkingSet,
)
from .text import counted, day, minute, one_line, said

_LISTED_CHARS = 200


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    """Secondary text, shown faintly below."""


@dataclass(frozen=True)
class Table:
    """Its last column holds prose and wraps; the others keep their width."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    footer: str = ""
    empty: str = ""
    """Said in place of a table with no rows. Without it, such a table is left out."""


def vault_table(vaults: Sequence[Vault]) -> Table:
    rows = [(f"{vault.memoryCount:,}", one_line(vault.scope, 600)) for vault in vaults]
    return Table("", ("Memories", "Scope"), rows, empty="The store holds no scopes.")


def listing_table(memories: Sequence[StoredMemory], footer: str) -> Table:
    rows = [
        (
            memory.memory_id,
            Cell(memory.type, memory.status or "" if memory.state == "current" else memory.state),
            day(memory.occurred_at),
            one_line(said(memory), _LISTED_CHARS),
        )
        for memory in memories
    ]
    return Table("", ("Id", "Type", "When", "Memory"), rows, footer, empty="No memories.")


def detail_tables(memory: MemoryDetail, scope: str) -> list[Table]:
    fields = {
        "id": memory.memory_id,
        "scope": scope,
        **memory.model_dump(exclude={"memory_id", "provenance", "history", "links"}),
        **memory.provenance.model_dump(),
    }
    facts = [(name.replace("_", " "), _value(v)) for name, v in fields.items() if v is not None]
    history = [
        (minute(step.at), step.event, step.detail or (step.memory_id and f"by {step.memory_id}"))
        for step in memory.history
    ]
    links = [(link.kind.replace("_", " "), link.memory_id) for link in memory.links]
    return [
        Table("", ("Field", "Value"), facts),
        Table(
            "History", ("When", "Event", "Detail"), [(*row[:2], row[2] or "") for row in history]
        ),
        Table("Links", ("Kind", "Memory"), links),
    ]


def working_set_tables(found: WorkingSet) -> list[Table]:
    footer = "More is relevant than fits; a higher limit shows it." if found.more_available else ""
    procedures = [(procedure.outcome, _method(procedure)) for procedure in found.procedures]
    return [
        _recalled_table("Working set", found.memories, footer),
        Table("Procedures", ("Outcome", "Procedure"), procedures),
    ]


def briefing_tables(briefing: Briefing) -> list[Table]:
    context = briefing.sessionContext
    sections = {
        "constraints": "Constraints",
        "activeTasks": "Active tasks",
        "importantFacts": "Important facts",
        "recentSessions": "Recent sessions",
    }
    tables = [
        Table(
            title,
            ("When", "Memory"),
            [(day(memory.occurred_at), _briefed(memory)) for memory in getattr(context, section)],
            f"and {left:,} more" if (left := context.omitted.get(section)) else "",
        )
        for section, title in sections.items()
    ]
    if briefing.queryResults is not None:
        tables.append(_recalled_table("For the query", briefing.queryResults))
    agents = [
        (minute(agent.lastActiveAt), Cell(agent.agent, agent.lastSummary or ""))
        for agent in briefing.recentAgents
    ]
    vaults = vault_table(briefing.vaults)
    return [
        *tables,
        Table("Documents", ("Name", "Text"), list(briefing.documents.items())),
        Table("Recent agents", ("Last active", "Agent"), agents),
        Table("Vaults", vaults.columns, vaults.rows),
    ]


def forgetting_lines(forgotten: Forgotten) -> list[str]:
    lines = []
    for change in forgotten.changes:
        verbs = ("Would erase", "Would edit") if forgotten.dry_run else ("Erased", "Edited")
        kind = "reply" if change.role == "ai" else change.type
        # What has been erased is not printed again, where a terminal or a log would keep it.
        before = f": {one_line(change.before, _LISTED_CHARS)}" if forgotten.dry_run else ""
        after = f"\n    leaving: {one_line(change.after, _LISTED_CHARS)}" if change.after else ""
        lines.append(f"{verbs[change.after is not None]} {change.id} ({kind}){before}{after}")
    return lines or ["Nothing matches."]


def about(memory: MemoryView, *more: str | None) -> str:
    """The line below a memory's text: its id, its type and whatever else is worth a glance."""
    notes = map(correction_note, memory.corrections or ())
    origin = memory.provenance.origin_scope and f"from {memory.provenance.origin_scope}"
    return " · ".join(filter(None, [memory.memory_id, memory.type, *more, origin, *notes]))


def _recalled_table(title: str, memories: Sequence[RecalledMemory], footer: str = "") -> Table:
    rows = [
        (
            f"{memory.score:.2f}",
            memory.pathway.replace("context_reinstatement", "reinstated"),
            Cell(said(memory), about(memory, day(memory.occurred_at))),
        )
        for memory in memories
    ]
    return Table(title, ("Score", "Pathway", "Memory"), rows, footer, "No memory is relevant.")


def _briefed(memory: BriefedMemory) -> Cell:
    priority = f"priority {memory.priority}" if memory.priority else None
    assignee = memory.assigned_to and f"assigned to {memory.assigned_to}"
    return Cell(memory.content, about(memory, memory.status, priority, assignee, memory.outcome))


def _method(procedure: RecalledProcedure) -> Cell:
    lines = [
        f"{procedure.goal}: {procedure.summary}",
        *(f"{number}. {step}" for number, step in enumerate(procedure.steps, start=1)),
        *(f"Caveat: {caveat}" for caveat in procedure.caveats),
    ]
    helped, harmed = counted(procedure.helped, "time"), counted(procedure.harmed, "time")
    return Cell("\n".join(lines), f"{procedure.procedure_id} · helped {helped}, harmed {harmed}")


def _value(value: object) -> str:
    if isinstance(value, datetime):
        return minute(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)


def correction_note(correction: Correction) -> str:
    fate = f"corrected to “{correction.replacement}”" if correction.replacement else "withdrawn"
    return f"“{correction.withdrawn}” was {fate}"
