"""Divides the rows into the groups of VALIDATE ... BY, and names each by the condition that selects it."""

from collections.abc import Mapping

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Attribute
from inductdb.sql_text import identifier, literal, quoted


def with_segments(
    rows: str, groups: Mapping[str, str], number_column: str, source: Relation, context: Context
) -> tuple[str, dict[int, str]]:
    """Return the rows with the number of their group in a new column, and the condition that selects each group."""
    if not groups:
        return rows, {}
    keys = ", ".join(map(quoted, groups.values()))
    order = ", ".join(f"{quoted(name)} ASC NULLS LAST" for name in groups.values())
    numbered = context.engine.temporary(
        f"SELECT row_number() OVER (ORDER BY {order}) AS {number_column}, * FROM (SELECT DISTINCT {keys} FROM {rows})"
    )
    [(n_groups,)] = context.engine.run(f"SELECT count(*) FROM {numbered}")
    if n_groups > limits.GROUPS:
        raise Error(
            f"BY makes {n_groups:,} groups, and the limit is {limits.GROUPS:,}; put the values into bands in a query"
        )
    columns = [Attribute(name, source.columns[name]) for name in groups]
    texts = ", ".join(f"CAST({quoted(name)} AS VARCHAR)" for name in groups.values())
    segments = {
        number: " AND ".join(map(_equality, columns, values))
        for number, *values in context.engine.run(f"SELECT {number_column}, {texts} FROM {numbered} ORDER BY 1 ASC")
    }
    same = " AND ".join(f"a.{key} IS NOT DISTINCT FROM b.{key}" for key in map(quoted, groups.values()))
    return f"(SELECT a.*, b.{number_column} FROM {rows} AS a JOIN {numbered} AS b ON {same})", segments


def _equality(column: Attribute, text: str | None) -> str:
    name = identifier(column.name)
    if text is None:
        return f"{name} IS NULL"
    is_bare = (column.domain.numeric and text[-1].isdigit()) or column.type == "BOOLEAN"
    return f"{name} = {text.upper() if is_bare else literal(text)}"
