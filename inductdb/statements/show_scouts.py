"""SHOW SCOUTS lists the stored scripts."""

from inductdb.binding.context import Context, Outcome
from inductdb.language import nodes
from inductdb.sql_text import without_collation
from inductdb.statements.declaration import Statement
from inductdb.storage import tables


@nodes.node
class ShowScouts(nodes.Queryable):
    pass


def show_scouts(node: ShowScouts, context: Context) -> Outcome:
    if not node.into and tables.exists(context.engine, ["scouts"]):
        context.notice("as in SQL, this shows your table scouts; the stored scouts are in induct.scouts")
        return Outcome("SHOW scouts")
    rows = f"FROM {context.knowledge.relation('scouts')} ORDER BY {without_collation('lower(name)')} ASC"
    return Outcome(f"SELECT * {rows}", brief=f"SELECT * EXCLUDE (statement) {rows}")


STATEMENT = Statement(
    name="SHOW SCOUTS",
    node=ShowScouts,
    run=show_scouts,
    summary="list the stored scouts",
    syntax="SHOW SCOUTS [INTO table [REPLACE]]",
    example="SHOW SCOUTS",
)
