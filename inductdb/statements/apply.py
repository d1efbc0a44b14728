"""APPLY returns a source's rows with the intervals of a discretization in place of numbers.

For a model that tests related terms, it returns them with a column for each term.
"""

from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.related.computing import with_terms
from inductdb.binding.sources import open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Discretization, Model, Stored
from inductdb.sql_text import identifier, quoted
from inductdb.statements.declaration import Statement
from inductdb.wording import listed


@nodes.node
class Apply(nodes.Queryable):
    model: nodes.ModelName
    source: nodes.Source

    @property
    def copied_source(self) -> nodes.Source:
        return self.source


def apply(node: Apply, context: Context) -> Outcome:
    stored = context.load(node.model, Model)
    if stored.spec.as_of or stored.spec.links:
        return _add_terms(context.load_for_use(node.model, Model).model, node, context)
    return _label_intervals(context.load(node.model, Discretization), node, context)


def _add_terms(model: Model, node: Apply, context: Context) -> Outcome:
    source = open_source(node.source, context, materialize=False, text=model.text_columns)
    if stale := [identifier(column) for term in model.related_terms if (column := source.column(term.name))]:
        context.notice(f"{source.title} already has {listed(stale)}; the result has the terms computed anew")
    return Outcome(f"SELECT * FROM {with_terms(source, model.related_terms, context).embedded_sql}")


def _label_intervals(stored: Stored[Discretization], node: Apply, context: Context) -> Outcome:
    model = stored.model
    source = open_source(node.source, context, materialize=False, text=model.text_columns)
    present = {attribute: column for attribute in model.attributes if (column := source.column(attribute.name))}
    absent = listed(identifier(attribute.name) for attribute in model.attributes if attribute not in present)
    if not present:
        raise Error(f"{source.title} has none of the columns that {stored.name} cuts: {absent}", source.at)
    if absent:
        context.notice(f"{source.title} lacks {absent}, which {stored.name} also cuts")
    binding = bind(model, present, source, stored.name, context)
    labels = {
        column: model.label(attribute.name, binding.column(attribute.name)) for attribute, column in present.items()
    }
    # SELECT * REPLACE would take minutes on a wide table, since DuckDB copies its list for each column.
    columns = (f"{labels.get(name, quoted(name))} AS {quoted(name)}" for name in source.columns)
    return Outcome(f"SELECT {', '.join(columns)} FROM {source.embedded_sql}")


STATEMENT = Statement(
    name="APPLY",
    node=Apply,
    run=apply,
    summary="replace numbers by a discretization's intervals, or add related terms",
    syntax="APPLY model TO source [INTO table [REPLACE]]",
    example="APPLY bands TO loans",
)
