"""Holds checked lines on disk until a whole file is known to be good."""

import pickle
import sqlite3
from collections.abc import Iterator

from ...core.errors import InvalidInputError
from ...core.records import Memory, Procedure
from ...core.requests import Claim
from .json_lines import Line


class CheckedLines:
    """Gives lines back scope by scope, so that a file that mixes them still writes in batches."""

    def __init__(self) -> None:
        self.count = 0
        # With no name, SQLite makes a private file and deletes it when it is closed.
        self._db = sqlite3.connect("")
        self._db.executescript(
            "CREATE TABLE lines (scope, role, id, line);"
            "CREATE INDEX by_scope ON lines (scope, role);"
            "CREATE INDEX by_id ON lines (id) WHERE id IS NOT NULL;"
        )

    def add(self, scope: str, line: Line) -> None:
        item = line.item
        unique_id = item.id if isinstance(item, Memory | Procedure) else None
        if unique_id and self.scope_holding(unique_id) not in (None, scope):
            raise InvalidInputError(
                f"{unique_id} is in two scopes. To copy a scope, import its export with --scope."
            )
        role = "claim" if isinstance(item, Claim) else "entry"
        row = scope, role, unique_id, pickle.dumps(line)
        self._db.execute("INSERT INTO lines VALUES (?, ?, ?, ?)", row)
        self.count += 1

    def scope_holding(self, entry_id: str) -> str | None:
        row = self._db.execute("SELECT scope FROM lines WHERE id = ?", [entry_id]).fetchone()
        return row[0] if row else None

    def scopes(self) -> list[str]:
        return [row[0] for row in self._db.execute("SELECT DISTINCT scope FROM lines ORDER BY 1")]

    def entries(self, scope: str) -> Iterator[Line]:
        return self._lines(scope, "entry")

    def claims(self, scope: str) -> Iterator[Line]:
        return self._lines(scope, "claim")

    def close(self) -> None:
        self._db.close()

    def _lines(self, scope: str, role: str) -> Iterator[Line]:
        query = "SELECT line FROM lines WHERE scope = ? AND role = ? ORDER BY rowid"
        return (pickle.loads(row[0]) for row in self._db.execute(query, [scope, role]))
