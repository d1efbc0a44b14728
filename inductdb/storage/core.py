"""The tables under `induct`, through SQLAlchemy Core."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from inductdb.models import caseless, literal, quoted
from inductdb.models.records import Record
from inductdb.storage.dialect import core_connection
from inductdb.storage.engine import Engine


class Tables:
    def __init__(self, engine: Engine, catalog: str) -> None:
        self._engine, self._catalog = engine, catalog
        self._columns: dict[str, dict[str, str]] = {}

    def relation(self, table: str) -> str:
        return f"{self._catalog}.induct.{table}"

    def named(self, table: str, name: str, order: str) -> list[Record]:
        """The rows with a name, in any case."""
        rows = self.table(table)
        same = sa.func.lower(rows.c.name) == sa.func.lower(name)
        found = self.run(sa.select(rows).where(same).order_by(rows.c[order].asc()))
        return [row for row in found if caseless(row["name"]) == caseless(name)]

    @cached_property
    def _core(self) -> sa.Connection:
        return core_connection(self._engine)

    def run(self, statement: sa.Executable) -> list[Record]:
        return [dict(row) for row in self._core.execute(statement).mappings().all()]

    def _types(self, table: str) -> dict[str, str]:
        # Read from the file, so that schema.sql stays the only definition.
        if table not in self._columns:
            self._columns[table] = self._engine.columns(self.relation(table))
        return self._columns[table]

    def table(self, name: str) -> sa.TableClause:
        columns: Iterator[sa.ColumnClause[Any]] = (
            sa.column(sa.quoted_name(column, quote=True)) for column in self._types(name)
        )
        return sa.table(name, *columns, schema=sa.quoted_name(f"{self._catalog}.induct", quote=False))

    def insert(self, name: str, rows: list[Record]) -> None:
        # All rows travel as one JSON value: executemany is hundreds of times slower.
        if rows:
            shape = {column: self._types(name)[column] for column in rows[0]}
            parsed = sa.func.from_json_strict(
                json.dumps(rows, default=str), sa.literal_column(literal(json.dumps([shape])))
            )
            unnested = sa.select(sa.func.unnest(parsed).label("fields")).subquery()
            values: Any = sa.select(*(sa.literal_column(f"fields.{quoted(column)}") for column in shape)).select_from(
                unnested
            )
            self.run(sa.insert(self.table(name)).from_select(list(shape), values))


def exactly(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """A column of text, out of the reach of the session's default collation."""
    return column.collate("C")
