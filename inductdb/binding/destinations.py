"""The tables that INTO writes. DuckDB says where each name leads, and refuses to overwrite without REPLACE."""

from collections.abc import Mapping
from dataclasses import dataclass

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.models import caseless
from inductdb.storage import tables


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
