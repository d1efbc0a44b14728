"""Chooses the table that exported SQL reads, and the names of the columns that it adds."""

from inductdb.binding.columns import unused_name
from inductdb.binding.context import Context
from inductdb.errors import Error
from inductdb.exporters.dialects import DIALECTS, Columns, name_in, select
from inductdb.language import nodes
from inductdb.models import Predictor, Stored
from inductdb.storage import tables

# DuckDB takes a name with one of these endings for a file, and guesses the types of its columns.
_TEXT_FILE_ENDINGS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".gz", ".zst")


def scoring_query(
    stored: Stored[Predictor], dialect: str, table: nodes.Table | None, columns: Columns, context: Context
) -> str:
    table = table or _source_table(stored, context)
    if DIALECTS[dialect].reads_files_by_name:
        _require_no_file(table, context)
    source_columns = [attribute.name for attribute in stored.model.attributes] + list(stored.model.target.columns)
    names = {name: unused_name(name, source_columns) for name in columns}
    for name, new_name in names.items():
        if new_name != name:
            context.notice(f"the source has a column {name}, so the new one is {new_name}")
    return select(stored, dialect, name_in(dialect, *table.parts), {names[name]: sql for name, sql in columns.items()})


def _source_table(stored: Stored[Predictor], context: Context) -> nodes.Table:
    """Return the table or view that a model was made from.

    A file or a query is refused, because another engine may read other values from it than PREDICT does.
    """
    try:
        source = context.interpreter.parser.parse_source(stored.provenance.source or "")
    except Error:
        source = None  # An imported model may record no source, or any text as one.
    if not isinstance(source, nodes.Table):
        raise Error(
            f"exported SQL reads a table or a view, and the source of {stored} is not one; "
            "name the table to score with WITH (table = name)"
        )
    return source


def _require_no_file(table: nodes.Table, context: Context) -> None:
    name = ".".join(table.parts)
    if name.lower().endswith(_TEXT_FILE_ENDINGS) and not tables.exists(context.engine, table.parts):
        raise Error(
            f"exported SQL reads a table or a view, and DuckDB would take {name} for a file; "
            "IMPORT the file, and name its table with WITH (table = name)"
        )
