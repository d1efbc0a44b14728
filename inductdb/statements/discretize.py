"""DISCRETIZE cuts each ordered column into intervals, and stores the cuts as a model."""

import numpy as np

from inductdb.binding.calls import bind_learner
from inductdb.binding.context import Context, Outcome
from inductdb.binding.problems import bind_problem
from inductdb.binding.roles import bind_roles
from inductdb.binding.sources import open_training_source
from inductdb.binding.storing import store_version
from inductdb.ees.dataset import Dataset
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.recording import record_learner
from inductdb.models import Discretization, Interval, TrainingSpec
from inductdb.statements.declaration import Statement
from inductdb.storage.encoding import load_columns

_MAX_CELLS_PER_BATCH = 20_000_000  # no sample is taken, so a large table is read a few columns at a time


@nodes.node
class Discretize(nodes.Roles):
    source: nodes.Source
    method: nodes.Call | None = None
    alias: nodes.Name | None = None


def discretize(node: Discretize, context: Context) -> Outcome:
    learner = bind_learner(node.method, Discretization, context)
    context.require_writable()
    source = open_training_source(node.source, node, context)
    if node.risk or node.quantity:
        raise Error("DISCRETIZE cuts by classes, so it takes neither RISK nor QUANTITY")
    if node.weighted_by or node.special:
        raise Error("DISCRETIZE cannot honour WEIGHTED BY or SPECIAL; anneal and points can, and choose their own cuts")
    if node.as_of or node.related:
        raise Error("DISCRETIZE cuts a source's own columns, so it takes neither ASOF nor RELATED; APPLY adds terms")
    roles = bind_roles(node, source, context, needs_target=learner.method.needs_target)
    problem = bind_problem(roles, context, learning=False, allow_quantity=False)
    target, method = problem.target, learner.method.name
    ordered = tuple(attribute for attribute in problem.attributes if not attribute.lists_values)
    if not any(target.rows):
        raise Error(f"{source.title} has no rows with a class (0 rows), so there is nothing to cut", source.at)
    if not ordered:
        raise Error(f"{source.title} has no column of numbers, dates or times to cut", source.at)
    context.work.begin(f"cutting with {method}")
    intervals: tuple[Interval, ...] = ()
    batch_size = max(_MAX_CELLS_PER_BATCH // sum(target.rows), 1)
    for start in range(0, len(ordered), batch_size):
        attributes = ordered[start : start + batch_size]
        columns = load_columns(context.engine, problem.labelled, attributes, target)
        labels = columns[-1].astype(np.int16)
        order = labels.argsort(kind="stable")
        dataset = Dataset.of_classes(attributes, target, columns[:-1].take(order, axis=1), labels[order])
        intervals += learner.fit(dataset, context.work).intervals
    model = Discretization(ordered, target, intervals)
    name = node.alias.text if node.alias else f"{source.stem}_{method}"
    call = record_learner(learner)
    spec = TrainingSpec(learner=call)
    return store_version(name, model, spec, context, operator=method, source=source, options=call.options)


STATEMENT = Statement(
    name="DISCRETIZE",
    node=Discretize,
    run=discretize,
    summary="cut numbers and dates into intervals",
    syntax="DISCRETIZE source roles [USING discretizer] [AS name]",
    example="DISCRETIZE loans USING mdl AS bands",
)
