"""SHOW MODEL."""

from inductdb import limits
from inductdb.binding.context import Context, Outcome
from inductdb.binding.literals import whole_number
from inductdb.errors import placed
from inductdb.exporters.notations import NOTATIONS
from inductdb.language import nodes
from inductdb.models import FirstMatch, Model
from inductdb.statements.declaration import Statement


@nodes.node
class ShowModel(nodes.Statement):
    model: nodes.ModelName
    depth: nodes.Literal | None = None
    notation: str | None = None


def show_model(node: ShowModel, context: Context) -> Outcome:
    stored = context.load(node.model, Model)
    depth = whole_number(node.depth, "DEPTH", 0, limits.LEAVES) if node.depth else None
    table, key, hidden = stored.model.listing
    rows = context.rows_of(table, stored)
    if depth is not None and (keys := stored.model.keys_within(depth)):
        rows += f" AND {key} IN ({', '.join(map(str, keys))})"
    text = stored.shown(depth)
    if node.notation:
        with placed(node.model.at):
            text = f"-- {stored.summary}\n{NOTATIONS[node.notation.lower()](stored.taken_as(FirstMatch).model)}"
    columns = f"* EXCLUDE ({', '.join(hidden)})" if hidden else "*"
    return Outcome(f"SELECT {columns} {rows} ORDER BY {key} ASC", text)


STATEMENT = Statement(
    name="SHOW MODEL",
    node=ShowModel,
    run=show_model,
    summary="print a model, or a ruleset for each class",
    syntax="SHOW MODEL model [DEPTH n | NOTATION attributional | NOTATION english]",
    example="SHOW MODEL advisor DEPTH 1",
)
