"""Checks the columns of WEIGHTED BY, PER and DURATION in a source."""

from collections.abc import Callable, Mapping

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Attribute, domain_of
from inductdb.models.tasks.task import MAX_ROLE_VALUE, positive_sql
from inductdb.sql_text import identifier, quoted
from inductdb.wording import how_many

_NOUNS = {"weight": "a weight", "exposure": "an exposure", "duration": "a duration"}


def bind_role_column(role: str, name: nodes.Name, source: Relation) -> Attribute:
    """Return the column that a clause names as the weight, the exposure or the duration."""
    column = source.require(name)
    domain = domain_of(source.columns[column])
    if domain is None or not domain.numeric:
        hint = "; count days in a query, as with date_diff('day', start, stop)" if role != "weight" else ""
        raise Error(
            f"{_NOUNS[role]} is a number, and {identifier(column)} is of type {source.columns[column]}{hint}", name.at
        )
    return Attribute(column, source.columns[column])


def check_role_columns(
    columns: Mapping[str, Attribute], source: Relation, context: Context, sql_of: Callable[[str], str] = quoted
) -> None:
    """Refuse a negative or infinite value, and give a notice of the rows left out for a missing or a zero one."""
    for role, column in columns.items():
        name, value = identifier(column.name), sql_of(column.name)
        if source.column(column.name) is None:  # only the weights may be absent
            context.notice(f"{source.title} has no column {name}, so every row weighs the same")
            continue
        [(n_rows, n_positive, n_negative, n_infinite)] = context.engine.run(f"""
            SELECT count(*), count({positive_sql("number")}), count(*) FILTER (number < 0),
                   count(*) FILTER (number > {MAX_ROLE_VALUE} AND NOT isnan(number))
            FROM (SELECT CAST({value} AS DOUBLE) AS number FROM {source.sql})
        """)
        for fault, count in (("negative", n_negative), (f"infinite or above {MAX_ROLE_VALUE:g}", n_infinite)):
            if count:
                raise Error(
                    f"{_NOUNS[role]} cannot be {fault}, and {name} is in {how_many(count, 'row')} of {source.title}",
                    source.at,
                )
        if n_rows and not n_positive:
            raise Error(f"no row of {source.title} has {_NOUNS[role]} above 0 in {name}", source.at)
        if n_positive < n_rows:
            context.notice(f"left out {how_many(n_rows - n_positive, 'row')} whose {role} in {name} is 0 or missing")
