"""CREATE SCOUT stores a script under a name, like a stored procedure. RUN SCOUT runs it."""

from itertools import takewhile

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Error, suggestion
from inductdb.language import nodes
from inductdb.language.grammar import TokenReader
from inductdb.language.scripts import block_kind
from inductdb.language.tokens import Token
from inductdb.sql_text import fold_case, identifier
from inductdb.statements.declaration import Statement
from inductdb.statements.sql import explain_error
from inductdb.storage.engine import SqlError


@nodes.node
class CreateScout(nodes.Statement):
    title: nodes.Name
    body: nodes.Body
    parameters: tuple[nodes.Name, ...] = ()
    or_replace: bool = False


def create_scout(node: CreateScout, context: Context) -> Outcome:
    context.require_writable()
    name, scouts = node.title.text, context.knowledge.scouts
    parameters = [parameter.text for parameter in node.parameters]
    if scouts.get(name) and not node.or_replace:
        raise Error(f"scout {identifier(name)} already exists; CREATE OR REPLACE SCOUT overwrites it", node.title.at)
    for index, parameter in enumerate(node.parameters):
        if fold_case(parameter.text) in map(fold_case, parameters[:index]):
            raise Error(f"{identifier(parameter.text)} is given twice", parameter.at)
    _check_syntax(node.body, context)
    with context.engine.writing():
        scouts.store(name, parameters, context.statement)
    return context.table({"name": "VARCHAR"}, [(name,)], f"stored scout {name}")


def _check_syntax(body: nodes.Body, context: Context) -> None:
    """Parse the statements now, so that a typing error does not wait until the scout runs unattended."""
    pending = list(body)
    while pending:
        tokens = pending.pop(0)
        first_variable = next((position for position, token in enumerate(tokens) if token.word == "$"), None)
        if first_variable is not None and not block_kind(tokens, 0):
            _check_opening(tokens[:first_variable], context)
            continue
        node = context.interpreter.parser.parse(context.script.text, tokens)
        if isinstance(node, nodes.Sql) and not node.queries:
            try:
                context.engine.parse(node.text)
            except SqlError as error:
                raise explain_error(error, node, context.engine) from None
        pending[:0] = [*getattr(node, "body", ()), *getattr(node, "alternative", ())]


def _check_opening(tokens: list[Token], context: Context) -> None:
    """Check the tokens before a statement's first variable. What may follow it depends on its value."""
    parser, opening = context.interpreter.parser, list(takewhile(lambda token: token.word != "(", tokens))
    if opening and parser.statement_name(opening):
        TokenReader(opening)
    elif opening and opening[0].word not in parser.first_words:
        is_keyword = context.engine.run("FROM duckdb_keywords() WHERE keyword_name = ?", [opening[0].text.lower()])
        if not is_keyword:
            hint = suggestion(opening[0].text, parser.first_words)
            raise Error(f'no statement starts with "{opening[0].text}"{hint}', opening[0].start)


STATEMENT = Statement(
    name="CREATE SCOUT",
    node=CreateScout,
    run=create_scout,
    summary="store statements, to RUN them by name",
    syntax="CREATE [OR REPLACE] SCOUT name [(parameter, ...)] AS statements END SCOUT",
    example="CREATE SCOUT survey(src) AS RANK ATTRIBUTES FROM $src; END SCOUT;",
)
