"""Commands that work through a whole store."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..core.errors import InvalidInputError, NotFoundError

if TYPE_CHECKING:
    from .invocation import Invocation

_MOST_CONFLICTS_SHOWN = 20


def export(
    run: "Invocation",
    scope: Annotated[
        str | None, Option("--scope", "-s", metavar="KIND:ID", help="Only this scope.")
    ] = None,
) -> None:
    """Write one scope, or all, to standard output as JSON Lines."""
    if scope is not None and (absence := run.absence_of(scope)):
        raise NotFoundError(absence)
    names = run.memory.scopes() if scope is None else [scope]
    with run.output.progress("Exporting", shown=not sys.stdout.isatty()) as progress:
        for done, name in enumerate(names):
            progress(name, done, len(names))
            run.output.lines(run.memory.export(name))


def import_file(
    run: "Invocation",
    file: Annotated[str, Argument(metavar="FILE", help="JSON Lines, or - for standard input.")],
    scope: Annotated[
        str | None,
        Option(
            "--scope",
            "-s",
            metavar="KIND:ID",
            help="Where the lines go: for claims that name no scope, or to copy one scope's "
            "export under this name.",
        ),
    ] = None,
) -> None:
    """Read an export, or lines like {"content": "..."}. Twice adds nothing."""
    from ..display.text import counted

    with run.output.progress("Importing") as progress:
        source = sys.stdin.buffer if file == "-" else file
        report = run.new_or_existing.import_(source, scope=scope, progress=progress)
    for conflict in report.conflicts[:_MOST_CONFLICTS_SHOWN]:
        run.output.note(conflict)
    if unshown := report.conflicts[_MOST_CONFLICTS_SHOWN:]:
        run.output.note(f"and {len(unshown):,} more, which --json lists")
    where = report.scopes[0] if len(report.scopes) == 1 else counted(len(report.scopes), "scope")
    skipped = f"; skipped {report.skipped:,} already known" if report.skipped else ""
    said = f"Added {counted(report.added, 'line')} to {where}{skipped}."
    run.output.result(report, [said if report.scopes else "The file is empty; nothing was added."])


def reembed(run: "Invocation") -> None:
    """Switch the store to the embedder named by --embeddings.

    Without that option, it is the default embedder. If interrupted, run it again.
    """
    from ..display.text import counted

    with run.output.progress("Re-embedding") as progress:
        moved = run.memory.reembed(progress)
    said = f"Re-embedded {counted(moved, 'scope')}." if moved else "Nothing needs re-embedding."
    run.output.result({"scopes": moved}, [said])


def check(
    run: "Invocation",
    repair: Annotated[bool, Option(help="Repair what is found.")] = True,
    stopped_server: Annotated[
        bool, Option("--stopped-server", help="--path is the folder of a stopped Chroma server.")
    ] = False,
) -> None:
    """Check the store's health, and repair it."""
    from ..display.text import counted

    if stopped_server and (run.url or not (run.folder / "chroma.sqlite3").is_file()):
        raise InvalidInputError("--stopped-server needs the --path that holds chroma.sqlite3.")
    memory = run.new_or_existing if stopped_server else run.memory
    with run.output.progress("Checking") as progress:
        report = memory.check(repair=repair, progress=progress)
    size = f"{counted(report.memories, 'memory', 'memories')} in {counted(report.scopes, 'scope')}"
    verdict = counted(len(report.problems), "problem") if report.problems else "healthy"
    run.output.result(
        report,
        [
            *(f"Repaired {finding}" for finding in report.repaired),
            *(f"Problem in {finding}" for finding in report.problems),
            f"Checked {size}: {verdict}.",
        ],
    )
    if report.problems:
        raise typer.Exit(1)
