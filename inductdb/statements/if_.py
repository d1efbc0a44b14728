"""IF: statements run or not, as a query says."""

from inductdb.binding.context import Block, Context, Outcome
from inductdb.binding.deferred import column_of
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.statements.declaration import Statement
from inductdb.wording import how_many


@nodes.node
class If(nodes.Statement):
    deferred: nodes.Tokens
    body: nodes.Body
    alternative: nodes.Body = ()


def if_then(node: If, context: Context) -> Outcome:
    """No row and NULL count as false."""
    values = column_of(node.deferred, "IF", context)
    if len(values) > 1 or any(value.text is not None and value.type != "BOOLEAN" for value in values):
        given = how_many(len(values), "row") if len(values) > 1 else f"a value of type {values[0].type}"
        raise Error(
            f"IF takes one TRUE or FALSE, and this gives {given}; try (SELECT bool_or(...) FROM ...)",
            node.deferred[0].start,
        )
    holds = bool(values) and values[0].text == "true"
    return Outcome("", blocks=[Block(context.script, node.body if holds else node.alternative)])


STATEMENT = Statement(
    name="IF",
    node=If,
    run=if_then,
    summary="run statements if a query gives TRUE",
    syntax="IF (query) THEN statements [ELSE statements] END IF",
    example="IF (SELECT count(*) > 100 FROM robots) THEN LEARN TREE FROM robots; END IF",
)
