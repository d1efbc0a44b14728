"""IMPORT reads a file into a table."""

from dataclasses import fields

from inductdb import readers
from inductdb.binding.context import Context, Outcome
from inductdb.binding.destinations import bind_destination, write_tables
from inductdb.binding.settings import bind_settings, simple_value
from inductdb.errors import errors_at
from inductdb.language import nodes
from inductdb.statements.declaration import Statement

_OPTIONS = {option.name: option.metadata["help"] for option in fields(readers.ReadOptions)}


@nodes.node
class ImportTable(nodes.Statement):
    file: nodes.File
    into: nodes.Table
    replace: bool = False
    settings: tuple[nodes.Setting, ...] = ()


def import_table(node: ImportTable, context: Context) -> Outcome:
    options = readers.ReadOptions()
    for name, setting in bind_settings(node.settings, _OPTIONS, "IMPORT").items():
        value = [item.value for item in setting.value] if isinstance(setting.value, list) else simple_value(setting)
        with errors_at(setting.at):
            options = options.with_option(name, value)
    destination = bind_destination(node.into, node.replace, context)
    context.work.begin(f"importing {node.file}")
    with (
        errors_at(node.file.at),
        readers.open_file(context.engine, node.file.path, options, context.notice) as relation,
    ):
        return write_tables({destination: f"SELECT * FROM {relation}"}, context)


STATEMENT = Statement(
    name="IMPORT",
    node=ImportTable,
    run=import_table,
    summary="read a file into a table: CSV, Parquet, JSON, xlsx, ARFF, C4.5, Orange, SPSS, Stata, SAS",
    syntax="IMPORT 'file' INTO table [REPLACE] [WITH (option = value, ...)]",
    example="IMPORT 'loans.csv' INTO loans WITH (missing = ['?', '-1'])",
    options=_OPTIONS,
)
