"""A fitted card of some form, and the choice between one that adds and one that multiplies."""

import math
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.learners.points import tuning
from inductdb.learners.points.column_generation import ColumnGeneration
from inductdb.learners.points.objective import Card, Objective
from inductdb.models import CardForm
from inductdb.search.response import Response

_LEAST_LOSS = 1e-9  # of a row, on average; an exact fit has a loss of 0, or just below it


class Fit(NamedTuple):
    """A card of some form, with the search that found it, the response that it fits, and its objective."""

    form: CardForm
    search: ColumnGeneration
    response: Response
    card: Card
    objective: Objective

    @property
    def description_length(self) -> float:
        complexities = filter(None, map(self.search.space.complexity, self.card.features))
        return sum(complexity.description_length for complexity in complexities)


def better_form(adding: Fit, multiplying: Fit) -> Fit:
    """Return the pilot whose form suits the rows better.

    Each form would win under its own loss. So both are measured by both losses, and the mean of the two log-likelihoods
    decides. But a pilot has few lines, and often cannot tell the forms apart. The noise then does: where causes
    multiply, the amounts are skewed and the large ones vary most. Otherwise the card adds, which is easier by hand.
    """
    response, y = multiplying.response, multiplying.objective.y  # scaled to a mean of 1
    weights = response.weights
    n_rows = float(weights.sum() ** 2 / (weights**2).sum())  # the effective number

    def means_of(fit: Fit) -> Floats:
        amounts = fit.response.scaling.undo(fit.response.loss.inverse_link(fit.card.predict()))
        return np.maximum(response.scaling.apply(amounts), tuning.MIN_MEAN_SHARE)

    def score(fit: Fit) -> float:
        losses = (y - means_of(fit)) ** 2, response.loss.pointwise(y, np.log(means_of(fit)))
        log_losses = [math.log(max(np.average(of_rows, weights=weights), _LEAST_LOSS)) for of_rows in losses]
        return n_rows * sum(log_losses) / 4 + fit.description_length

    is_skewed = math.sqrt(np.average((y - 1) ** 2, weights=weights)) > tuning.SKEWED_VARIATION
    lead = score(adding) - score(multiplying)
    if is_skewed or _spread_grows(y, means_of(adding), weights):
        return adding if -lead > tuning.ADDING_LEAD_PER_ROOT * math.sqrt(n_rows) else multiplying
    return multiplying if lead > tuning.MIN_MULTIPLYING_LEAD else adding


def _spread_grows(y: Floats, means: Floats, weights: Floats) -> bool:
    """Return whether the rows with high predictions have clearly larger errors than those with low ones."""
    is_high = means > np.average(means, weights=weights)
    if is_high.all() or not is_high.any():
        return False
    high, low = (np.average((y - means)[rows] ** 2, weights=weights[rows]) for rows in (is_high, ~is_high))
    return bool(high > tuning.GROWING_VARIANCE * low)
