"""EXPORT MODEL writes a model to a file, either completely or not at all.

formats.py         chooses an exporter by the file's extension, and checks its options
sharing.py         removes private values from the model before any exporter sees it
small_groups.py    withholds the means and the weights of a few rows
profiles.py        removes private values from the profile of a column
scoring_sql.py     names the table and the columns of a .sql export

An .html export has these:

html_report.py         gathers what the page shows, with the checks of VALIDATE
measurements.py        measures the model on some rows
card_measurements.py   adds the bins and the contributions of a scorecard
group_measurements.py  measures the groups of CLUSTER instead
grids.py               counts rows in the grids of its charts
history.py             lists the model's ancestors and approvals
"""

from pathlib import Path

from inductdb.binding.bin_counts import ensure_bin_counts
from inductdb.binding.context import Context, Outcome
from inductdb.binding.profiling import ensure_profile
from inductdb.binding.settings import bind_settings
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.models import Model, Stored
from inductdb.statements.declaration import Statement
from inductdb.statements.export_model.formats import FORMATS, OPTIONS, WORDS, Format, boolean_option
from inductdb.statements.export_model.sharing import make_shareable
from inductdb.storage.atomic_write import write_atomically
from inductdb.storage.open_files import require_no_database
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
    with errors_at(node.file.at):
        file_format = _find_format(stored, path.suffix.lower())
    settings = bind_settings(
        node.settings, dict.fromkeys([*file_format.options, "statement"]), f"EXPORT to {file_format.extension}"
    )
    with_statement = boolean_option(settings, "statement")
    settings.pop("statement", None)  # the formats get only their own options
    try:
        if path.exists() and not node.replace:
            raise Error(f"{node.file} already exists; add REPLACE to overwrite it", node.file.at)
        complete = ensure_bin_counts(ensure_profile(stored, context), context)
        shared = make_shareable(complete, context, with_statement=with_statement)
        write_atomically(path.resolve(), file_format.write(shared, settings, context))
    except OSError as failure:
        raise Error(f"cannot write {node.file}: {str(failure.strerror).lower()}", node.file.at) from None
    columns = {"model": "VARCHAR", "version": "INTEGER", "file": "VARCHAR"}
    return context.table(columns, [(stored.name, stored.version, path)], f"wrote {stored} to {path}")


def _find_format(stored: Stored[Model], extension: str) -> Format:
    suitable = [file_format for file_format in FORMATS if stored.is_kind(file_format.takes)]
    for file_format in suitable:
        if file_format.extension == extension:
            return file_format
    extensions = listed(dict.fromkeys(file_format.extension for file_format in suitable), "or")
    raise Error(f"the extension says how to export a {stored.model.noun}: end the name in {extensions}")


STATEMENT = Statement(
    name="EXPORT MODEL",
    node=ExportModel,
    run=export_model,
    summary="write a model as .json, .sql, .py, .js, .pmml, .html, .dot, .txt or .csv",
    syntax="EXPORT MODEL model TO 'file' [REPLACE] [WITH (option = value, ...)]",
    example="EXPORT MODEL mine TO 'mine.json'",
    options=OPTIONS | {"statement": "TRUE adds the text of the statement, and of its query or path"},
    words=WORDS | {"statement": ("FALSE", "TRUE")},
    table_options=("table", "test"),
)
