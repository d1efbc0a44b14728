"""SQL with our statements in its parentheses."""

from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.binding.scope import Definition
from inductdb.errors import placed
from inductdb.language import nodes
from inductdb.statements.sql.files import require_no_database_is_read


def expanded(node: nodes.Sql, context: Context) -> str:
    """The SQL, with the query that each of our statements stands for in its place."""
    require_no_database_is_read(node, context.engine)
    done: list[tuple[nodes.Query, str]] = []

    def text(span: range) -> str:
        parts, position = [], span.start
        for query, sql in done:
            if query.at in span:
                parts += [node.text[position - node.at : query.at - node.at], f"({sql})"]
                position = query.at + len(query.text)
        return "".join([*parts, node.text[position - node.at : span.stop - node.at]])

    def definition(table: nodes.CommonTable, query: nodes.Query) -> Definition:
        if query.at in table.definition:
            return Definition(table.name, None)
        return Definition(table.name, f"{'WITH RECURSIVE' if table.recursive else 'WITH'} {text(table.definition)}")

    for query in node.queries:
        visible = (each for each in node.common_tables if query.at in each.visible)
        scope = context.scope.within([definition(table, query) for table in visible])
        sql = context.interpreter.query(query.statement, replace(context, scope=scope))
        with placed(query.at):
            scope.require_unhidden(sql)
        done.append((query, sql))
    return text(range(node.at, node.at + len(node.text)))
