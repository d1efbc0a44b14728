"""The tables that INTO writes. DuckDB says where each name leads, and refuses to overwrite without REPLACE."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.models import caseless
from inductdb.storage import tables

_PREDICTED = re.compile(r"(prediction|confidence|rule|points|reasons|probabilities)(_\d+)?")


@dataclass(frozen=True)
class Destination:
    table: nodes.Table
    location: tables.Location
    replacing: bool


def destination_of(table: nodes.Table, replacing: bool, context: Context) -> Destination:
    """Refuses before any work is done, and before an error could fail the user's transaction."""
    context.require_writable()
    with placed(table.at):
        location = tables.creation_place(context.engine, table.parts)
    if caseless(location.schema) == "induct":
        raise Error("the schema induct holds the knowledge base; choose another", table.at)
    taken = {each.key for each in tables.locations(context.engine)}
    is_hidden = len(table.parts) == 1 and tables.Location("temp", "main", location.name).key in taken
    if not replacing and (location.key in taken or is_hidden):
        raise Error(f"table {table} already exists; add REPLACE to overwrite it", table.at)
    if is_hidden:
        context.notice(f"a temporary table or a frame is also named {table}; the new table is {location.sql}")
    return Destination(table, location, replacing)


def protecting(destinations: Iterable[Destination], context: Context, copied: nodes.Source | None = None) -> Context:
    """A context that refuses a source which reads a table that is about to be replaced, since its rows would be lost.

    `copied` is a source whose every row the statement writes out. It may read the table, if it has all of its rows.
    """
    engine = context.engine
    existing = [each for each in destinations if each.replacing and tables.exists(engine, each.location)]
    read: set[Destination] = set()  # so far; the sources inside a query are opened before it

    def check(source: nodes.Source, sql: str) -> None:
        if existing and not isinstance(source, nodes.File):
            scanned = tables.scanned(engine, sql)
            read.update(each for each in existing if scanned & tables.scanned(engine, each.location.sql))
        for each in filter(read.__contains__, existing):
            if copied is None or (source is copied and not _has_all_rows(sql, each.location, context)):
                raise Error(
                    f"this statement reads {each.table}, and replacing that table would lose its rows or columns; "
                    "write INTO another table",
                    each.table.at,
                )

    return replace(context, check_source=check)


def _has_all_rows(relation: str, table: tables.Location, context: Context) -> bool:
    """Whether a relation has each row of a table, and each of its columns that an earlier PREDICT did not add."""
    engine = context.engine
    kept, columns = engine.columns(relation), engine.columns(table.sql)
    shared = kept.items() & columns.items()
    if not shared or not all(name in kept or _PREDICTED.fullmatch(name) for name in columns):
        return False
    digest = tables.row_digest(name for name, _ in shared)
    return not engine.run(f"SELECT {digest} FROM {table.sql} EXCEPT ALL SELECT {digest} FROM {relation} LIMIT 1")


def write_tables(queries: Mapping[Destination, str], context: Context) -> Outcome:
    """Write each query to its table, all or none."""
    engine, rows = context.engine, []
    with engine.writing():
        for each, query in queries.items():
            create = "CREATE OR REPLACE" if each.replacing else "CREATE"
            with placed(each.table.at):
                [(count,)] = engine.run(f"{create} TABLE {each.location.sql} AS {query}")
            rows.append((".".join(each.table.parts), count, len(engine.columns(each.location.sql))))
    return context.table({"table_name": "VARCHAR", "rows": "BIGINT", "columns": "INTEGER"}, rows)
