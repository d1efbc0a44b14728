"""DROP SCOUT removes a stored script."""

from inductdb.binding.context import Context, Outcome
from inductdb.errors import errors_at
from inductdb.language import nodes
from inductdb.statements.declaration import Statement


@nodes.node
class DropScout(nodes.Statement):
    scout: nodes.Name
    if_exists: bool = False


def drop_scout(node: DropScout, context: Context) -> Outcome:
    context.require_writable()
    scouts, name = context.knowledge.scouts, node.scout.text
    if node.if_exists and not scouts.get(name):
        return context.table({"name": "VARCHAR"}, [], f"there is no scout {name}")
    with errors_at(node.scout.at):
        name = scouts.find(name)["name"]
    with context.engine.writing():
        scouts.drop(name)
    return context.table({"name": "VARCHAR"}, [(name,)], f"dropped scout {name}")


STATEMENT = Statement(
    name="DROP SCOUT",
    node=DropScout,
    run=drop_scout,
    summary="remove a scout; the record of its runs stays",
    syntax="DROP SCOUT [IF EXISTS] name",
    example="DROP SCOUT IF EXISTS survey",
)
