"""PREDICT: a source's rows with what a model makes of them."""

from inductdb.binding.columns import bind, free_name, notice_unseen
from inductdb.binding.context import Context, Outcome
from inductdb.binding.shifts import notice_shifts
from inductdb.binding.sources import open_source
from inductdb.language import nodes
from inductdb.models import Predictor
from inductdb.statements.declaration import Statement


@nodes.node
class Predict(nodes.Queryable):
    source: nodes.Source
    model: nodes.ModelName


def predict(node: Predict, context: Context) -> Outcome:
    stored = context.load(node.model, Predictor)
    model = stored.model
    source = open_source(node.source, context, steady=False, text=model.text_columns)
    binding = bind(model, model.used.values(), source, stored.name, context)
    notice_unseen(stored, binding, context)
    notice_shifts(stored, binding, context)
    names = {name: free_name(name, source.columns) for name in model.added_columns}
    for name, free in names.items():
        if free != name:
            context.notice(f"{source.title} has a column {name}, so the new one is {free}")
    context.work.begin("predicting")
    return Outcome(model.prediction_query(source.in_place, binding.column, list(names.values())))


STATEMENT = Statement(
    name="PREDICT",
    node=Predict,
    run=predict,
    summary="add a model's prediction to each row, with its rule, or its points and reasons",
    syntax="PREDICT source USING model [INTO table [REPLACE]]",
    example="PREDICT robots USING mine INTO verdicts",
)
