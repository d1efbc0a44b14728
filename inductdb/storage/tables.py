"""Finds the user's tables and views in DuckDB's catalog, hashes their rows, and splits them for SPLIT."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from inductdb.sql_text import fold_case, identifier, literal, quoted
from inductdb.storage.engine import SCRATCH, Engine, SqlError

# The helper columns that a split adds to the user's rows. Their names are unlikely to clash with the user's own.
_ROW_NUMBER = quoted("inductdb order")
_SHUFFLE_KEY = quoted("inductdb shuffle")
_IS_HELD_OUT = quoted("inductdb held")


class Location(NamedTuple):
    """A table's full name."""

    catalog: str
    schema: str
    name: str

    @property
    def sql(self) -> str:
        return ".".join(map(quoted, self))

    @property
    def key(self) -> tuple[str, ...]:
        """The name without case, which is equal for all the ways to write the name of one table."""
        return tuple(map(fold_case, self))


def locations(engine: Engine) -> list[Location]:
    """Return every table and view, except the scratch tables of the running statement."""
    rows = engine.run("SELECT table_catalog, table_schema, table_name FROM information_schema.tables")
    return sorted(Location(*row) for row in rows if not row[2].startswith(SCRATCH))


def location_of(engine: Engine, name: Sequence[str]) -> Location | None:
    """Return the table or view that a name refers to, if any. `name` holds the parts between the dots.

    As in DuckDB, a temporary table takes precedence, and then one in the current schema.
    """
    *qualifiers, table = map(fold_case, name)
    candidates = engine.run(
        """
        SELECT table_catalog, table_schema, table_name, in_search_path(table_catalog, table_schema)
        FROM information_schema.tables WHERE lower(table_name) = lower(?)
        ORDER BY table_catalog = 'temp' DESC, table_catalog = current_database() DESC,
                 table_schema = current_schema() DESC, table_schema = 'main' DESC, table_catalog ASC, table_schema ASC
        """,
        [name[-1]],
    )
    for *parts, is_in_search_path in candidates:
        location = Location(*parts)
        catalog, schema, table_name = location.key
        qualifiers_match = qualifiers in ([catalog], [schema], [catalog, schema]) if qualifiers else is_in_search_path
        if qualifiers_match and table_name == table:
            return location
    return None


def creation_location(engine: Engine, name: Sequence[str]) -> Location:
    """Return where CREATE TABLE would put a table of this name.

    DuckDB cannot be asked, so this creates an empty table with the same qualifiers and looks where it went.
    """
    probe = engine.scratch_name()
    qualified_probe = ".".join(map(quoted, [*name[:-1], probe]))
    with engine.dry_run():
        engine.run(f"CREATE TABLE {qualified_probe} (x INTEGER)")
        lookup = "SELECT database_name, schema_name FROM duckdb_tables() WHERE table_name = ?"
        [(catalog, schema)] = engine.run(lookup, [probe])
        engine.run(f"DROP TABLE {Location(catalog, schema, probe).sql}")
    return Location(catalog, schema, name[-1])


def columns_by_table(engine: Engine) -> dict[str, list[str]]:
    """Return the columns of each table and view, under its shortest valid name. Unqualified names come first."""
    rows = engine.run("""
        SELECT table_catalog, table_schema, table_name, list(column_name ORDER BY ordinal_position ASC),
               in_search_path(table_catalog, table_schema), table_catalog = current_database()
        FROM information_schema.columns GROUP BY table_catalog, table_schema, table_name
    """)
    columns = {}
    for catalog, schema, table, names, is_in_search_path, is_in_current_catalog in rows:
        if is_in_search_path:
            parts = [table]
        elif is_in_current_catalog:
            parts = [schema, table]
        else:
            parts = [catalog, schema, table]
        columns[len(parts), ".".join(map(identifier, parts))] = names
    return {name: names for (_, name), names in sorted(columns.items())}


def exists(engine: Engine, name: Sequence[str]) -> bool:
    """Whether a name refers to a table or view. Unlike FROM, this never treats the name as that of a file."""
    try:
        engine.run("FROM pragma_table_info(?)", [".".join(map(quoted, name))])
    except SqlError as error:
        if error.is_missing or error.is_unbound:
            return False
        raise
    return True


