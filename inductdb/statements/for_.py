"""FOR runs some statements once for each value of a query."""

from inductdb.binding.block_queries import run_block_query
from inductdb.binding.context import Block, Context, Outcome
from inductdb.language import nodes
from inductdb.statements.declaration import Statement


@nodes.node
class For(nodes.Statement):
    title: nodes.Name
    deferred: nodes.Tokens
    body: nodes.Body


def for_each(node: For, context: Context) -> Outcome:
    values = run_block_query(node.deferred, "FOR", context)
    return Outcome("", blocks=(Block(context.script, node.body, {node.title.text: value}) for value in values))


STATEMENT = Statement(
    name="FOR",
    node=For,
    run=for_each,
    summary="run statements for each value of a query, which they know as $name",
    syntax="FOR name IN (query) DO statements END FOR",
    example="FOR y IN (VALUES ('smile'), ('tie')) DO LEARN TREE FROM robots TARGET $y; END FOR",
)
