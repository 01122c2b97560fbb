"""What all commands share: the options that find the store, and the exit codes."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..core.errors import InvalidInputError, SlowaveError

EXIT_CODES = {
    "forbidden": 1,
    "invalid_input": 2,
    "not_found": 3,
    "incompatible_store": 4,
    "unavailable": 5,
}

Scope = Annotated[str, Option("--scope", "-s", metavar="KIND:ID", help="The scope, like user:42.")]
HoldingScope = Annotated[
    str | None,
    Option("--scope", "-s", metavar="KIND:ID", help="Its scope. Without it, all are searched."),
]


def parsed_json(text: str | None, option: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(
            f'{option} must be JSON, an object like {{"topic": "food"}}: {error}'
        ) from None


def _common_options(
    path: Annotated[
        Path | None,
        Option("--path", metavar="FOLDER", help="The store. [default: .langchain_slowave]"),
    ] = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="A Chroma server, in place of --path.")
    ] = None,
    embeddings: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="'multilingual', an ONNX model's hub id or folder, or module:attribute of a "
            "LangChain Embeddings.",
        ),
    ] = None,
    timeout: Annotated[
        float, Option(metavar="SECONDS", max=86_400, help="How long to wait for the store.")
    ] = 10,
    as_json: Annotated[bool, Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Only its signature is used."""


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Swap a function's first parameter, an `Invocation`, for the options that make one."""
    common = inspect.signature(_common_options).parameters

    @wraps(function)
    def command(**arguments: Any) -> None:
        from .invocation import Invocation

        run = Invocation(**{name: arguments.pop(name) for name in common})
        try:
            with run:
                function(run, **arguments)
        except SlowaveError as error:
            run.output.error(error)
            raise typer.Exit(EXIT_CODES[error.code]) from None

    _, *own = inspect.signature(function).parameters.values()
    parameters = [*own, *common.values()]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
