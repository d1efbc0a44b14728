"""SHOW MODEL prints a model as text, and returns its rows from the knowledge base."""

from inductdb import limits
from inductdb.binding.bin_counts import ensure_bin_counts
from inductdb.binding.context import Context, Outcome
from inductdb.binding.literals import bind_whole_number
from inductdb.exporters import bin_tables
from inductdb.exporters.rulesets import as_text, rulesets
from inductdb.language import nodes
from inductdb.models import FirstMatch, Model, Scorecard, Stored
from inductdb.sql_text import plain
from inductdb.statements.declaration import Statement


@nodes.node
class ShowModel(nodes.Statement):
    model: nodes.ModelName
    depth: nodes.Literal | None = None
    notation: str | None = None


def show_model(node: ShowModel, context: Context) -> Outcome:
    if node.notation and node.notation.lower() == bin_tables.NOTATION:
        return _show_bins(ensure_bin_counts(context.load(node.model, Scorecard), context), context)
    if node.notation:
        return _show_rulesets(context.load(node.model, FirstMatch), node.notation.lower(), context)
    stored = context.load(node.model, Model)
    depth = bind_whole_number(node.depth, "DEPTH", 0, limits.LEAVES) if node.depth else None
    table, key, hidden_columns = stored.model.listing
    rows = context.rows_of(table, stored)
    if depth is not None and (keys := stored.model.keys_within(depth)):
        rows += f" AND {key} IN ({', '.join(map(str, keys))})"
    columns = f"* EXCLUDE ({', '.join(hidden_columns)})" if hidden_columns else "*"
    return Outcome(f"SELECT {columns} {rows} ORDER BY {key} ASC", stored.display_text(depth))


def _show_rulesets(stored: Stored[FirstMatch], notation: str, context: Context) -> Outcome:
    sets = rulesets(stored.model, notation)
    rows = [(None if answer is None else plain(answer), text) for answer, text in sets.items()]
    return context.table(
        {"class": "VARCHAR", "ruleset": "VARCHAR"}, rows, f"-- {stored.summary}\n{as_text(sets, notation)}"
    )


def _show_bins(stored: Stored[Scorecard], context: Context) -> Outcome:
    text = f"-- {stored.summary}\n{bin_tables.as_text(stored.model)}"
    return context.table(bin_tables.COLUMNS, bin_tables.table_rows(stored.model), text)


STATEMENT = Statement(
    name="SHOW MODEL",
    node=ShowModel,
    run=show_model,
    summary="print a model, a ruleset for each class, or a scorecard's table of bins",
    syntax="SHOW MODEL model [DEPTH n | NOTATION attributional | NOTATION english | NOTATION bins]",
    example="SHOW MODEL advisor DEPTH 1",
)
