"""Checks and writes the tables that INTO names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.sql_text import fold_case
from inductdb.storage import tables

_ADDED_BY_PREDICT = re.compile(r"(prediction|confidence|rule|points|reasons|probabilities)(_\d+)?")


@dataclass(frozen=True)
class Destination:
    table: nodes.Table
    location: tables.Location
    replacing: bool


def bind_destination(table: nodes.Table, replacing: bool, context: Context) -> Destination:
    """Resolve a table to write, and refuse it now if it cannot be written.

    A later error would waste the work, and would fail the user's transaction.
    """
    context.require_writable()
    with errors_at(table.at):
        location = tables.creation_location(context.engine, table.parts)
    if fold_case(location.schema) == "induct":
        raise Error("the schema induct holds the knowledge base; choose another", table.at)
    taken = {existing.key for existing in tables.locations(context.engine)}
    is_hidden = len(table.parts) == 1 and tables.Location("temp", "main", location.name).key in taken
    if not replacing and (location.key in taken or is_hidden):
        raise Error(f"table {table} already exists; add REPLACE to overwrite it", table.at)
    if is_hidden:
        context.notice(f"a temporary table or a frame is also named {table}; the new table is {location.sql}")
    return Destination(table, location, replacing)


def guard_destinations(
    destinations: Iterable[Destination], context: Context, copied: nodes.Source | None = None
) -> Context:
    """Return a context that refuses any source which reads a table that is about to be replaced.

    The table's rows would be lost. The exception is the source `copied`, whose rows the statement writes out again, as
    PREDICT does. It may read the table if it has all of the table's rows and columns.
    """
    engine = context.engine
    to_replace = [
        destination
        for destination in destinations
        if destination.replacing and tables.exists(engine, destination.location)
    ]
    # This grows from one check to the next, because the sources inside a query are opened before the query is.
    already_read: set[Destination] = set()

    def check(source: nodes.Source, sql: str) -> None:
        if to_replace and not isinstance(source, nodes.File):
            scanned = tables.scanned_tables(engine, sql)
            already_read.update(
                destination
                for destination in to_replace
                if scanned & tables.scanned_tables(engine, destination.location.sql)
            )
        for destination in filter(already_read.__contains__, to_replace):
            if copied is None or (source is copied and not _has_all_rows(sql, destination.location, context)):
                raise Error(
                    f"this statement reads {destination.table}, and replacing that table would lose its rows or "
                    "columns; write INTO another table",
                    destination.table.at,
                )

    return replace(context, check_source=check)


def _has_all_rows(relation: str, table: tables.Location, context: Context) -> bool:
    """Return whether a relation has every row of a table, and every column but those that PREDICT added."""
    engine = context.engine
    relation_columns, table_columns = engine.columns(relation), engine.columns(table.sql)
    shared = relation_columns.items() & table_columns.items()
    if not shared or not all(name in relation_columns or _ADDED_BY_PREDICT.fullmatch(name) for name in table_columns):
        return False
    digest = tables.row_digest(name for name, _ in shared)
    return not engine.run(f"SELECT {digest} FROM {table.sql} EXCEPT ALL SELECT {digest} FROM {relation} LIMIT 1")


def write_tables(queries: Mapping[Destination, str], context: Context) -> Outcome:
    """Write each query to its table, in one transaction."""
    engine, rows = context.engine, []
    with engine.writing():
        for destination, query in queries.items():
            create = "CREATE OR REPLACE" if destination.replacing else "CREATE"
            with errors_at(destination.table.at):
                [(count,)] = engine.run(f"{create} TABLE {destination.location.sql} AS {query}")
            rows.append((".".join(destination.table.parts), count, len(engine.columns(destination.location.sql))))
    return context.table({"table_name": "VARCHAR", "rows": "BIGINT", "columns": "INTEGER"}, rows)
