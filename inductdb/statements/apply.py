"""APPLY returns a source's rows with the intervals of a discretization in place of numbers."""

from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.sources import open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Discretization, identifier, quoted
from inductdb.statements.declaration import Statement
from inductdb.wording import listed


@nodes.node
class Apply(nodes.Queryable):
    model: nodes.ModelName
    source: nodes.Source


def apply(node: Apply, context: Context) -> Outcome:
    stored = context.load(node.model, Discretization)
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
    summary="replace numbers by the intervals of a discretization",
    syntax="APPLY discretization TO source [INTO table [REPLACE]]",
    example="APPLY bands TO loans",
)
