"""Everything that a command prints. Results go to standard output, the rest to standard error."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer
from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as ProgressBar
from rich.table import Table as RichTable
from rich.text import Text

from ..core.errors import SlowaveError
from ..core.results import Progress
from ..display.tables import Cell, Table
from ..display.text import one_line, visible
from ..text.escaping import json_line

_PIPED_WIDTH = 160
_LABEL_CHARS = 40


class Output:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        self._results = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)
        self._messages = Console(stderr=True)

    def result(self, data: object, for_people: Iterable[str | Table]) -> None:
        if self.as_json:
            self.lines([json_line(to_jsonable_python(data))])
            return
        parts = (p for p in for_people if isinstance(p, str) or p.rows or p.empty)
        for place, part in enumerate(parts):
            if isinstance(part, str):
                self._results.print(_text(part), soft_wrap=True)
            else:
                self._table(part, spaced=place > 0)

    def lines(self, lines: Iterable[str]) -> None:
        """JSON is UTF-8 whatever the terminal's encoding."""
        sys.stdout.buffer.writelines(line.encode() for line in lines)
        sys.stdout.buffer.flush()

    def note(self, message: str) -> None:
        self._messages.print(_text(message), soft_wrap=True)

    def error(self, error: SlowaveError) -> None:
        if self.as_json:
            fields = {"code": error.code, "message": str(error), "retryable": error.retryable}
            sys.stderr.write(json_line({"error": fields}))
        else:
            self.note(f"Error: {error}")

    def confirm(self, question: str) -> None:
        """Go on only after a yes. With no one to answer, it is a no."""
        try:
            typer.confirm(visible(question), abort=True, err=True)
        except typer.Abort:
            self.note("Nothing was erased. In a script, pass --yes.")
            raise typer.Exit(1) from None

    @contextmanager
    def progress(self, doing: str, *, shown: bool = True) -> Iterator[Progress]:
        with ProgressBar(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=self._messages,
            transient=True,
            redirect_stdout=False,
            disable=not (shown and self._messages.is_terminal),
        ) as bar:
            task = bar.add_task(doing, total=None)
            yield lambda scope, done, total: bar.update(
                task,
                description=f"{doing} {one_line(scope, _LABEL_CHARS)}",
                completed=done,
                total=total,
            )

    def _table(self, table: Table, *, spaced: bool) -> None:
        console = self._results
        if spaced:
            console.line()
        if table.title:
            console.print(_text(table.title, "bold underline"))
        if not table.rows:
            console.print(_text(table.empty))
            return
        has_notes = any(isinstance(row[-1], Cell) for row in table.rows)
        grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for name in table.columns[:-1]:
            grid.add_column(name, no_wrap=True)
        grid.add_column(table.columns[-1], overflow="fold")
        for place, row in enumerate(table.rows):
            if has_notes and place:
                grid.add_row()
            grid.add_row(*map(_cell, row))
        console.print(grid)
        if table.footer:
            console.print(_text(table.footer, "dim"))


def _text(text: str, style: str = "") -> Text:
    """Rich reads markup and emoji codes in a `str`, but never in a `Text`."""
    return Text(visible(text), style)


def _cell(cell: str | Cell) -> Text:
    if isinstance(cell, str):
        return _text(cell)
    return _text(cell.text) + _text(f"\n{cell.note}" if cell.note else "", "dim")
