"""The query in the heading of a block."""

from inductdb.binding.context import Context
from inductdb.binding.variables import bound
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.storage import variables
from inductdb.storage.engine import SqlError
from inductdb.storage.variables import Content


def column_of(tokens: nodes.Tokens, opening: str, context: Context) -> list[Content]:
    """The values of its one column."""
    with placed(tokens[0].start), bound(tokens, context) as query:
        node = context.interpreter.parser.parse(query.script, query.tokens)
        if not isinstance(node, nodes.Sql | nodes.Queryable) or getattr(node, "into", None):
            raise Error(f"{opening} takes a query between its parentheses")
        try:
            width, rows = variables.rows_of(context.engine, context.interpreter.query(node, context))
        except SqlError as error:
            if error.syntax:
                error.message += f"; {opening} takes a whole query, such as (SELECT ...) or (VALUES ...)"
            raise
        if any(value.type.startswith("UNION(") for row in rows[:1] for value in row):
            raise Error(f"{opening} cannot take a UNION value; select one of its members")
        if width != 1:
            raise Error(f"{opening} takes a query of one column, and this has {width}")
    return [value for (value,) in rows]
