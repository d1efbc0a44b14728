"""SPLIT divides a source's rows into a training table and a test table."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context, Outcome
from inductdb.binding.destinations import bind_destination, guard_destinations, write_tables
from inductdb.binding.literals import bind_whole_number, number
from inductdb.binding.orders import are_unsorted_periods
from inductdb.binding.roles import bind_roles
from inductdb.binding.sources import Relation, open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Domain, domain_of
from inductdb.sql_text import identifier, literal, quoted, without_collation
from inductdb.statements.declaration import Statement
from inductdb.storage.tables import count_keys, grouped_split, ordered_split, stratified_split
from inductdb.wording import how_many

_DEFAULT_HOLDOUT = 0.3
_MAX_TEXTS_CHECKED = 1000  # so many distinct values are enough to recognize periods such as 'Q3 2023'


@nodes.node
class Split(nodes.Roles):
    source: nodes.Source
    parts: tuple[nodes.Table, nodes.Table]
    holdout: nodes.Literal | None = None
    seed: nodes.Literal | None = None
    by_column: nodes.Name | None = None
    replace: bool = False


def split(node: Split, context: Context) -> Outcome:
    holdout = number(node.holdout) if node.holdout else _DEFAULT_HOLDOUT
    if node.holdout and not 0 < holdout < 1:
        raise Error(f"HOLDOUT must be a share between 0 and 1, not {literal(holdout)}", node.holdout.at)
    if node.by_column and node.seed:
        raise Error("BY holds out the highest values, so there is nothing for SEED to draw", node.seed.at)
    seed = bind_whole_number(node.seed, "SEED", 0, limits.SEED)
    train, test = (bind_destination(table, node.replace, context) for table in node.parts)
    if train.location.key == test.location.key:
        raise Error("the two tables need different names", test.table.at)
    guarded = guard_destinations([train, test], context)
    source = open_source(node.source, guarded, materialize=True)
    [(n_rows,)] = context.engine.run(f"SELECT count(*) FROM {source.sql}")
    _require_enough(n_rows, "row", holdout, source)
    context.work.begin(f"splitting {source.title}")
    if node.by_column:
        if node.target or node.quantity or node.key or node.as_of or node.related:
            # The roles do not affect this split, but a wrong one is still refused.
            bind_roles(node, source, guarded, needs_target=False)
        parts = _hold_out_highest(node.by_column, source, holdout, context)
    else:
        roles = bind_roles(node, source, guarded)
        stratum = _sortable(roles.target, source)
        if roles.key:
            _require_enough(count_keys(context.engine, source.sql, roles.key), "key", holdout, source)
            parts = grouped_split(context.engine, source.sql, roles.key, stratum, holdout, seed)
        else:
            parts = stratified_split(context.engine, source.sql, stratum, holdout, seed)
    written = write_tables(dict(zip((train, test), parts, strict=True)), context)
    return replace(written, sql=f'SELECT table_name, "rows" FROM ({written.sql})')


def _require_enough(count: int, noun: str, holdout: float, source: Relation) -> None:
    if not 0.5 <= count * holdout < count - 0.5:  # after rounding, each table must get one
        raise Error(f"{source.title} has {how_many(count, noun)}, too few to hold out {holdout:g} of them", source.at)


def _hold_out_highest(name: nodes.Name, source: Relation, holdout: float, context: Context) -> tuple[str, str]:
    """Return the queries for both tables, of which the second gets the rows with the highest values in a column."""
    column = source.require(name)
    value = _sortable(column, source)
    if domain_of(source.columns[column]) is Domain.REAL:
        value = f"CASE WHEN NOT isnan({value}) THEN {value} END"
    aggregates = f"count(*) - count({value}), min({value}) < max({value})"
    [(n_missing, varies)] = context.engine.run(f"SELECT {aggregates} FROM {source.sql}")
    if not varies:
        raise Error(f"{identifier(column)} needs two different values to part the rows by", name.at)
    if source.columns[column] == "VARCHAR":
        distinct = f"SELECT DISTINCT {value} AS value FROM {source.sql} WHERE {value} IS NOT NULL"
        texts = [
            text
            for (text,) in context.engine.run(f"FROM ({distinct}) ORDER BY md5(value) ASC LIMIT {_MAX_TEXTS_CHECKED}")
        ]
        if are_unsorted_periods(texts):
            raise Error(
                f"{identifier(column)} holds periods as text, such as {literal(texts[0])}, and the alphabet does not "
                "put the latest last; make dates of them in a query, for example with strptime",
                name.at,
            )
    if n_missing:
        context.notice(f"the first table keeps {how_many(n_missing, 'row')} with no value in {identifier(column)}")
    return ordered_split(context.engine, source.sql, value, holdout)


def _sortable(column: str, source: Relation) -> str:
    """Return SQL for a column that sorts in the same way under any collation."""
    return without_collation(quoted(column)) if source.columns[column] == "VARCHAR" else quoted(column)


STATEMENT = Statement(
    name="SPLIT",
    node=Split,
    run=split,
    summary="hold out rows for testing, the same share of each class, or the latest",
    syntax="""\
        SPLIT source roles INTO train, test [HOLDOUT share]
          [SEED n | BY column] [REPLACE]""",
    example="SPLIT robots INTO seen, unseen HOLDOUT 0.3",
)
