"""Tables and the picture as HTML, for a notebook or a page of their own."""

from collections.abc import Iterable

from ..core.explanation import Explanation
from .elements import element, escaped
from .picture import draw
from .reasons import explanation_tables
from .tables import Cell, Table
from .text import one_line

_TASK_CHARS = 300

# Styles are inline, as a notebook may strip a style sheet or apply it to the whole page.
_CELL = "padding:6px 14px 6px 0;text-align:left;vertical-align:top;border-bottom:1px solid #8884"
_PROSE = "white-space:pre-wrap;overflow-wrap:anywhere"
_FAINT = "opacity:.7;font-size:.88em"
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<body style="margin:24px auto;padding:0 20px;max-width:1120px;color:#1f2933;\
font:15px/1.45 system-ui,sans-serif">
{body}
</body>
</html>
"""


def tables_html(tables: Iterable[Table]) -> str:
    return element("div", *(_table(table) for table in tables if table.rows or table.empty))


def explanation_html(explanation: Explanation) -> str:
    return element(
        "div",
        element("div", escaped(f"Activation in {explanation.scope}"), style=_FAINT),
        element(
            "h2",
            escaped(one_line(explanation.task, _TASK_CHARS)),
            style=f"margin:2px 0 12px;font-size:1.35em;{_PROSE}",
        ),
        draw(explanation),
        tables_html(explanation_tables(explanation)),
    )


def explanation_page(explanation: Explanation) -> str:
    """A whole page that runs no script and loads nothing."""
    title = escaped(one_line(explanation.task, _TASK_CHARS))
    return _PAGE.format(title=title, body=explanation_html(explanation))


def _table(table: Table) -> str:
    title = element("h3", escaped(table.title), style="margin:18px 0 4px;font-size:1.05em")
    if not table.rows:
        return title + element("p", escaped(table.empty))
    heads = (element("th", escaped(name), style=_CELL) for name in table.columns)
    rows = (
        element("tr", *(_cell(cell, is_last=n == len(row)) for n, cell in enumerate(row, start=1)))
        for row in table.rows
    )
    grid = element(
        "table",
        element("thead", element("tr", *heads)),
        element("tbody", *rows),
        style="border-collapse:collapse;width:100%;table-layout:auto",
        # Keeps a notebook from typesetting the text between two dollar signs.
        class_="tex2jax_ignore mathjax_ignore",
    )
    return title + grid + (table.footer and element("p", escaped(table.footer), style=_FAINT))


def _cell(cell: str | Cell, *, is_last: bool) -> str:
    cell = Cell(cell) if isinstance(cell, str) else cell
    note = cell.note and element("div", escaped(cell.note), style=_FAINT)
    width = _PROSE if is_last else "white-space:nowrap;width:1%"
    return element("td", escaped(cell.text), note, style=f"{_CELL};{width}")
