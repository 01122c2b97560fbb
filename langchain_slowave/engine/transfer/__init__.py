"""Work on a whole store: export, import, re-embedding and checking."""

from .check import check
from .export import export
from .import_ import import_
from .reembed import reembed

__all__ = ["check", "export", "import_", "reembed"]
