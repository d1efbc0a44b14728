"""IF: statements run or not, as a query says."""

from inductdb.binding.context import Block, Context, Outcome
from inductdb.binding.deferred import column_of
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.statements.declaration import Statement
from inductdb.wording import how_many

_TAKES = "IF takes one TRUE or FALSE, and this gives"


@nodes.node
class If(nodes.Statement):
    deferred: nodes.Tokens
    body: nodes.Body
    alternative: nodes.Body = ()


def if_then(node: If, context: Context) -> Outcome:
    """Anything but one TRUE or FALSE is an error, so that a check with no answer cannot pass for one that held."""
    values, at = column_of(node.deferred, "IF", context), node.deferred[0].start
    if not values:
        raise Error(f"{_TAKES} no row; to ask whether there is a row, write (SELECT EXISTS (...))", at)
    if len(values) > 1:
        raise Error(f"{_TAKES} {how_many(len(values), 'row')}; try (SELECT bool_or(...) FROM ...)", at)
    [value] = values
    if value.text is None:
        raise Error(f"{_TAKES} NULL; if that is expected, say what it means with coalesce(..., false)", at)
    if value.type != "BOOLEAN":
        raise Error(f"{_TAKES} a value of type {value.type}; try (SELECT bool_or(...) FROM ...)", at)
    holds = value.text == "true"
    return Outcome("", blocks=[Block(context.script, node.body if holds else node.alternative)])


STATEMENT = Statement(
    name="IF",
    node=If,
    run=if_then,
    summary="run statements if a query gives TRUE",
    syntax="IF (query) THEN statements [ELSE statements] END IF",
    example="IF (SELECT count(*) > 100 FROM robots) THEN LEARN TREE FROM robots; END IF",
)
