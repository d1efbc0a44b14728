"""The user's tables: finding, writing, fingerprinting and splitting them."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from inductdb.models import caseless, identifier, literal, quoted
from inductdb.storage.engine import SCRATCH, Engine, SqlError

_ORDER, _SHUFFLE, _HELD = (quoted(f"inductdb {name}") for name in ("order", "shuffle", "held"))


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
        """Equal for all spellings of one table."""
        return tuple(map(caseless, self))


def locations(engine: Engine) -> list[Location]:
    """Every table and view but a statement's own scratch."""
    found = engine.run("SELECT table_catalog, table_schema, table_name FROM information_schema.tables")
    return sorted(Location(*row) for row in found if not row[2].startswith(SCRATCH))


def location_of(engine: Engine, name: Sequence[str]) -> Location | None:
    """The table or view that a name reaches. DuckDB prefers a temporary one, and then the current schema's."""
    *qualifiers, table = map(caseless, name)
    found = engine.run(
        """
        SELECT table_catalog, table_schema, table_name, in_search_path(table_catalog, table_schema)
        FROM information_schema.tables WHERE lower(table_name) = lower(?)
        ORDER BY table_catalog = 'temp' DESC, table_catalog = current_database() DESC,
                 table_schema = current_schema() DESC, table_schema = 'main' DESC, table_catalog ASC, table_schema ASC
        """,
        [name[-1]],
    )
    for *parts, is_in_search_path in found:
        catalog, schema, own_name = Location(*parts).key
        is_reached = qualifiers in ([catalog], [schema], [catalog, schema]) if qualifiers else is_in_search_path
        if is_reached and own_name == table:
            return Location(*parts)
    return None


def creation_place(engine: Engine, name: Sequence[str]) -> Location:
    """Where CREATE TABLE would put a name. DuckDB tells only by doing it, so this makes an empty neighbour."""
    probe = engine.scratch_name()
    neighbour = ".".join(map(quoted, [*name[:-1], probe]))
    with engine.rehearsal():
        engine.run(f"CREATE TABLE {neighbour} (x INTEGER)")
        [place] = engine.run("SELECT database_name, schema_name FROM duckdb_tables() WHERE table_name = ?", [probe])
        engine.run(f"DROP TABLE {Location(place[0], place[1], probe).sql}")
    return Location(place[0], place[1], name[-1])


def columns_by_table(engine: Engine) -> dict[str, list[str]]:
    """The columns of each table and view, under the shortest name that reaches it. Bare names come first."""
    rows = engine.run("""
        SELECT table_catalog, table_schema, table_name, list(column_name ORDER BY ordinal_position ASC),
               in_search_path(table_catalog, table_schema), table_catalog = current_database()
        FROM information_schema.columns GROUP BY table_catalog, table_schema, table_name
    """)
    columns = {}
    for catalog, schema, table, names, is_in_reach, is_current in rows:
        parts = [table] if is_in_reach else [schema, table] if is_current else [catalog, schema, table]
        columns[len(parts), ".".join(map(identifier, parts))] = names
    return {name: names for (_, name), names in sorted(columns.items())}


def exists(engine: Engine, name: Sequence[str]) -> bool:
    """Whether a name reaches a table or view. Unlike FROM, this never takes it for a file's."""
    try:
        engine.run("FROM pragma_table_info(?)", [".".join(map(quoted, name))])
    except SqlError as error:
        if error.is_missing or error.is_unbound:
            return False
        raise
    return True


def has_schema(engine: Engine, name: Sequence[str]) -> bool:
    """Whether a name is that of a schema, of a catalog, or of both with a dot between."""
    found = engine.run("SELECT catalog_name, schema_name FROM information_schema.schemata")
    wanted = tuple(map(caseless, name))
    return any(
        wanted in ((catalog,), (schema,), (catalog, schema))
        for catalog, schema in (map(caseless, row) for row in found)
    )


def is_view(engine: Engine, name: str) -> bool:
    """Whether some view written in SQL has this name. A registered data frame is none."""
    matching = f"lower(view_name) = lower({literal(name)}) AND sql NOT LIKE '%__duckdb_source%'"
    return bool(engine.run(f"SELECT 1 FROM duckdb_views() WHERE NOT internal AND {matching}"))


