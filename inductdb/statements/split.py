"""SPLIT: rows to learn from, and rows to test on."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context, Outcome
from inductdb.binding.destinations import destination_of, protecting, write_tables
from inductdb.binding.literals import number, whole_number
from inductdb.binding.orders import are_unsorted_periods
from inductdb.binding.roles import roles_of
from inductdb.binding.sources import Relation, open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Domain, domain_of, exactly, identifier, literal, quoted
from inductdb.statements.declaration import Statement
from inductdb.storage.tables import ordered_parts, stratified_parts
from inductdb.wording import how_many

_HOLDOUT = 0.3
_TEXTS = 1000  # different values that are enough to recognise periods


@nodes.node
class Split(nodes.Roles):
    source: nodes.Source
    parts: tuple[nodes.Table, nodes.Table]
    holdout: nodes.Literal | None = None
    seed: nodes.Literal | None = None
    by_column: nodes.Name | None = None
    replace: bool = False


def split(node: Split, context: Context) -> Outcome:
    holdout = number(node.holdout) if node.holdout else _HOLDOUT
    if node.holdout and not 0 < holdout < 1:
        raise Error(f"HOLDOUT must be a share between 0 and 1, not {literal(holdout)}", node.holdout.at)
    if node.by_column and node.seed:
        raise Error("BY holds out the highest values, so there is nothing for SEED to draw", node.seed.at)
    seed = whole_number(node.seed, "SEED", 0, limits.SEED)
    train, test = (destination_of(table, node.replace, context) for table in node.parts)
    if train.location.key == test.location.key:
        raise Error("the two tables need different names", test.table.at)
    source = open_source(node.source, protecting([train, test], context), materialize=True)
    [(rows,)] = context.engine.run(f"SELECT count(*) FROM {source.sql}")
    if not 0.5 <= rows * holdout < rows - 0.5:
        raise Error(f"{source.title} has {how_many(rows, 'row')}, too few to hold out {holdout:g} of them", source.at)
    context.work.begin(f"splitting {source.title}")
    if node.by_column:
        for name in filter(None, (node.target, node.quantity)):
            source.require(name)
        parts = _highest_held_out(node.by_column, source, holdout, context)
    else:
        target = roles_of(node, source, context).target
        parts = stratified_parts(context.engine, source.sql, _sortable(target, source), holdout, seed)
    written = write_tables(dict(zip((train, test), parts, strict=True)), context)
    return replace(written, sql=f'SELECT table_name, "rows" FROM ({written.sql})')


def _highest_held_out(name: nodes.Name, source: Relation, holdout: float, context: Context) -> tuple[str, str]:
    column = source.require(name)
    value = _sortable(column, source)
    if domain_of(source.columns[column]) is Domain.REAL:
        value = f"CASE WHEN NOT isnan({value}) THEN {value} END"
    figures = f"count(*) - count({value}), min({value}) < max({value})"
    [(missing, varies)] = context.engine.run(f"SELECT {figures} FROM {source.sql}")
    if not varies:
        raise Error(f"{identifier(column)} needs two different values to part the rows by", name.at)
    if source.columns[column] == "VARCHAR":
        distinct = f"SELECT DISTINCT {value} AS value FROM {source.sql} WHERE {value} IS NOT NULL"
        texts = [text for (text,) in context.engine.run(f"FROM ({distinct}) ORDER BY md5(value) ASC LIMIT {_TEXTS}")]
        if are_unsorted_periods(texts):
            raise Error(
                f"{identifier(column)} holds periods as text, such as {literal(texts[0])}, and the alphabet does not "
                "put the latest last; make dates of them in a query, for example with strptime",
                name.at,
            )
    if missing:
        context.notice(f"the first table keeps {how_many(missing, 'row')} with no value in {identifier(column)}")
    return ordered_parts(context.engine, source.sql, value, holdout)


def _sortable(column: str, source: Relation) -> str:
    return exactly(quoted(column)) if source.columns[column] == "VARCHAR" else quoted(column)


STATEMENT = Statement(
    name="SPLIT",
    node=Split,
    run=split,
    summary="hold out rows for testing, the same share of each class, or the latest",
    syntax="""\
        SPLIT source [TARGET column | QUANTITY column] INTO train, test
          [HOLDOUT share] [SEED n | BY column] [REPLACE]""",
    example="SPLIT robots INTO seen, unseen HOLDOUT 0.3",
)
