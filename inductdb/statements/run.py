"""RUN runs a stored scout, or a script in a file."""

from pathlib import Path

from inductdb.binding.context import Block, Context, Outcome
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.language.scripts import Script, require_encodable, split
from inductdb.readers.decoding import read_text
from inductdb.sql_text import identifier
from inductdb.statements.create_scout import CreateScout
from inductdb.statements.declaration import Statement
from inductdb.storage import variables
from inductdb.storage.open_files import require_no_database
from inductdb.storage.variables import VariableValue
from inductdb.wording import how_many, listed


@nodes.node
class Run(nodes.Statement):
    scout: nodes.Name | None = None
    arguments: nodes.Query | None = None
    file: nodes.File | None = None


def run(node: Run, context: Context) -> Outcome:
    if node.scout:
        return Outcome("", blocks=[_scout_block(node.scout, node.arguments, context)])
    assert node.file
    path = Path(node.file.path).expanduser()
    with errors_at(node.file.at):
        require_no_database(context.engine, path)
        script = Script(read_text(path)[0], str(node.file))
    require_encodable(script)
    return Outcome("", blocks=[Block(script, tuple(split(script.text)))])


def _scout_block(name: nodes.Name, arguments: nodes.Query | None, context: Context) -> Block:
    with errors_at(name.at):
        row = context.knowledge.scouts.find(name.text)
    script = Script(row["statement"], f"scout {identifier(row['name'])}")
    scout = _parse_scout(script, context)
    parameters, values = [parameter.text for parameter in scout.parameters], _evaluate_arguments(arguments, context)
    if len(values) != len(parameters):
        takes = f"{how_many(len(parameters), 'value')} ({listed(parameters)})" if parameters else "no values"
        raise Error(f"{script.title} takes {takes}, not {len(values)}", name.at)
    if context.engine.read_only:
        context.notice("the database is open read-only, so this run is not recorded")
    return Block(script, scout.body, dict(zip(parameters, values, strict=True)), row["name"])


def _parse_scout(script: Script, context: Context) -> CreateScout:
    try:
        statements = [context.interpreter.parser.parse(script.text, tokens) for tokens in split(script.text)]
    except Error as error:
        error.locate(script.text, 0, script.title)
        raise
    if len(statements) != 1 or not isinstance(statements[0], CreateScout):
        raise Error(f"{script.title} is damaged: its row of induct.scouts was changed by hand")
    return statements[0]


def _evaluate_arguments(arguments: nodes.Query | None, context: Context) -> list[VariableValue]:
    """Return the value of each argument. The arguments are SQL expressions."""
    if arguments is None:
        return []
    with errors_at(arguments.at):
        expressions = context.interpreter.query(arguments.statement, context)
        _, rows = variables.rows_of(context.engine, f"SELECT {expressions}")
        if len(rows) != 1:
            raise Error("a scout takes one value for each parameter; FOR runs it for many")
    return rows[0]


STATEMENT = Statement(
    name="RUN",
    node=Run,
    run=run,
    summary="run a stored scout, or a script in a file",
    syntax="RUN SCOUT name [(value, ...)]\nRUN 'script.kql'",
    example="RUN SCOUT survey('robots')",
)
