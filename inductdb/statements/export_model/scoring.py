"""The rows that exported SQL reads."""

from contextlib import suppress
from pathlib import Path
from textwrap import wrap

import sqlglot

from inductdb.binding.columns import bind, free_name
from inductdb.binding.context import Context
from inductdb.binding.recorded_sources import recorded_source
from inductdb.errors import Error
from inductdb.exporters.dialects import Columns, name_in, select
from inductdb.language import nodes
from inductdb.models import Predictor, Stored, identifier, literal, quoted
from inductdb.wording import listed, one_line

_REMEDY = "WITH (table = name) reads a table instead"


def scoring_query(
    stored: Stored[Predictor], dialect: str, table: nodes.Table | None, columns: Columns, context: Context
) -> str:
    cautions: list[str] = []
    relation = name_in(dialect, *table.parts) if table else _own_source(stored, dialect, cautions, context)
    for caution in cautions:
        context.notice(caution)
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
    lines = [line for caution in cautions for line in wrap(f"Caution: {one_line(caution)}.", 116)]
    return select(stored, dialect, relation, {names[name]: sql for name, sql in columns.items()}, lines)


def _own_source(stored: Stored[Predictor], dialect: str, cautions: list[str], context: Context) -> str | None:
    """The ways in which it may give other rows than PREDICT reads are added to `cautions`."""
    with suppress(Error, sqlglot.errors.SqlglotError):
        match context.interpreter.parser.parse_source(stored.provenance.source or ""):
            case nodes.Table(parts=parts):
                return name_in(dialect, *parts)
            case _ if stored.provenance.imported:  # a stranger's text is never made into SQL
                return None
            case nodes.Query(statement=nodes.Sql(text=text, queries=())):
                return f"(\n{text if dialect == 'duckdb' else _translated(text, dialect, cautions)}\n)"
            case nodes.File(path=path) if dialect == "duckdb" and Path(path).suffix.lower() == ".parquet":
                return f"read_parquet({literal(path)})"
            case nodes.File(path=path) if dialect == "duckdb" and Path(path).suffix.lower() in (".csv", ".tsv"):
                # Without this, DuckDB would read yes and no as booleans.
                types = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in sorted(stored.model.text_columns))
                sql = f"read_csv({literal(path)}, sample_size = -1, comment = ''{types and f', types = {{{types}}}'})"
                cautions.append(
                    f"the SQL reads {literal(path)} with DuckDB's read_csv, which may read numbers, dates and missing "
                    f"cells otherwise than PREDICT does; {_comparison(stored, sql, context)}; {_REMEDY}"
                )
                return sql
    return None


def _comparison(stored: Stored[Predictor], relation: str, context: Context) -> str:
    """In words, whether a relation has the values that PREDICT reads from the model's source."""
    used, source = stored.model.used, recorded_source(stored, context)
    if source is None:
        return "the file cannot be read now to compare the two"
    sums = ["count(*)", *(f"sum(hash({each.read(quoted(name))}))" for name, each in used.items())]
    try:
        own = bind(stored.model, used.values(), source, stored.name, context).rows
        ours, theirs = (context.engine.run(f"SELECT {', '.join(sums)} FROM {each}")[0] for each in (own, relation))
    except Error as error:
        return f"on the file as it is now, the SQL will fail ({error.message.splitlines()[0]})"
    names = ["the number of rows", *map(identifier, used)]
    if differing := [name for name, one, other in zip(names, ours, theirs, strict=True) if one != other]:
        return f"on the file as it is now, they differ in {listed(differing)}, so expect wrong predictions"
    return "on the file as it is now, they agree"


def _translated(query: str, dialect: str, cautions: list[str]) -> str:
    [translation, *_] = sqlglot.transpile(query, "duckdb", dialect)
    cautions.append(
        f"the model's source is a query, translated for {dialect}, where LIKE, CAST or a function may give other "
        f"values and so other predictions; {_REMEDY}"
    )
    return translation
