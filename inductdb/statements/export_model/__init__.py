"""EXPORT MODEL: a model as a file, written whole or not at all."""

from pathlib import Path

from inductdb.binding.context import Context, Outcome
from inductdb.binding.settings import settings_of, simple_value
from inductdb.binding.shifts import fully_profiled
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.learners.options import Option
from inductdb.models import Model, Stored
from inductdb.statements.declaration import Statement
from inductdb.statements.export_model.formats import FORMATS, OPTIONS, WORDS, Format
from inductdb.statements.export_model.sharing import shareable
from inductdb.storage.open_files import require_no_database
from inductdb.storage.whole_files import write_whole
from inductdb.wording import listed

_RUNNABLE = ".sql", ".py", ".js", ".mjs", ".pmml"  # for these, a bare name is the approved version


@nodes.node
class ExportModel(nodes.Statement):
    model: nodes.ModelName
    file: nodes.File
    replace: bool = False
    settings: tuple[nodes.Setting, ...] = ()


def export_model(node: ExportModel, context: Context) -> Outcome:
    path = Path(node.file.path).expanduser()
    load = context.load_for_use if path.suffix.lower() in _RUNNABLE else context.load
    stored = load(node.model, Model)
    try:
        require_no_database(context.engine, path)
    except Error as error:
        raise Error(f"cannot write {node.file}: {error.message}", node.file.at) from None
    with placed(node.file.at):
        chosen = _format(stored, path.suffix.lower())
    settings = settings_of(
        node.settings, dict.fromkeys([*chosen.options, "statement"]), f"EXPORT to {chosen.extension}"
    )
    with_statement = _is_true(settings.pop("statement", None))
    try:
        if path.exists() and not node.replace:
            raise Error(f"{node.file} already exists; add REPLACE to overwrite it", node.file.at)
        shared = shareable(fully_profiled(stored, context), context, with_statement=with_statement)
        write_whole(path.resolve(), chosen.write(shared, settings, context))
    except OSError as failure:
        raise Error(f"cannot write {node.file}: {str(failure.strerror).lower()}", node.file.at) from None
    columns = {"model": "VARCHAR", "version": "INTEGER", "file": "VARCHAR"}
    return context.table(columns, [(stored.name, stored.version, path)], f"wrote {stored} to {path}")


def _is_true(setting: nodes.Setting | None) -> bool:
    if setting is None:
        return False
    with placed(setting.at):
        return bool(Option(False, "", truth=True).checked("statement", simple_value(setting)))


def _format(stored: Stored[Model], extension: str) -> Format:
    fitting = [each for each in FORMATS if stored.suits(each.takes)]
    for each in fitting:
        if each.extension == extension:
            return each
    extensions = listed(dict.fromkeys(each.extension for each in fitting), "or")
    raise Error(f"the extension says how to export a {stored.model.noun}: end the name in {extensions}")


STATEMENT = Statement(
    name="EXPORT MODEL",
    node=ExportModel,
    run=export_model,
    summary="write a model as .json, .sql, .py, .js, .pmml, .html, .dot or .txt",
    syntax="EXPORT MODEL model TO 'file' [REPLACE] [WITH (option = value, ...)]",
    example="EXPORT MODEL mine TO 'mine.json'",
    options=OPTIONS | {"statement": "TRUE adds the text of the statement, and of its query or path"},
    words=WORDS | {"statement": ("FALSE", "TRUE")},
    table_options=("table", "test"),
)
