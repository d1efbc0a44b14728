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

_REMEDY = "WITH (table = name) reads a table instead"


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
                return f"(\n{text if dialect == 'duckdb' else _translated(text, dialect, context)}\n)"
            case nodes.File(path=path) if dialect == "duckdb" and Path(path).suffix.lower() == ".parquet":
                return f"read_parquet({literal(path)})"
            case nodes.File(path=path) if dialect == "duckdb" and Path(path).suffix.lower() in (".csv", ".tsv"):
                context.notice(
                    f"the SQL reads {literal(path)} with DuckDB's read_csv, which does not clean cells as IMPORT does; "
                    f"{_REMEDY}"
                )
                # Without this, DuckDB would read yes and no as booleans.
                types = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in sorted(stored.model.text_columns))
                return f"read_csv({literal(path)}, sample_size = -1, comment = ''{types and f', types = {{{types}}}'})"
    return None


def _translated(query: str, dialect: str, context: Context) -> str:
    [translation, *_] = sqlglot.transpile(query, "duckdb", dialect)
    context.notice(
        f"the model's source is a query, translated for {dialect}, where LIKE, CAST or a function may give other "
        f"values and so other predictions; {_REMEDY}"
    )
    return translation
