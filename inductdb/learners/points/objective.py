"""A card during the search, and the score that the search minimises: the loss, a ridge, and a penalty for each line."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Complexity, Feature, Ramp
from inductdb.search.linear import Design, WeightedLoss, combine
from inductdb.search.losses import Loss


class Card(NamedTuple):
    """A card with unrounded coefficients. Its first line is the intercept."""

    features: list[Feature]
    coefficients: Floats  # (n_lines,)
    design_matrix: Floats  # (n_lines, n_rows): the value of each feature in each row
    score: float

    def predict(self) -> Floats:
        """Return the raw prediction for each row, such as its log odds."""
        return combine(self.coefficients, self.design_matrix)

    def shifted(self, amount: float) -> "Card":
        """Return the card with an amount added to its intercept."""
        return self._replace(coefficients=np.r_[self.coefficients[0] + amount, self.coefficients[1:]])


@dataclass(frozen=True)
class Objective:
    """How a card is scored, in nats.

    y
        The scaled target, which a teacher may have smoothed.
    weights
        The weight of each row.
    penalty_weight
        The penalty for each nat of a line's description length.
    ridge
        The weight of the squared coefficients.
    dispersion
        What the loss is divided by: the variance of the noise, for a loss that has one.
    explainable
        The fall in the loss that a good model achieves.
    """

    loss: Loss
    y: Floats
    weights: Floats
    penalty_weight: float
    ridge: float
    dispersion: float = 1.0
    explainable: float = 0.0

    @cached_property
    def weighted_loss(self) -> WeightedLoss:
        return WeightedLoss(self.loss, self.y, self.weights / self.dispersion)

    @property
    def settings(self) -> tuning.LossSettings:
        return tuning.settings_for(self.loss)

    @property
    def tolerance(self) -> float:
        """The rise in the loss that is accepted for a rounder number or a shorter test."""
        return tuning.TOLERANCE + tuning.TOLERANCE_SHARE * self.explainable

    def penalty(self, complexity: Complexity) -> float:
        """Return a line's penalty.

        The description length guards against luck. In a large table even a negligible effect is more than luck, so
        each condition must also earn a small share of all that can be explained.
        """
        share = tuning.CONDITION_SHARE * complexity.n_conditions + tuning.EXTRA_SHARE * complexity.n_extras
        return self.penalty_weight * complexity.description_length + share * self.explainable

    def design(self, features: list[Feature], design_matrix: Floats) -> Design:
        return Design(design_matrix, self.ridge * relative_ridges(features))

    def intercept_only(self) -> Card:
        coefficients, design_matrix = (
            np.array([self.loss.best_constant(self.y, self.weights)]),
            np.ones((1, len(self.y))),
        )
        return Card([()], coefficients, design_matrix, self.weighted_loss.total(combine(coefficients, design_matrix)))

    def unexplained(self, card: Card) -> float:
        """Return the share of the intercept's loss that a card leaves."""
        null_loss = self.intercept_only().score
        return self.weighted_loss.total(card.predict()) / null_loss if null_loss > 0 else 1.0

    def calibrated(self, unexplained: float) -> "Objective":
        """Return this objective for a table in which a good model leaves this share of the loss."""
        rescaled = replace(self, dispersion=self.loss.dispersion(max(unexplained, tuning.MIN_NOISE)))
        return replace(rescaled, explainable=rescaled.intercept_only().score * max(1 - unexplained, 0.0))


def relative_ridges(features: list[Feature]) -> Floats:
    """Return each line's share of the ridge: none for the intercept, and less for a ramp than for a conjunction."""
    return np.array([tuning.RAMP_RIDGE if isinstance(feature, Ramp) else float(bool(feature)) for feature in features])