def scanned(engine: Engine, relation: str) -> set[str]:
    """The full names of the tables that a relation reads, through any views and macros."""
    # The optimizer drops a scan whose result it can foresee, so only the plan before it is complete.
    [(setting,)] = engine.run("SELECT current_setting('explain_output')")
    engine.run("SET explain_output = 'all'")
    try:
        plans = engine.run(f"EXPLAIN (FORMAT json) SELECT * FROM {relation}")
    finally:
        if not engine.aborted():
            engine.run(f"SET explain_output = {literal(setting)}")
    [steps] = (json.loads(plan) for stage, plan in plans if stage == "logical_plan")
    names = set()
    while steps:
        step = steps.pop()
        steps += step["children"]
        if "Table" in step["extra_info"]:
            names.add(step["extra_info"]["Table"])
    return names


def holding(engine: Engine, columns: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> str:
    """A query for these rows, under these column names and types. It is good until the statement ends."""
    # As text, a fraction does not pass through DECIMAL, and a column may mix whole numbers with fractions.
    cells = json.dumps([[None if cell is None else str(cell) for cell in row] for row in rows])
    casts = ", ".join(
        f"CAST(cells[{place}] AS {sql_type}) AS {quoted(name)}"
        for place, (name, sql_type) in enumerate(columns.items(), 1)
    )
    bound = f"SELECT {casts} FROM (SELECT unnest(from_json(?, '[[\"VARCHAR\"]]')) AS cells)"
    return f"SELECT * FROM {engine.temporary(bound, [cells])}"


def row_digest(columns: Iterable[str]) -> str:
    """SQL for a number that depends on the content of a row alone."""
    keys = ", ".join(f"{quoted(column)}, 'ASC NULLS LAST'" for column in columns)
    return f"md5_number_lower(create_sort_key({keys}, '', 'ASC NULLS LAST'))"  # the text makes even a short key a BLOB


def fingerprint(engine: Engine, relation: str) -> str:
    """A digest of a relation's rows that does not depend on their order."""
    totals = engine.run(f"SELECT count(*), sum({row_digest(engine.columns(relation))}) FROM {relation}")[0]
    return hashlib.md5(repr(totals).encode(), usedforsecurity=False).hexdigest()


def stratified_parts(engine: Engine, relation: str, stratum: str, holdout: float, seed: int) -> tuple[str, str]:
    """Queries for the rows kept and the rows held out, each in the source's order. `stratum` is SQL."""
    digest = row_digest(engine.columns(relation))
    # The occurrence number keeps duplicates from moving together.
    occurrence = f"row_number() OVER (PARTITION BY {digest} ORDER BY {_ORDER} ASC)"
    place = f"row_number() OVER (ORDER BY {stratum} ASC NULLS LAST, {_SHUFFLE} ASC)"
    marked = engine.temporary(f"""
        SELECT * EXCLUDE ({_SHUFFLE}), round({place} * {holdout!r}) > round(({place} - 1) * {holdout!r}) AS {_HELD}
        FROM (SELECT *, md5_number(concat_ws(' ', {digest}, {occurrence}, {seed})) AS {_SHUFFLE}
              FROM (SELECT *, row_number() OVER () AS {_ORDER} FROM {relation}))
    """)
    return _parts(marked)


def ordered_parts(engine: Engine, relation: str, value: str, holdout: float) -> tuple[str, str]:
    """The same, holding out the highest of some values: as near the share as equal ones allow, but never all."""
    groups = f"SELECT {value} AS value, count(*) AS n FROM {relation} WHERE {value} IS NOT NULL GROUP BY 1"
    running = f"SELECT value, sum(n) OVER (ORDER BY value DESC) AS held, sum(n) OVER () AS total FROM ({groups})"
    least_held = f"""
        SELECT value FROM ({running})
        WHERE held < total ORDER BY abs(held - {holdout!r} * (SELECT count(*) FROM {relation})) ASC, held ASC LIMIT 1
    """
    numbered = f"SELECT *, row_number() OVER () AS {_ORDER} FROM {relation}"
    return _parts(
        engine.temporary(f"SELECT *, coalesce({value} >= ({least_held}), false) AS {_HELD} FROM ({numbered})")
    )


def _parts(marked: str) -> tuple[str, str]:
    part = f"SELECT * EXCLUDE ({_ORDER}, {_HELD}) FROM {marked} WHERE"
    return f"{part} NOT {_HELD} ORDER BY {_ORDER} ASC", f"{part} {_HELD} ORDER BY {_ORDER} ASC"
