"""Stored scripts, and the record of their runs. Call what changes them while writing."""

from datetime import UTC, datetime

import sqlalchemy as sa

from inductdb.errors import Error, suggestion
from inductdb.models.records import Record
from inductdb.storage.core import Tables, exactly


class Scouts:
    def __init__(self, core: Tables) -> None:
        self._core = core

    def names(self) -> list[str]:
        rows = self._core.run(sa.select(self._core.table("scouts").c.name))
        return sorted(row["name"] for row in rows)

    def get(self, name: str) -> Record | None:
        return next(iter(self._core.named("scouts", name, "created_at")), None)

    def find(self, name: str) -> Record:
        if (row := self.get(name)) is None:
            raise Error(f'no scout "{name}"{suggestion(name, self.names()) or "; SHOW SCOUTS lists them"}')
        return row

    def store(self, name: str, parameters: list[str], statement: str) -> None:
        self.drop(name)
        now = datetime.now(UTC).replace(tzinfo=None)
        self._core.insert(
            "scouts", [{"name": name, "parameters": parameters, "statement": statement, "created_at": now}]
        )

    def drop(self, name: str) -> None:
        if row := self.get(name):
            scouts = self._core.table("scouts")
            self._core.run(sa.delete(scouts).where(exactly(scouts.c.name) == row["name"]))

    def record_run(self, name: str, started_at: datetime, seconds: float, failure: str | None) -> None:
        run = {"scout": name, "started_at": started_at, "seconds": seconds, "succeeded": failure is None}
        self._core.insert("runs", [run | {"message": failure}])
