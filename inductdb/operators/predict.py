"""PREDICT and APPLY: a source's rows with what a model makes of them."""

from collections.abc import Iterable
from itertools import count

from inductdb.compilers.sql import Decider, interval_label, prediction_query
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Discretization, fold, identifier, quoted
from inductdb.operators.binding import bind, notice_unseen
from inductdb.operators.context import Context
from inductdb.operators.sources import open_source
from inductdb.wording import listed


def predict(node: nodes.Predict, context: Context) -> str:
    stored, model = context.classifier(node.model)
    source = open_source(node.source, context, steady=False, text=model.text_columns)
    binding = bind(model, model.used.values(), source, stored.name, context)
    notice_unseen(model, binding, context)
    names = {name: free_name(name, source.columns) for name in ("prediction", "confidence", "rule")}
    for name, free in names.items():
        if free != name:
            context.notice(f"{source.title} has a column {name}, so the new one is {free}")
    context.work.begin("predicting")
    return prediction_query(Decider(model, binding.column), source.in_place, list(names.values()))


def free_name(name: str, columns: Iterable[str]) -> str:
    taken = set(map(fold, columns))
    return next(each for number in count() if (each := f"{name}_{number}" if number else name) not in taken)


def apply(node: nodes.Apply, context: Context) -> str:
    stored = context.load(node.model, "discretization")
    model = stored.model
    assert isinstance(model, Discretization)
    source = open_source(node.source, context, steady=False, text=model.text_columns)
    present = {each: column for each in model.attributes if (column := source.column(each.name))}
    absent = listed(identifier(each.name) for each in model.attributes if each not in present)
    if not present:
        raise Error(f"{source.title} has none of the columns that {stored.name} cuts: {absent}", source.at)
    if absent:
        context.notice(f"{source.title} lacks {absent}, which {stored.name} also cuts")
    binding = bind(model, present, source, stored.name, context)
    labels = (
        f"{interval_label(model, each.name, binding.column(each.name))} AS {quoted(column)}"
        for each, column in present.items()
    )
    return f"SELECT * REPLACE ({', '.join(labels)}) FROM {source.in_place}"
