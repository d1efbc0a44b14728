"""IF runs some statements if a query gives TRUE, and others if it gives FALSE."""

from inductdb.binding.block_queries import run_block_query
from inductdb.binding.context import Block, Context, Outcome
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.statements.declaration import Statement
from inductdb.wording import how_many

_ERROR_OPENING = "IF takes one TRUE or FALSE, and this gives"


@nodes.node
class If(nodes.Statement):
    deferred: nodes.Tokens
    body: nodes.Body
    alternative: nodes.Body = ()


def if_then(node: If, context: Context) -> Outcome:
    """Run one branch.

    Anything but a single TRUE or FALSE is an error, so that a check cannot pass by giving no answer.
    """
    values = run_block_query(node.deferred, "IF", context)
    at = node.deferred[0].start
    if not values:
        raise Error(f"{_ERROR_OPENING} no row; to ask whether there is a row, write (SELECT EXISTS (...))", at)
    if len(values) > 1:
        raise Error(f"{_ERROR_OPENING} {how_many(len(values), 'row')}; try (SELECT bool_or(...) FROM ...)", at)
    [value] = values
    if value.text is None:
        raise Error(f"{_ERROR_OPENING} NULL; if that is expected, say what it means with coalesce(..., false)", at)
    if value.type != "BOOLEAN":
        raise Error(f"{_ERROR_OPENING} a value of type {value.type}; try (SELECT bool_or(...) FROM ...)", at)
    is_true = value.text == "true"
    return Outcome("", blocks=[Block(context.script, node.body if is_true else node.alternative)])


STATEMENT = Statement(
    name="IF",
    node=If,
    run=if_then,
    summary="run statements if a query gives TRUE",
    syntax="IF (query) THEN statements [ELSE statements] END IF",
    example="IF (SELECT count(*) > 100 FROM robots) THEN LEARN TREE FROM robots; END IF",
)
