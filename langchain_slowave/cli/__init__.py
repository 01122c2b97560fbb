"""The `langchain-slowave` command.

So that `--help` answers at once, the modules that declare commands import the engine and the
renderers only inside the commands.
"""

from collections.abc import Callable

import typer

from . import changing, looking, upkeep
from .command import as_command

app = typer.Typer(
    name="langchain-slowave",
    help="See and manage what an agent remembers. Safe to run while the application does.",
    epilog="Exit codes: 0 done, 1 declined or unhealthy, 2 invalid input, 3 not found, "
    "4 incompatible store, 5 unavailable.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    # Plain help loads in a fraction of the time, and a plain traceback shows no variables.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

_COMMANDS: dict[str, Callable[..., None]] = {
    "scopes": looking.scopes,
    "list": looking.list_memories,
    "search": looking.search,
    "show": looking.show,
    "activate": looking.activate,
    "explain": looking.explain,
    "brief": looking.brief,
    "remember": changing.remember,
    "document": changing.document,
    "forget": changing.forget,
    "purge": changing.purge,
    "export": upkeep.export,
    "import": upkeep.import_file,
    "reembed": upkeep.reembed,
    "check": upkeep.check,
}
for name, function in _COMMANDS.items():
    app.command(name)(as_command(function))


def main() -> None:
    app(prog_name="langchain-slowave")
