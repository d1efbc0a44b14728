"""How much each column matters to a model, for `feature_importances_`."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from inductdb.arrays import Floats
from inductdb.models import Estimate, FirstMatch, Line, Scorecard, Task
from inductdb.models.card_forms import Sum
from inductdb.models.node import Counts
from inductdb.models.tasks.classification import by_weight
from inductdb.sql_text import quoted


def impurity_gains(model: FirstMatch) -> dict[str, float]:
    """Return the decrease in Gini impurity, or for an estimate in squared error, that is due to each column.

    Each rule or branch splits the rows that reach it into those that it takes and the rest. The gain of that split is
    divided equally among the columns that it tests.
    """
    gains: dict[str, float] = defaultdict(float)
    task = model.target
    for node in model.root.walk():
        remaining = _totals(task, node.counts or task.training_counts)
        for child in node.children:
            taken = _totals(task, child.counts or task.empty_counts)
            remaining = remaining - taken
            columns = {name for test in child.condition for name in test.term.columns}
            for name in columns:
                gains[name] += _gain(taken, remaining) / len(columns)
    return gains


def _totals(task: Task, counts: Counts) -> Floats:
    """Return the weight of some rows, and after it the weight of each class or the weighted sum of the target."""
    if isinstance(task, Estimate):
        _, mean, size, _ = counts
        return np.array([size, size * mean])
    class_weights = np.multiply(by_weight(counts), task.weights)
    return np.array([class_weights.sum(), *class_weights])


def _gain(left: Floats, right: Floats) -> float:
    """Return the sum of squares between two groups, given their `_totals`. Gini impurity is a sum of squares too."""
    if min(left[0], right[0]) <= 1e-9:  # Subtracting weights can leave a rounding error in place of 0.
        return 0.0
    squared_distance = ((left[1:] / left[0] - right[1:] / right[0]) ** 2).sum()
    return float(left[0] * right[0] / (left[0] + right[0]) * squared_distance)


def point_deviations(
    card: Scorecard, evaluate: Callable[[list[str]], list[Floats]], weights: Floats | None
) -> dict[str, float]:
    """Return, for each column, the sum of the standard deviations of what its lines add to the training rows.

    `evaluate` runs SQL expressions on those rows. A factor counts as its logarithm.
    """
    deviations: dict[str, float] = defaultdict(float)
    lines = card.additive_lines[1:]  # the first is START
    if not lines:
        return deviations
    alone = [replace(card, lines=(Line(0.0), line), form=Sum()).with_required(()) for line in lines]
    for line, points in zip(lines, evaluate([one_line.prediction(quoted) for one_line in alone]), strict=True):
        variance = np.average((points - np.average(points, weights=weights)) ** 2, weights=weights)
        for name in line.columns:
            deviations[name] += float(np.sqrt(variance)) / len(line.columns)
    return deviations
