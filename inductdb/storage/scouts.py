"""Stores scouts, which are named scripts, and the log of their runs.

Call the methods that change anything inside `Engine.writing()`.
"""

from datetime import UTC, datetime

import sqlalchemy as sa

from inductdb.errors import Error, suggestion
from inductdb.models.records import Record
from inductdb.storage.knowledge_tables import KnowledgeTables, exact_collation


class Scouts:
    def __init__(self, tables: KnowledgeTables) -> None:
        self._tables = tables

    def names(self) -> list[str]:
        rows = self._tables.run(sa.select(self._tables.table("scouts").c.name))
        return sorted(row["name"] for row in rows)

    def get(self, name: str) -> Record | None:
        return next(iter(self._tables.rows_named("scouts", name, "created_at")), None)

    def find(self, name: str) -> Record:
        """Return a scout's row like `get`, but raise an Error if there is none."""
        if (row := self.get(name)) is None:
            raise Error(f'no scout "{name}"{suggestion(name, self.names()) or "; SHOW SCOUTS lists them"}')
        return row

    def store(self, name: str, parameters: list[str], statement: str) -> None:
        self.drop(name)
        now = datetime.now(UTC).replace(tzinfo=None)
        row = {"name": name, "parameters": parameters, "statement": statement, "created_at": now}
        self._tables.insert("scouts", [row])

    def drop(self, name: str) -> None:
        if row := self.get(name):
            scouts = self._tables.table("scouts")
            self._tables.run(sa.delete(scouts).where(exact_collation(scouts.c.name) == row["name"]))

    def record_run(self, name: str, started_at: datetime, seconds: float, failure: str | None) -> None:
        run = {"scout": name, "started_at": started_at, "seconds": seconds, "succeeded": failure is None}
        self._tables.insert("runs", [run | {"message": failure}])
