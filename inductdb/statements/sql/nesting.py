"""Expands our statements inside SQL, as in `SELECT * FROM (PREDICT t USING m)`."""

from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.binding.scope import Definition
from inductdb.errors import errors_at
from inductdb.language import nodes
from inductdb.statements.sql.files import require_no_database_is_read


def expand_statements(node: nodes.Sql, context: Context) -> str:
    """Return the SQL with each of our statements replaced by the query that gives its rows."""
    require_no_database_is_read(node, context.engine)
    expansions: list[tuple[nodes.Query, str]] = []

    def expanded_text(span: range) -> str:
        """Return a span of the script, with the statements in it that have been expanded so far."""
        parts, position = [], span.start
        for query, sql in expansions:
            if query.at in span:
                parts += [node.text[position - node.at : query.at - node.at], f"({sql})"]
                position = query.at + len(query.text)
        return "".join([*parts, node.text[position - node.at : span.stop - node.at]])

    def definition(table: nodes.CommonTable, query: nodes.Query) -> Definition:
        if query.at in table.definition:
            return Definition(table.name, None)
        return Definition(
            table.name, f"{'WITH RECURSIVE' if table.recursive else 'WITH'} {expanded_text(table.definition)}"
        )

    for query in node.queries:
        visible = (table for table in node.common_tables if query.at in table.visible)
        scope = context.scope.within([definition(table, query) for table in visible])
        sql = context.interpreter.query(query.statement, replace(context, scope=scope))
        with errors_at(query.at):
            scope.require_unhidden(sql)
        expansions.append((query, sql))
    return expanded_text(range(node.at, node.at + len(node.text)))
