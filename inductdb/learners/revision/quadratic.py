"""A quick estimate of a card's best loss: one step of Newton's method from the current card.

The cards that one move can reach share all but a line or two, so the products of their features are computed only once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inductdb.arrays import Floats
from inductdb.search.linear import Design, Posterior, WeightedLoss, invert, project


@dataclass(frozen=True, eq=False)
class LineFeature:
    """A line as the regression sees it. These are compared by identity."""

    values: Floats  # (n_rows,), from 0 to 1
    prior: float  # the stored coefficient, or 0 for a new line
    ridge: float  # how strongly the coefficient is pulled towards that


def design_of(features: Sequence[LineFeature]) -> Design:
    return Design(
        np.array([feature.values for feature in features]),
        ridge=np.array([feature.ridge for feature in features]),
        prior=np.array([feature.prior for feature in features]),
    )


class QuadraticApproximation:
    """The second-order Taylor expansion of the loss around some raw predictions."""

    def __init__(self, loss: WeightedLoss, raw: Floats) -> None:
        residuals, self._hessians = loss.derivatives(raw)
        self._weighted_target = residuals + self._hessians * raw
        self._loss_at_zero = loss.total(raw) + float((raw * (residuals + self._weighted_target)).sum()) / 2
        self._gram: dict[tuple[LineFeature, LineFeature], float] = {}
        self._Xty: dict[LineFeature, float] = {}

    def minimise(self, features: Sequence[LineFeature]) -> tuple[Posterior, float]:
        """Return the best coefficients of some features, and their approximate loss with the ridge penalty."""
        for feature in features:
            if feature not in self._Xty:
                self._Xty[feature] = _dot(feature.values, self._weighted_target)
            if unseen := [other for other in features if (feature, other) not in self._gram]:
                weighted = feature.values * self._hessians
                for other in unseen:
                    self._gram[feature, other] = self._gram[other, feature] = _dot(weighted, other.values)
        ridge, prior = np.array([(feature.ridge, feature.prior) for feature in features]).T
        gram = np.array([[self._gram[feature, other] for other in features] for feature in features])
        right_side = np.array([self._Xty[feature] for feature in features]) + ridge * prior
        covariance = invert(gram + np.diag(ridge))
        coefficients = project(covariance, right_side)
        loss = self._loss_at_zero + float((ridge * prior**2 - coefficients * right_side).sum()) / 2
        return Posterior(coefficients, covariance), loss


def _dot(first: Floats, second: Floats) -> float:
    return float(np.einsum("i,i->", first, second))
