"""How results appear in a notebook."""

from ..core.explanation import Explanation
from ..core.notebook import Drawable
from ..core.results import Briefing, WorkingSet


def draw_results_in_notebooks() -> None:
    Drawable.to_html = _html


def _html(result: Explanation | WorkingSet | Briefing) -> str:
    # Imported here: most programs never draw, and Rich is slow to load.
    from . import markup, tables

    if isinstance(result, Explanation):
        return markup.explanation_html(result)
    if isinstance(result, WorkingSet):
        return markup.tables_html(tables.working_set_tables(result))
    return markup.tables_html(tables.briefing_tables(result))
