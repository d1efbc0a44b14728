"""Runs the query between the parentheses of FOR or IF.

That query is parsed only when the block starts, since it may use variables that earlier statements set.
"""

from inductdb.binding.context import Context
from inductdb.binding.variables import substitute_variables
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.storage import variables
from inductdb.storage.engine import SqlError
from inductdb.storage.variables import VariableValue


def run_block_query(tokens: nodes.Tokens, keyword: str, context: Context) -> list[VariableValue]:
    """Return the values of the query's one column. `keyword` is FOR or IF, for errors."""
    with errors_at(tokens[0].start), substitute_variables(tokens, context) as query:
        node = context.interpreter.parser.parse(query.script, query.tokens)
        if not isinstance(node, nodes.Sql | nodes.Queryable) or getattr(node, "into", None):
            raise Error(f"{keyword} takes a query between its parentheses")
        try:
            n_columns, rows = variables.rows_of(context.engine, context.interpreter.query(node, context))
        except SqlError as error:
            if error.is_syntax_error:
                error.message += f"; {keyword} takes a whole query, such as (SELECT ...) or (VALUES ...)"
            raise
        if any(value.type.startswith("UNION(") for row in rows[:1] for value in row):
            raise Error(f"{keyword} cannot take a UNION value; select one of its members")
        if n_columns != 1:
            raise Error(f"{keyword} takes a query of one column, and this has {n_columns}")
    return [value for (value,) in rows]
