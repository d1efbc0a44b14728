"""SHOW MODEL."""

from inductdb import limits
from inductdb.binding.context import Context, Outcome
from inductdb.binding.literals import whole_number
from inductdb.language import nodes
from inductdb.models import Model
from inductdb.statements.declaration import Statement


@nodes.node
class ShowModel(nodes.Statement):
    model: nodes.ModelName
    depth: nodes.Literal | None = None


def show_model(node: ShowModel, context: Context) -> Outcome:
    stored = context.load(node.model, Model)
    depth = whole_number(node.depth, "DEPTH", 0, limits.LEAVES) if node.depth else None
    table, key, hidden = stored.model.listing
    rows = context.rows_of(table, stored)
    if depth is not None and (keys := stored.model.keys_within(depth)):
        rows += f" AND {key} IN ({', '.join(map(str, keys))})"
    columns = f"* EXCLUDE ({', '.join(hidden)})" if hidden else "*"
    return Outcome(f"SELECT {columns} {rows} ORDER BY {key} ASC", stored.shown(depth))


STATEMENT = Statement(
    name="SHOW MODEL",
    node=ShowModel,
    run=show_model,
    summary="print a model",
    syntax="SHOW MODEL model [DEPTH n]",
    example="SHOW MODEL advisor DEPTH 1",
)
