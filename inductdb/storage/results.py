"""The rows that a statement returns, either streamed in batches or materialized for later use."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import duckdb

from inductdb.excerpt import Excerpt
from inductdb.storage.engine import Engine, Parameters, Row, translating_errors

_BATCH_ROWS = 2048
_NUMERIC_TYPES = {"float", "double", "decimal"} | {
    sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")
}


class LazyRows:
    """The result of some SQL. A query runs only when its rows are read; any other statement runs at once."""

    def __init__(self, engine: Engine, sql: str, parameters: Parameters = None) -> None:
        self._engine = engine
        with engine.interruptible():
            relation = engine.connection.sql(sql, params=parameters)
            self._relation = relation
            if relation is None:
                self._relation = engine.connection.sql('SELECT true AS "Success" LIMIT 0')
            self.columns: list[str] = self._relation.columns
            self.numeric = _numeric_columns(self._relation)
            # For a command such as INSERT, DuckDB returns only a status. But a query may use the same column names.
            self.is_command_status = relation is None or (
                self.columns in (["Count"], ["Success"])
                and engine.connection.extract_statements(sql)[-1].type != duckdb.StatementType.SELECT
            )

    def batches(self, *, as_text: bool) -> Iterator[list[Row]]:
        """Yield the rows in batches, as the text that DuckDB casts them to, or as values with only times as text."""
        connection = self._engine.connection
        relation = _as_text(self._relation) if as_text else _with_times_as_text(self._relation)
        try:
            with self._engine.interruptible():
                connection.execute(relation.sql_query())  # this streams, whereas a relation would fetch all rows
            while True:
                with self._engine.interruptible():
                    batch = connection.fetchmany(_BATCH_ROWS)
                if not batch:
                    return
                yield batch
        finally:
            with suppress(duckdb.Error):
                connection.abort()

    def materialize(self) -> "MaterializedRows":
        with self._engine.interruptible():
            return MaterializedRows(self._engine.reader, self._relation.materialize())


class MaterializedRows:
    """Rows that are kept in DuckDB's own format, so that they reach a data frame without becoming Python objects."""

    def __init__(self, reader: duckdb.DuckDBPyConnection, relation: duckdb.DuckDBPyRelation) -> None:
        self._reader = reader
        self._relation = relation  # DuckDB frees the rows when the last reference to this is gone
        self._sql = relation.sql_query()
        self._numeric = _numeric_columns(relation)
        self.columns: list[str] = relation.columns

    def fetch(self, method: str) -> Any:
        """Return the rows as converted by a method of DuckDB's relations, such as "fetchall" or "df"."""
        with translating_errors(), self._reader.cursor() as cursor:
            return getattr(cursor.sql(self._sql), method)()

    def excerpt(self, max_rows: int) -> Excerpt:
        """Return all the rows as text, or the first and the last ones if there are more than `max_rows`."""
        with translating_errors(), self._reader.cursor() as cursor:
            rows = cursor.sql(self._sql)
            [(total,)] = rows.count("*").fetchall()
            if total <= max_rows:
                first, last = _as_text(rows.limit(max_rows)).fetchall(), []
            else:
                half = max_rows // 2
                first = _as_text(rows.limit(half)).fetchall()
                last = _as_text(rows.limit(half, total - half)).fetchall()
        return Excerpt(self.columns, self._numeric, first, last, total)


def _numeric_columns(relation: duckdb.DuckDBPyRelation) -> list[bool]:
    return [column.id in _NUMERIC_TYPES for column in relation.types]


def _as_text(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    return relation.project("CAST(COLUMNS(*) AS VARCHAR)")


def _with_times_as_text(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Python's own types have no infinite dates, no nanoseconds and no months."""
    is_time = [column.id.startswith(("date", "time", "interval")) for column in relation.types]
    columns = (f"CAST(#{number} AS VARCHAR)" if flag else f"#{number}" for number, flag in enumerate(is_time, 1))
    return relation.project(", ".join(columns)) if any(is_time) else relation
