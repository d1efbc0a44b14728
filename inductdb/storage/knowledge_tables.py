"""Reads and writes the tables of the knowledge base through SQLAlchemy Core."""

import json
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import sqlalchemy as sa

from inductdb.models.records import Record
from inductdb.sql_text import fold_case, literal, quoted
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
        rows = self.run(_select_by_name(self.table(table_name), order_by), name=name)
        # SQL's lower() also folds non-ASCII letters, whose case does tell names apart.
        return [row for row in rows if fold_case(row["name"]) == fold_case(name)]

    def rows_of_version(self, table_name: str, name: str, version: int, order_by: tuple[str, ...]) -> list[Record]:
        """Return a version's rows of one table, without the columns `model` and `version`."""
        return self.run(_select_by_version(self.table(table_name), order_by), name=name, version=version)

    @cached_property
    def _connection(self) -> sa.Connection:
        return core_connection(self._engine)

    def run(self, statement: sa.Executable, **parameters: Any) -> list[Record]:
        return [dict(row) for row in self._connection.execute(statement, parameters).mappings().all()]

    def _column_types(self, table: str) -> dict[str, str]:
        # The columns are read from the database, so that schema.sql remains their only definition.
        if table not in self._columns:
            self._columns[table] = self._engine.columns(self.relation(table))
        return self._columns[table]

    def table(self, name: str) -> sa.TableClause:
        return _table(self._catalog, name, tuple(self._column_types(name)))

    def insert(self, table_name: str, rows: list[Record]) -> None:
        """Insert rows that all have the same keys."""
        if not rows:
            return
        types = tuple((column, self._column_types(table_name)[column]) for column in rows[0])
        self.run(_insert_from_json(self.table(table_name), types), json_rows=json.dumps(rows, default=str))


# Building a statement takes about as long as DuckDB needs to run it, so each of the frequent ones is built once.


@cache
def _table(catalog: str, name: str, column_names: tuple[str, ...]) -> sa.TableClause:
    columns: Iterator[sa.ColumnClause[Any]] = (sa.column(sa.quoted_name(column, quote=True)) for column in column_names)
    return sa.table(name, *columns, schema=sa.quoted_name(f"{catalog}.induct", quote=False))


@cache
def _select_by_name(table: sa.TableClause, order_by: str) -> sa.Executable:
    has_name = sa.func.lower(table.c.name) == sa.func.lower(sa.bindparam("name"))
    return sa.select(table).where(has_name).order_by(table.c[order_by].asc())


@cache
def _select_by_version(table: sa.TableClause, order_by: tuple[str, ...]) -> sa.Executable:
    columns = [column for column in table.c if column.name not in ("model", "version")]
    has_name = exact_collation(table.c.model) == sa.bindparam("name")
    query = sa.select(*columns).where(has_name, table.c.version == sa.bindparam("version"))
    return query.order_by(*(table.c[column].asc() for column in order_by))


@cache
def _insert_from_json(table: sa.TableClause, types: tuple[tuple[str, str], ...]) -> sa.Executable:
    """The rows are passed as one JSON value, because executemany is hundreds of times slower."""
    structure: sa.ColumnClause[Any] = sa.literal_column(literal(json.dumps([dict(types)])))
    parsed = sa.func.from_json_strict(sa.bindparam("json_rows"), structure)
    unnested = sa.select(sa.func.unnest(parsed).label("fields")).subquery()
    names = [name for name, _ in types]
    fields: list[sa.ColumnClause[Any]] = [sa.literal_column(f"fields.{quoted(name)}") for name in names]
    return sa.insert(table).from_select(names, sa.select(*fields).select_from(unnested))


def exact_collation(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """Return a text column that compares byte by byte, whatever the user has set default_collation to."""
    return column.collate("C")
