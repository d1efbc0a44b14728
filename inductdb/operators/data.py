"""IMPORT, SHOW ATTRIBUTES and SPLIT."""

from dataclasses import fields, replace

from inductdb import limits
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.models import domain_of, exactly, literal, quoted
from inductdb.operators.calls import settings_of, simple_value
from inductdb.operators.context import Context, Outcome, number, whole
from inductdb.operators.destinations import destination_of, write_tables
from inductdb.operators.roles import roles_of, survey
from inductdb.operators.sources import open_source
from inductdb.storage import files
from inductdb.storage.profile import count_distinct
from inductdb.storage.tables import stratified_parts
from inductdb.wording import counted

_ATTRIBUTE_COLUMNS = {
    **dict.fromkeys(("attribute", "role", "kind"), "VARCHAR"),
    **dict.fromkeys(("missing", "distinct_values"), "BIGINT"),
    "note": "VARCHAR",
}
READ_OPTIONS = {each.name: each.metadata["help"] for each in fields(files.ReadOptions)}


def import_table(node: nodes.ImportTable, context: Context) -> Outcome:
    options = files.ReadOptions()
    for name, setting in settings_of(node.settings, READ_OPTIONS, "IMPORT").items():
        value = [each.value for each in setting.value] if isinstance(setting.value, list) else simple_value(setting)
        with placed(setting.at):
            options = options.having(name, value)
    destination = destination_of(node.into, node.replace, context)
    context.work.begin(f"importing {node.file}")
    with placed(node.file.at):
        relation = files.read(context.engine, node.file.path, options, context.notice)
    return write_tables({destination: f"SELECT * FROM {relation}"}, context)


def show_attributes(node: nodes.ShowAttributes, context: Context) -> Outcome:
    source = open_source(node.source, context, steady=True)
    roles = roles_of(node, source, context)
    _, flaws = survey(roles, roles.labelled, context)
    attributes = {name: roles.attribute(name) for name, sql_type in source.columns.items() if domain_of(sql_type)}
    values = [
        attributes[name].read(quoted(name), exact=True) if name in attributes else quoted(name)
        for name in source.columns
    ]
    [missing] = context.engine.run(f"SELECT {', '.join(f'count(*) - count({v})' for v in values)} FROM {source.sql}")
    distinct = count_distinct(context.engine, source.sql, values)
    rows = []
    for name, *figures in zip(source.columns, missing, distinct, strict=True):
        role = (
            "target" if name == roles.target else "input" if name in roles.inputs and name not in flaws else "ignored"
        )
        kind = None if name not in attributes else "nominal" if attributes[name].nominal else "ordered"
        rows.append((name, role, kind, *figures, flaws.get(name)))
    return context.table(_ATTRIBUTE_COLUMNS, rows)


def split(node: nodes.Split, context: Context) -> Outcome:
    holdout = number(node.holdout) if node.holdout else 0.3
    if node.holdout and not 0 < holdout < 1:
        raise Error(f"HOLDOUT must be a share between 0 and 1, not {literal(holdout)}", node.holdout.at)
    seed = whole(node.seed, "SEED", 0, limits.SEED)
    train, test = (destination_of(table, node.replace, context) for table in node.parts)
    if train.location.key == test.location.key:
        raise Error("the two tables need different names", test.table.at)
    source = open_source(node.source, context, steady=True)
    target = roles_of(node, source, context).target
    stratum = exactly(quoted(target)) if source.columns[target] == "VARCHAR" else quoted(target)
    [(rows,)] = context.engine.run(f"SELECT count(*) FROM {source.sql}")
    if not 0.5 <= rows * holdout < rows - 0.5:
        raise Error(f"{source.title} has {counted(rows, 'row')}, too few to hold out {holdout:g} of them", source.at)
    context.work.begin(f"splitting {source.title}")
    parts = stratified_parts(context.engine, source.sql, stratum, holdout, seed)
    written = write_tables(dict(zip((train, test), parts, strict=True)), context)
    return replace(written, sql=f'SELECT table_name, "rows" FROM ({written.sql})')
