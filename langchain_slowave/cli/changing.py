"""Commands that write or erase."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..core.errors import InvalidInputError, NotFoundError
from .command import HoldingScope, Scope, parsed_json

if TYPE_CHECKING:
    from .invocation import Invocation


_Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]


def remember(
    run: "Invocation",
    content: Annotated[str, Argument(metavar="TEXT", help="The claim, or - for standard input.")],
    scope: Scope,
    claim_type: Annotated[
        str | None,
        Option(
            "--type",
            metavar="TYPE",
            help="fact (the default), preference, decision, constraint, instruction, lesson, "
            "warning, open_question, task or artifact.",
        ),
    ] = None,
    importance: Annotated[int | None, Option(metavar="N", help="From 1 to 5.")] = None,
    summary: Annotated[str | None, Option(metavar="TEXT", help="For briefings.")] = None,
    occurred_at: Annotated[str | None, Option(metavar="DATE", help="When it happened.")] = None,
    expires_at: Annotated[str | None, Option(metavar="DATE", help="When it lapses.")] = None,
    replaces: Annotated[str | None, Option(metavar="ID", help="A memory to retire.")] = None,
    links: Annotated[
        list[str] | None, Option("--link", metavar="ID", help="A related memory. Repeatable.")
    ] = None,
    metadata: Annotated[str | None, Option(metavar="JSON", help="Your own JSON object.")] = None,
) -> None:
    """Store one claim."""
    memory = run.memory if replaces or links else run.new_or_existing
    stored = memory.remember(
        _text_or_input(content),
        scope=scope,
        type=claim_type,  # type: ignore[arg-type]
        importance=importance,
        summary=summary,
        occurred_at=occurred_at,
        expires_at=expires_at,
        replaces=replaces,
        links=links or (),
        metadata=parsed_json(metadata, "--metadata"),
    )
    verb = "Remembered" if stored.disposition == "created" else "Already known"
    run.output.result(stored, [f"{verb} as {stored.memory_id}"])


def document(
    run: "Invocation",
    name: Annotated[str, Argument(metavar="NAME", help="soul, instructions, skills or checks.")],
    scope: Scope,
    content: Annotated[
        str | None, Argument(metavar="[TEXT]", help="The new text, or - for standard input.")
    ] = None,
    append: Annotated[bool, Option("--append", help="Add to it instead of replacing it.")] = False,
) -> None:
    """Print one of a scope's documents, or write it."""
    known: Any = name
    if content is not None:
        text = _text_or_input(content)
        written = run.new_or_existing.write_document(known, text, scope=scope, append=append)
        run.output.result(written, [f"Wrote the {written.name} document of {scope}."])
    elif append:
        raise InvalidInputError("--append needs the text to add, or - for standard input.")
    else:
        found = run.reading(scope).read_document(known, scope=scope)
        run.output.result(found, [found.content])


def forget(
    run: "Invocation",
    memory_ids: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="Memories or statements of one scope.")
    ] = None,
    scope: HoldingScope = None,
    containing: Annotated[
        str | None, Option(metavar="WORDS", help="In place of ids: what has these words.")
    ] = None,
    thread: Annotated[str | None, Option(metavar="ID", help="What this thread recorded.")] = None,
    speaker: Annotated[str | None, Option(metavar="NAME", help="What this person said.")] = None,
    before: Annotated[str | None, Option(metavar="DATE", help="What is older than this.")] = None,
    types: Annotated[
        list[str] | None, Option("--type", metavar="TYPE", help="Only this type. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would go.")] = False,
    yes: _Yes = False,
) -> None:
    """Erase memories, with what is linked to them and their copies."""
    from ..display.tables import forgetting_lines

    given = {"containing": containing, "thread_id": thread, "before": before, "types": types}
    given["speaker"] = speaker
    where: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if bool(memory_ids) == bool(where):
        raise InvalidInputError(
            "Give either ids, or --containing, --thread, --speaker, --before or --type."
        )
    if memory_ids:
        erase = partial(
            run.memory.forget, memory_ids, scope=scope or run.find(memory_ids[0], None)[0]
        )
    elif scope is None:
        raise InvalidInputError("Name the scope with --scope.")
    else:
        erase = partial(run.reading(scope).forget_where, scope=scope, **where)
    if not (yes or dry_run) and (planned := erase(dry_run=True)).changes:
        run.output.note("\n".join(forgetting_lines(planned)))
        run.output.confirm("Go ahead? This cannot be undone.")
    forgotten = erase(dry_run=dry_run)
    run.output.result(forgotten, forgetting_lines(forgotten))


def purge(
    run: "Invocation",
    named: Annotated[str | None, Argument(metavar="[SCOPE]", help="The scope to erase.")] = None,
    scope: Annotated[
        str | None, Option("--scope", "-s", metavar="KIND:ID", help="The same, as an option.")
    ] = None,
    yes: _Yes = False,
) -> None:
    """Erase everything of one scope."""
    from ..display.text import counted

    if len(given := {name for name in (named, scope) if name is not None}) != 1:
        raise InvalidInputError("Name the one scope to erase, like user:42.")
    scope = given.pop()
    absence = run.absence_of(scope)
    if not yes:
        (vault,) = run.memory.session_start(scope=scope, mode="none").vaults
        run.output.note(
            absence or f"{scope} holds {counted(vault.memoryCount, 'memory', 'memories')}."
        )
        run.output.confirm("Erase the scope for good, with its history, documents and sessions?")
    # A scope that was never written to may still have sessions.
    run.memory.purge(scope)
    if absence:
        raise NotFoundError(absence)
    run.output.result({"purged": scope}, [f"Erased {scope}"])


def _text_or_input(text: str) -> str:
    if text != "-":
        return text
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InvalidInputError("Standard input is not UTF-8 text.") from None
