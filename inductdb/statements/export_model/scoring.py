"""The rows that exported SQL reads."""

from contextlib import suppress
from pathlib import Path

import sqlglot

from inductdb.binding.columns import free_name
from inductdb.binding.context import Context
from inductdb.errors import Error
from inductdb.exporters.dialects import Columns, name_in, select
from inductdb.language import nodes
from inductdb.models import Predictor, Stored, literal


def scoring_query(
    stored: Stored[Predictor], dialect: str, table: nodes.Table | None, columns: Columns, context: Context
) -> str:
    relation = name_in(dialect, *table.parts) if table else _own_source(stored, dialect, context)
    if relation is None:
        relation = name_in(dialect, "source")
        context.notice(
            f"the SQL cannot read the source of {stored}, so it reads {relation}; the option table sets that"
        )
    known = [each.name for each in (*stored.model.attributes, stored.model.target)]
    names = {name: free_name(name, known) for name in columns}
    for name, free in names.items():
        if free != name:
            context.notice(f"the source has a column {name}, so the new one is {free}")
    return select(stored, dialect, relation, {names[name]: sql for name, sql in columns.items()})


def _own_source(stored: Stored[Predictor], dialect: str, context: Context) -> str | None:
    with suppress(Error, sqlglot.errors.SqlglotError):
        match context.interpreter.parser.parse_source(stored.provenance.source or ""):
            case nodes.Table(parts=parts):
                return name_in(dialect, *parts)
            case _ if stored.provenance.imported:  # a stranger's text is never made into SQL
                return None
            case nodes.Query(statement=nodes.Sql(text=text, queries=())):
                return f"(\n{text if dialect == 'duckdb' else sqlglot.transpile(text, 'duckdb', dialect)[0]}\n)"
            case nodes.File(path=path) if dialect == "duckdb" and Path(path).suffix.lower() == ".parquet":
                return f"read_parquet({literal(path)})"
            case nodes.File(path=path) if dialect == "duckdb" and Path(path).suffix.lower() in (".csv", ".tsv"):
                # Without this, DuckDB would read yes and no as booleans.
                types = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in sorted(stored.model.text_columns))
                return f"read_csv({literal(path)}, sample_size = -1, comment = ''{types and f', types = {{{types}}}'})"
    return None
