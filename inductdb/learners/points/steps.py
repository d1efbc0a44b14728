"""Replacing a steep ramp with the step that it imitates."""

import numpy as np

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
        losses = {
            step: real.weighted_loss.total(others + card.coefficients[line] * space.values(step))
            for step in _steps_along(space, ramp)
        }
        if losses and min(losses.values()) < real.weighted_loss.total(raw) + tuning.MIN_RAMP_LEAD:
            features[line] = min(losses, key=losses.__getitem__)
            matrix[line] = space.values(features[line])
            raw = others + card.coefficients[line] * matrix[line]
            tested.add(ramp.attribute)
    return card._replace(features=features, design_matrix=matrix)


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
