"""Exported SQL for PostgreSQL."""

from inductdb.exporters.dialects.dialect import CELLS
from inductdb.exporters.dialects.typed_columns import StrictCastDialect
from inductdb.models import Domain


class Postgres(StrictCastDialect):
    name = "postgres"
    notes = (
        'Names are quoted, so their case must match. PostgreSQL stores Age, written without quotes, as "age":',
        'read such a table through a view that has age AS "Age".',
        "For a model of thousands of tests, SET jit = off, or PostgreSQL may spend minutes in compiling them.",
    )

    def join_cells(self, own_columns: str, table: str) -> tuple[str, str]:
        return own_columns, f"{table}\nCROSS JOIN LATERAL (SELECT\n{self.select_conversions()}\n) AS {CELLS}"

    def is_float32(self, column: str) -> str:
        return f"pg_typeof({column}) = CAST('real' AS REGTYPE)"

    def is_number_or_boolean(self, column: str) -> str:
        types = "boolean|smallint|integer|bigint|real|double precision|numeric"
        return f"CAST(pg_typeof({column}) AS TEXT) ~ '^({types})$'"

    def is_date_or_time(self, column: str) -> str:
        return f"CAST(pg_typeof({column}) AS TEXT) ~ '^(date|time|timestamp)( with.*)?$'"

    def microseconds(self, time: str, domain: Domain) -> str:
        return f"CASE WHEN isfinite({time}) THEN CAST(EXTRACT(EPOCH FROM {time}) * 1000000 AS BIGINT) END"

    def raise_error(self, message: str) -> str:
        # PostgreSQL's SQL cannot raise an error, but a cast that fails quotes its text.
        return f"CAST({message} AS BOOLEAN)"
