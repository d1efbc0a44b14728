"""The rows that a statement returns, streamed or held."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import duckdb

from inductdb.excerpt import Excerpt
from inductdb.storage.engine import Engine, Parameters, Row, translated

_BATCH_ROWS = 2048
_NUMERIC_TYPES = {"float", "double", "decimal"} | {
    sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")
}


class Rows:
    """A query that runs when it is read. Any other statement has run by the time this exists."""

    def __init__(self, engine: Engine, sql: str, parameters: Parameters = None) -> None:
        self._engine = engine
        with engine.guarded():
            relation = engine.connection.sql(sql, params=parameters)
            self._relation = relation
            if relation is None:
                self._relation = engine.connection.sql('SELECT true AS "Success" LIMIT 0')
            self.columns: list[str] = self._relation.columns
            self.numeric = _numeric(self._relation)
            # What DuckDB returns for a command; a query may use the same names.
            self.is_receipt = relation is None or (
                self.columns in (["Count"], ["Success"])
                and engine.connection.extract_statements(sql)[-1].type != duckdb.StatementType.SELECT
            )

    def batches(self, *, as_text: bool) -> Iterator[list[Row]]:
        """The rows as Python values, or as DuckDB spells them."""
        connection, relation = self._engine.connection, _as_text(self._relation) if as_text else self._relation
        try:
            with self._engine.guarded():
                connection.execute(relation.sql_query())  # unlike a relation, this streams
            while True:
                with self._engine.guarded():
                    batch = connection.fetchmany(_BATCH_ROWS)
                if not batch:
                    return
                yield batch
        finally:
            with suppress(duckdb.Error):
                connection.abort()

    def hold(self) -> "HeldRows":
        with self._engine.guarded():
            return HeldRows(self._engine.reader, self._relation.materialize())


class HeldRows:
    """Rows kept in DuckDB's own form, so that they reach a data frame without becoming Python objects."""

    def __init__(self, reader: duckdb.DuckDBPyConnection, relation: duckdb.DuckDBPyRelation) -> None:
        self._reader = reader
        self._relation = relation  # the rows live as long as this does
        self._sql = relation.sql_query()
        self._numeric = _numeric(relation)
        self.columns: list[str] = relation.columns

    def fetch(self, method: str) -> Any:
        with translated(), self._reader.cursor() as cursor:
            return getattr(cursor.sql(self._sql), method)()

    def excerpt(self, most: int) -> Excerpt:
        with translated(), self._reader.cursor() as cursor:
            rows = cursor.sql(self._sql)
            [(total,)] = rows.count("*").fetchall()
            shown = most if total <= most else most // 2
            first = _as_text(rows.limit(shown)).fetchall()
            last = _as_text(rows.limit(shown, total - shown)).fetchall() if total > most else []
        return Excerpt(self.columns, self._numeric, first, last, total)


def _numeric(relation: duckdb.DuckDBPyRelation) -> list[bool]:
    return [column.id in _NUMERIC_TYPES for column in relation.types]


def _as_text(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    return relation.project("CAST(COLUMNS(*) AS VARCHAR)")
