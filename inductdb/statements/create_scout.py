"""CREATE SCOUT: a script stored under a name."""

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.scripts import block_at
from inductdb.models import caseless, identifier
from inductdb.statements.declaration import Statement


@nodes.node
class CreateScout(nodes.Statement):
    title: nodes.Name
    body: nodes.Body
    parameters: tuple[nodes.Name, ...] = ()
    or_replace: bool = False


def create_scout(node: CreateScout, context: Context) -> Outcome:
    context.require_writable()
    name, scouts, parameters = node.title.text, context.knowledge.scouts, [each.text for each in node.parameters]
    if scouts.get(name) and not node.or_replace:
        raise Error(f"scout {identifier(name)} already exists; CREATE OR REPLACE SCOUT overwrites it", node.title.at)
    for place, parameter in enumerate(node.parameters):
        if caseless(parameter.text) in map(caseless, parameters[:place]):
            raise Error(f"{identifier(parameter.text)} is given twice", parameter.at)
    _check_syntax(node.body, context)
    with context.engine.writing():
        scouts.store(name, parameters, context.statement)
    return context.table({"name": "VARCHAR"}, [(name,)], f"stored scout {name}")


def _check_syntax(body: nodes.Body, context: Context) -> None:
    """A slip should show now, and not when the scout runs unwatched. Values can change how a statement parses."""
    waiting = list(body)
    while waiting:
        tokens = waiting.pop(0)
        if block_at(tokens, 0) or all(token.word != "$" for token in tokens):
            node = context.interpreter.parser.parse(context.script.text, tokens)
            waiting[:0] = [*getattr(node, "body", ()), *getattr(node, "alternative", ())]


STATEMENT = Statement(
    name="CREATE SCOUT",
    node=CreateScout,
    run=create_scout,
    summary="store statements, to RUN them by name",
    syntax="CREATE [OR REPLACE] SCOUT name [(parameter, ...)] AS statements END SCOUT",
    example="CREATE SCOUT survey(src) AS RANK ATTRIBUTES FROM $src; END SCOUT;",
)
