"""DISCRETIZE."""

import numpy as np

from inductdb.ees.examples import Examples
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Discretization, Interval
from inductdb.operators.calls import learner_of, recorded_options
from inductdb.operators.context import Context, Outcome
from inductdb.operators.roles import problem_of, roles_of
from inductdb.operators.sources import open_source
from inductdb.operators.storing import provenance_of, store
from inductdb.storage.encoding import load_columns

_CELLS_AT_ONCE = 20_000_000  # every row counts, so a large table is read a few columns at a time


def discretize(node: nodes.Discretize, context: Context) -> Outcome:
    learner = learner_of(node.method, ("discretization",), context)
    context.require_writable()
    source = open_source(node.source, context, steady=True)
    problem = problem_of(roles_of(node, source, context), context, learning=False)
    target, method = problem.target, learner.method.name
    ordered = tuple(attribute for attribute in problem.attributes if not attribute.nominal)
    if not target.values:
        raise Error(f"{source.title} has no rows with a class (0 rows), so there is nothing to cut", source.at)
    if not ordered:
        raise Error(f"{source.title} has no column of numbers, dates or times to cut", source.at)
    context.work.begin(f"cutting with {method}")
    intervals: tuple[Interval, ...] = ()
    batch = max(_CELLS_AT_ONCE // sum(target.rows), 1)
    for start in range(0, len(ordered), batch):
        attributes = ordered[start : start + batch]
        columns = load_columns(context.engine, problem.labelled, [*attributes, target])
        labels = columns[-1].astype(np.int16)
        order = labels.argsort(kind="stable")
        examples = Examples(attributes, target, columns[:-1].take(order, axis=1), labels[order].astype(np.int32))
        part = learner.fit(examples, context.work)
        assert isinstance(part, Discretization)
        intervals += part.intervals
    model = Discretization(ordered, target, intervals)
    provenance = provenance_of(model, method, recorded_options(learner), context, source=source)
    return store(node.alias.text if node.alias else f"{source.stem}_{method}", model, provenance, context)
