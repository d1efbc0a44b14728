"""Replacing a steep ramp with the step that it imitates."""

import numpy as np

from inductdb.arrays import Floats
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Feature, Ramp
from inductdb.learners.points.objective import Card, Objective
from inductdb.learners.points.space import FeatureSpace
from inductdb.search.binned_tests import BinnedTest


def with_steps_for_steep_ramps(space: FeatureSpace, card: Card, real: Objective) -> Card:
    """Return the card with a threshold in place of each steep ramp that fits the real target hardly better.

    A ramp has two ends to choose, so by luck it usually fits a plain step a little better than the step itself does.
    """
    features, matrix = list(card.features), card.design_matrix.copy()
    tested = {test.attribute for feature in features if not isinstance(feature, Ramp) for test in feature}
    raw = card.predict()
    for line, ramp in enumerate(card.features):
        # Beside another threshold of the attribute, the step could single out the few rows between the two.
        if not isinstance(ramp, Ramp) or ramp.attribute in tested:
            continue
        if np.mean((matrix[line] > 0) & (matrix[line] < 1)) > tuning.STEEP_RAMP_SHARE:
            continue
        others = raw - card.coefficients[line] * matrix[line]
        coefficient, steps = card.coefficients[line], _steps_along(space, ramp)
        step_loss = _loss_of_best_step(space, ramp, coefficient, others, real)
        if steps and step_loss < real.weighted_loss.total(raw) + tuning.MIN_RAMP_LEAD:
            # The nearest edge of a bin will do, since writing the card refines each threshold.
            losses = [real.weighted_loss.total(others + coefficient * space.values(step)) for step in steps]
            features[line] = steps[int(np.argmin(losses))]
            matrix[line] = space.values(features[line])
            raw = others + coefficient * matrix[line]
            tested.add(ramp.attribute)
    return card._replace(features=features, design_matrix=matrix)


def _loss_of_best_step(space: FeatureSpace, ramp: Ramp, coefficient: float, others: Floats, real: Objective) -> float:
    """Return the least loss of a step in the ramp's place, at any threshold. `others` is the rest of the card."""
    rows = np.flatnonzero(space.values(ramp) > 0)
    _, ranks = np.unique(-space.dataset.X[ramp.attribute, rows], return_inverse=True)
    rises = np.bincount(ranks, real.weighted_loss.rise(others, coefficient, rows)).cumsum()  # from the top value down
    return real.weighted_loss.total(others) + float(rises.min())


def _steps_along(space: FeatureSpace, ramp: Ramp) -> list[Feature]:
    """Return the tests `attribute > knot` for the knots of a ramp, if a card may have them."""
    n_bins = space.n_bins[ramp.attribute]
    steps: list[Feature] = [
        (BinnedTest(ramp.attribute, (1 << n_bins) - (1 << first_bin)),)
        for first_bin in range(max(ramp.low, 1), min(ramp.high + 1, n_bins))
    ]
    return [
        step
        for step in steps
        if space.complexity(step) and (space.values(step) * space.dataset.source_rows).sum() >= space.min_rows
    ]
