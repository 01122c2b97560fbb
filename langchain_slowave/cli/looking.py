"""Commands that look at a store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..core.errors import InvalidInputError
from .command import HoldingScope, Scope, parsed_json

if TYPE_CHECKING:
    from .invocation import Invocation

_TABLE_ROWS = 100

_Task = Annotated[str, Argument(metavar="TASK", help="The request, word for word.")]
_Goal = Annotated[str | None, Option(metavar="TEXT", help="A short verb phrase for the task.")]
_Limit = Annotated[
    int | None, Option(metavar="N", help="The most memories, from 1 to 100. [default: 8]")
]
_Types = Annotated[
    list[str] | None, Option("--type", metavar="TYPE", help="Only this type. Repeatable.")
]
_Filter = Annotated[
    str | None, Option("--filter", metavar="JSON", help='On metadata, like {"topic": "food"}.')
]
_Shared = Annotated[
    list[str] | None,
    Option("--shared-scope", metavar="KIND:ID", help="Another scope to read. Repeatable."),
]


def scopes(run: "Invocation") -> None:
    """List the scopes, with their numbers of memories."""
    from ..display.tables import vault_table

    vaults = run.memory.overview().vaults
    run.output.result(vaults, [vault_table(vaults)])


def list_memories(
    run: "Invocation",
    scope: Scope,
    types: _Types = None,
    conditions: _Filter = None,
    newest: Annotated[bool, Option("--newest", help="Newest first.")] = False,
    everything: Annotated[bool, Option("--all", help="Add retired and expired ones.")] = False,
    limit: Annotated[
        int | None,
        Option(metavar="N", min=0, help=f"[default: {_TABLE_ROWS} in a table, all in JSON]"),
    ] = None,
    offset: Annotated[int, Option(metavar="N", min=0, help="Skip the first N.")] = 0,
) -> None:
    """List a scope's memories, oldest first."""
    from ..display.tables import listing_table

    if limit is None and not run.as_json:
        limit = _TABLE_ROWS
    page = run.reading(scope).memories(
        scope=scope,
        types=types,  # type: ignore[arg-type]
        include_retired=everything,
        filter=parsed_json(conditions, "--filter"),
        newest_first=newest,
        limit=limit,
        offset=offset,
    )
    end = offset + len(page)
    footer = f"There are more: --offset {end}" if end < page.total else ""
    run.output.result(page, [] if run.as_json else [listing_table(page, footer)])


def search(
    run: "Invocation",
    query: Annotated[str, Argument(metavar="QUERY", help="What to look for.")],
    scope: Scope,
    types: _Types = None,
    conditions: _Filter = None,
    limit: _Limit = None,
    shared: _Shared = None,
) -> None:
    """Find the memories that fit a query, best first."""
    from ..display.tables import working_set_tables

    found = run.reading(scope).recall(
        query,
        scope=scope,
        types=types,  # type: ignore[arg-type]
        filter=parsed_json(conditions, "--filter"),
        limit=limit,
        shared_scopes=shared or (),
    )
    run.output.result(found, working_set_tables(found))


def show(
    run: "Invocation",
    memory_id: Annotated[str, Argument(metavar="ID", help="A memory's id.")],
    scope: HoldingScope = None,
) -> None:
    """Show one memory in full, with its history and links."""
    from ..display.tables import detail_tables

    scope, memory = run.find(memory_id, scope)
    run.output.result({"scope": scope, **dict(memory)}, detail_tables(memory, scope))


def activate(
    run: "Invocation",
    task: _Task,
    scope: Scope,
    goal: _Goal = None,
    limit: _Limit = None,
    shared: _Shared = None,
) -> None:
    """Show the working set that an agent would get for a task."""
    from ..display.tables import working_set_tables

    found = run.reading(scope).activate(
        task, scope=scope, initial_goal=goal, limit=limit, shared_scopes=shared or ()
    )
    for warning in found.warnings:
        run.output.note(warning.message)
    run.output.result(found, working_set_tables(found))


def explain(
    run: "Invocation",
    task: _Task,
    scope: Scope,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw it, as one self-contained page.")
    ] = None,
    goal: _Goal = None,
    limit: _Limit = None,
    shared: _Shared = None,
) -> None:
    """Say why each memory comes back for a task, and what just misses."""
    from ..display.markup import explanation_page
    from ..display.reasons import cue_in_words, explanation_tables

    why = run.reading(scope).explain(
        task, scope=scope, initial_goal=goal, limit=limit, shared_scopes=shared or ()
    )
    if html is not None:
        try:
            html.expanduser().write_text(explanation_page(why), encoding="utf-8")
        except OSError as error:
            raise InvalidInputError(f"Cannot write {html}: {error.strerror}") from None
    cue = cue_in_words(why) or "no telling words"
    run.output.result(why, [f"Cue: {cue}", *explanation_tables(why)])
    if html is not None:
        run.output.note(f"Drew {html}")


def brief(
    run: "Invocation",
    scope: Scope,
    mode: Annotated[
        str,
        Option(
            "--mode",
            metavar="MODE",
            help="default, planning, incident, handoff, deep, minimal or none.",
        ),
    ] = "default",
    query: Annotated[
        str | None, Option(metavar="TEXT", help="Add the working set for this.")
    ] = None,
    full: Annotated[bool, Option("--full", help="Whole texts in place of summaries.")] = False,
    documents: Annotated[
        list[str] | None,
        Option(
            "--document", metavar="NAME", help="A document to show. Repeatable. [default: soul]"
        ),
    ] = None,
    shared: _Shared = None,
) -> None:
    """Show the briefing: constraints, tasks, facts and sessions."""
    from ..display.tables import briefing_tables

    briefing = run.reading(scope).session_start(
        scope=scope,
        mode=mode,  # type: ignore[arg-type]
        query=query,
        summary_only=not full,
        include_documents=documents or None,  # type: ignore[arg-type]
        shared_scopes=shared or (),
    )
    run.output.result(briefing, briefing_tables(briefing))