def has_schema(engine: Engine, name: Sequence[str]) -> bool:
    """Whether a name refers to a schema, to a catalog, or to `catalog.schema`."""
    key = tuple(map(fold_case, name))
    for row in engine.run("SELECT catalog_name, schema_name FROM information_schema.schemata"):
        catalog, schema = map(fold_case, row)
        if key in ((catalog,), (schema,), (catalog, schema)):
            return True
    return False


def is_view(engine: Engine, name: str) -> bool:
    """Whether a view that was defined in SQL has this name. A registered data frame does not count."""
    matching = f"lower(view_name) = lower({literal(name)}) AND sql NOT LIKE '%__duckdb_source%'"
    return bool(engine.run(f"SELECT 1 FROM duckdb_views() WHERE NOT internal AND {matching}"))


def foreign_keys(engine: Engine, table: Location, referenced: Location) -> list[list[tuple[str, str]]]:
    """Return each foreign key from one table to another, as the pairs of a column and the one that it refers to."""
    if table.key[:2] != referenced.key[:2]:  # DuckDB has none across schemas
        return []
    rows = engine.run(
        """
        SELECT constraint_column_names, referenced_column_names FROM duckdb_constraints()
        WHERE constraint_type = 'FOREIGN KEY' AND database_name = ? AND schema_name = ? AND table_name = ?
          AND lower(referenced_table) = lower(?)
        ORDER BY constraint_index ASC
        """,
        [*table, referenced.name],
    )
    return [list(zip(columns, referenced_columns, strict=True)) for columns, referenced_columns in rows]


def scanned_tables(engine: Engine, relation: str) -> set[str]:
    """Return the full names of the tables that a relation reads, also through views and macros."""
    # The optimizer removes a scan whose result it can predict, so only the unoptimized plan names every table.
    [(setting,)] = engine.run("SELECT current_setting('explain_output')")
    engine.run("SET explain_output = 'all'")
    try:
        plans = engine.run(f"EXPLAIN (FORMAT json) SELECT * FROM {relation}")
    finally:
        if not engine.aborted():
            engine.run(f"SET explain_output = {literal(setting)}")
    [operators] = (json.loads(plan) for stage, plan in plans if stage == "logical_plan")
    names = set()
    while operators:
        operator = operators.pop()
        operators += operator["children"]
        if "Table" in operator["extra_info"]:
            names.add(operator["extra_info"]["Table"])
    return names


