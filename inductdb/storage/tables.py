"""The user's tables: finding, writing, fingerprinting and splitting them."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from inductdb.models import fold, identifier, literal, quoted
from inductdb.storage.engine import Engine

_ORDER, _SHUFFLE, _HELD = (quoted(f"inductdb {name}") for name in ("order", "shuffle", "held"))


def table_names(engine: Engine) -> list[tuple[str, str]]:
    """The schema and name of each table and view."""
    listing = (
        "SELECT table_schema, table_name FROM information_schema.tables WHERE table_name NOT LIKE 'inductdb_scratch%'"
    )
    return sorted((schema, name) for schema, name in engine.run(listing))


def columns_by_table(engine: Engine) -> dict[str, list[str]]:
    """The columns of each table and view, under its name as SQL spells it."""
    names = "table_schema, table_name, list(column_name ORDER BY ordinal_position)"
    rows = engine.run(f"SELECT {names} FROM information_schema.columns GROUP BY ALL ORDER BY table_schema <> 'main', 2")
    return {f"{identifier(schema)}.".removeprefix("main.") + identifier(table): names for schema, table, names in rows}


def exists(engine: Engine, name: Sequence[str]) -> bool:
    """Whether a table or view has this name, which may be qualified."""
    *place, table = map(fold, name)
    listing = "SELECT table_catalog, table_schema, table_name, current_database(), current_schema()"
    for row in engine.run(f"{listing} FROM information_schema.tables"):
        catalog, schema, found, here, default = map(fold, row)
        spellings = [[catalog, schema], [schema] * (catalog == here), [catalog] * (schema == "main")]
        unqualified = catalog == "temp" or (catalog, schema) == (here, default)
        if found == table and (place in spellings if place else unqualified):
            return True
    return False


def is_view(engine: Engine, name: str) -> bool:
    """Whether some view written in SQL has this name. A registered data frame is none."""
    matching = f"lower(view_name) = lower({literal(name)}) AND sql NOT LIKE '%__duckdb_source%'"
    return bool(engine.run(f"SELECT 1 FROM duckdb_views() WHERE NOT internal AND {matching}"))


def values_query(columns: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> str:
    """A query that returns these rows, with these column names and types."""
    casts = ", ".join(
        f"CAST(col{i} AS {sql_type}) AS {quoted(name)}" for i, (name, sql_type) in enumerate(columns.items())
    )
    listed = ", ".join(f"({', '.join(map(_cell, row))})" for row in rows or [[None] * len(columns)])
    return f"SELECT {casts} FROM (VALUES {listed}){'' if rows else ' LIMIT 0'}"


def _cell(value: Any) -> str:
    # As text, a fraction does not pass through DECIMAL, and a column may mix whole numbers with fractions.
    return literal(value if value is None else str(value))


def row_digest(columns: Iterable[str]) -> str:
    """SQL for a number that depends on the content of a row alone."""
    keys = ", ".join(f"{quoted(column)}, 'ASC NULLS LAST'" for column in columns)
    return f"md5_number_lower(create_sort_key({keys}, '', 'ASC NULLS LAST'))"  # the text makes even a short key a BLOB


def fingerprint(engine: Engine, relation: str) -> str:
    """A digest of a relation's rows that does not depend on their order."""
    totals = engine.run(f"SELECT count(*), sum({row_digest(engine.columns(relation))}) FROM {relation}")[0]
    return hashlib.md5(repr(totals).encode(), usedforsecurity=False).hexdigest()


def stratified_parts(engine: Engine, relation: str, target: str, holdout: float, seed: int) -> tuple[str, str]:
    """Queries for the rows kept and the rows held out, each in the source's order."""
    digest = row_digest(engine.columns(relation))
    # The occurrence number keeps duplicates from moving together.
    occurrence = f"row_number() OVER (PARTITION BY {digest} ORDER BY {_ORDER})"
    place = f"row_number() OVER (ORDER BY {quoted(target)}, {_SHUFFLE})"
    marked = engine.temporary(f"""
        SELECT * EXCLUDE ({_SHUFFLE}), round({place} * {holdout!r}) > round(({place} - 1) * {holdout!r}) AS {_HELD}
        FROM (SELECT *, md5_number(concat_ws(' ', {digest}, {occurrence}, {seed})) AS {_SHUFFLE}
              FROM (SELECT *, row_number() OVER () AS {_ORDER} FROM {relation}))
    """)
    part = f"SELECT * EXCLUDE ({_ORDER}, {_HELD}) FROM {marked} WHERE"
    return f"{part} NOT {_HELD} ORDER BY {_ORDER}", f"{part} {_HELD} ORDER BY {_ORDER}"
