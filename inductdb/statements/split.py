"""SPLIT: rows to learn from, and rows to test on."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context, Outcome
from inductdb.binding.destinations import destination_of, write_tables
from inductdb.binding.literals import number, whole_number
from inductdb.binding.roles import roles_of
from inductdb.binding.sources import open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import exactly, literal, quoted
from inductdb.statements.declaration import Statement
from inductdb.storage.tables import stratified_parts
from inductdb.wording import how_many

_HOLDOUT = 0.3


@nodes.node
class Split(nodes.Roles):
    source: nodes.Source
    parts: tuple[nodes.Table, nodes.Table]
    holdout: nodes.Literal | None = None
    seed: nodes.Literal | None = None
    replace: bool = False


def split(node: Split, context: Context) -> Outcome:
    holdout = number(node.holdout) if node.holdout else _HOLDOUT
    if node.holdout and not 0 < holdout < 1:
        raise Error(f"HOLDOUT must be a share between 0 and 1, not {literal(holdout)}", node.holdout.at)
    seed = whole_number(node.seed, "SEED", 0, limits.SEED)
    train, test = (destination_of(table, node.replace, context) for table in node.parts)
    if train.location.key == test.location.key:
        raise Error("the two tables need different names", test.table.at)
    source = open_source(node.source, context, steady=True)
    target = roles_of(node, source, context).target
    stratum = exactly(quoted(target)) if source.columns[target] == "VARCHAR" else quoted(target)
    [(rows,)] = context.engine.run(f"SELECT count(*) FROM {source.sql}")
    if not 0.5 <= rows * holdout < rows - 0.5:
        raise Error(f"{source.title} has {how_many(rows, 'row')}, too few to hold out {holdout:g} of them", source.at)
    context.work.begin(f"splitting {source.title}")
    parts = stratified_parts(context.engine, source.sql, stratum, holdout, seed)
    written = write_tables(dict(zip((train, test), parts, strict=True)), context)
    return replace(written, sql=f'SELECT table_name, "rows" FROM ({written.sql})')


STATEMENT = Statement(
    name="SPLIT",
    node=Split,
    run=split,
    summary="hold out rows for testing, the same share of each class",
    syntax="SPLIT source [TARGET column] INTO train, test\n  [HOLDOUT share] [SEED n] [REPLACE]",
    example="SPLIT robots INTO seen, unseen HOLDOUT 0.3",
)