def query_for_rows(engine: Engine, columns: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> str:
    """Return a query for some rows that were computed in Python. It is valid until the statement ends.

    `columns` maps the name of each column to its SQL type.
    """
    # Cells are passed as text, so that a float is not rounded through DECIMAL, and may share a column with integers.
    cells = json.dumps([[None if cell is None else str(cell) for cell in row] for row in rows])
    casts = ", ".join(
        f"CAST(cells[{position}] AS {sql_type}) AS {quoted(name)}"
        for position, (name, sql_type) in enumerate(columns.items(), 1)
    )
    query = f"SELECT {casts} FROM (SELECT unnest(from_json(?, '[[\"VARCHAR\"]]')) AS cells)"
    return f"SELECT * FROM {engine.temporary(query, [cells])}"


def row_digest(columns: Iterable[str]) -> str:
    """Return SQL for a hash that depends only on the content of a row."""
    keys = ", ".join(f"{quoted(column)}, 'ASC NULLS LAST'" for column in columns)
    # The empty text makes the sort key a BLOB even if the other columns would fit into an integer.
    return f"md5_number_lower(create_sort_key({keys}, '', 'ASC NULLS LAST'))"


def stratified_split(engine: Engine, relation: str, stratum: str, holdout: float, seed: int) -> tuple[str, str]:
    """Split a relation at random, holding out the fraction `holdout` of each value of the SQL expression `stratum`.

    Return a query for the rows that are kept and one for those that are held out, both in the source's order.
    """
    digest = row_digest(engine.columns(relation))
    # Duplicate rows are numbered, or they would have the same shuffle key and would stay together.
    occurrence = f"row_number() OVER (PARTITION BY {digest} ORDER BY {_ROW_NUMBER} ASC)"
    rank = f"row_number() OVER (ORDER BY {stratum} ASC NULLS LAST, {_SHUFFLE_KEY} ASC)"
    marked = engine.temporary(f"""
        SELECT * EXCLUDE ({_SHUFFLE_KEY}), {_is_held_out(rank, holdout)} AS {_IS_HELD_OUT}
        FROM (SELECT *, md5_number(concat_ws(' ', {digest}, {occurrence}, {seed})) AS {_SHUFFLE_KEY}
              FROM (SELECT *, row_number() OVER () AS {_ROW_NUMBER} FROM {relation}))
    """)
    return _part_queries(marked)


def grouped_split(
    engine: Engine, relation: str, key: Sequence[str], stratum: str, holdout: float, seed: int
) -> tuple[str, str]:
    """Split a relation as `stratified_split` does, but keep the rows that have the same `key` together.

    A key's stratum is the highest of its rows.
    """
    numbered = f"SELECT *, row_number() OVER () AS {_ROW_NUMBER}, {row_digest(key)} AS {_SHUFFLE_KEY} FROM {relation}"
    keys = f"SELECT {_SHUFFLE_KEY}, max({stratum}) AS stratum FROM ({numbered}) GROUP BY 1"
    rank = f"row_number() OVER (ORDER BY stratum ASC NULLS LAST, md5_number(concat({_SHUFFLE_KEY}, ' ', {seed})) ASC)"
    sides = f"SELECT {_SHUFFLE_KEY}, {_is_held_out(rank, holdout)} AS {_IS_HELD_OUT} FROM ({keys})"
    marked = f"SELECT * EXCLUDE ({_SHUFFLE_KEY}) FROM ({numbered}) JOIN ({sides}) USING ({_SHUFFLE_KEY})"
    return _part_queries(engine.temporary(marked))


def _is_held_out(rank: str, holdout: float) -> str:
    """Return SQL that holds out a rank whenever the rounded number of those that should be held out goes up."""
    return f"round({rank} * {holdout!r}) > round(({rank} - 1) * {holdout!r})"


def count_keys(engine: Engine, relation: str, key: Sequence[str]) -> int:
    return int(engine.run(f"SELECT count(DISTINCT {row_digest(key)}) FROM {relation}")[0][0])


def ordered_split(engine: Engine, relation: str, value: str, holdout: float) -> tuple[str, str]:
    """Split a relation by holding out the rows in which the SQL expression `value` is highest.

    Rows with equal values stay together, so the held-out fraction is as near to `holdout` as that allows. It is never
    all the rows. Return the same two queries as `stratified_split`.
    """
    groups = f"SELECT {value} AS value, count(*) AS n FROM {relation} WHERE {value} IS NOT NULL GROUP BY 1"
    running = f"SELECT value, sum(n) OVER (ORDER BY value DESC) AS held, sum(n) OVER () AS total FROM ({groups})"
    threshold = f"""
        SELECT value FROM ({running})
        WHERE held < total ORDER BY abs(held - {holdout!r} * (SELECT count(*) FROM {relation})) ASC, held ASC LIMIT 1
    """
    numbered = f"SELECT *, row_number() OVER () AS {_ROW_NUMBER} FROM {relation}"
    is_held_out = f"coalesce({value} >= ({threshold}), false)"
    return _part_queries(engine.temporary(f"SELECT *, {is_held_out} AS {_IS_HELD_OUT} FROM ({numbered})"))


def _part_queries(marked_table: str) -> tuple[str, str]:
    select = f"SELECT * EXCLUDE ({_ROW_NUMBER}, {_IS_HELD_OUT}) FROM {marked_table}"
    order = f"ORDER BY {_ROW_NUMBER} ASC"
    return f"{select} WHERE NOT {_IS_HELD_OUT} {order}", f"{select} WHERE {_IS_HELD_OUT} {order}"
