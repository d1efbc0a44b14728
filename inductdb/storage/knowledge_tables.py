"""Reads and writes the tables of the knowledge base through SQLAlchemy Core."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from inductdb.models import caseless, literal, quoted
from inductdb.models.records import Record
from inductdb.storage.engine import Engine
from inductdb.storage.sqlalchemy_dialect import core_connection


class KnowledgeTables:
    """The tables in the schema `induct` of one catalog."""

    def __init__(self, engine: Engine, catalog: str) -> None:
        self._engine, self._catalog = engine, catalog
        self._columns: dict[str, dict[str, str]] = {}

    def relation(self, table: str) -> str:
        """Return the full name of a table, for use in SQL."""
        return f"{self._catalog}.induct.{table}"

    def rows_named(self, table_name: str, name: str, order_by: str) -> list[Record]:
        """Return the rows of a table whose column `name` equals a name, ignoring case."""
        table = self.table(table_name)
        has_name = sa.func.lower(table.c.name) == sa.func.lower(name)
        rows = self.run(sa.select(table).where(has_name).order_by(table.c[order_by].asc()))
        # SQL's lower() also folds non-ASCII letters, whose case does tell names apart.
        return [row for row in rows if caseless(row["name"]) == caseless(name)]

    @cached_property
    def _connection(self) -> sa.Connection:
        return core_connection(self._engine)

    def run(self, statement: sa.Executable) -> list[Record]:
        return [dict(row) for row in self._connection.execute(statement).mappings().all()]

    def _column_types(self, table: str) -> dict[str, str]:
        # The columns are read from the database, so that schema.sql remains their only definition.
        if table not in self._columns:
            self._columns[table] = self._engine.columns(self.relation(table))
        return self._columns[table]

    def table(self, name: str) -> sa.TableClause:
        columns: Iterator[sa.ColumnClause[Any]] = (
            sa.column(sa.quoted_name(column, quote=True)) for column in self._column_types(name)
        )
        return sa.table(name, *columns, schema=sa.quoted_name(f"{self._catalog}.induct", quote=False))

    def insert(self, table_name: str, rows: list[Record]) -> None:
        """Insert rows that all have the same keys."""
        if not rows:
            return
        # The rows are passed as one JSON value, because executemany is hundreds of times slower.
        types = {column: self._column_types(table_name)[column] for column in rows[0]}
        structure: sa.ColumnClause[Any] = sa.literal_column(literal(json.dumps([types])))
        parsed = sa.func.from_json_strict(json.dumps(rows, default=str), structure)
        unnested = sa.select(sa.func.unnest(parsed).label("fields")).subquery()
        fields: list[sa.ColumnClause[Any]] = [sa.literal_column(f"fields.{quoted(column)}") for column in types]
        values = sa.select(*fields).select_from(unnested)
        self.run(sa.insert(self.table(table_name)).from_select(list(types), values))


def exact_collation(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """Return a text column that compares byte by byte, whatever the user has set default_collation to."""
    return column.collate("C")
