"""What a card is judged by, in nats: its loss, a ridge on its points, and a price for stating it."""

from typing import NamedTuple

import numpy as np

from inductdb.ees.examples import Floats
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Traits


class Objective(NamedTuple):
    """A row's margin is the sum of its points, as log odds or as a standardised amount."""

    amounts: Floats
    is_chance: bool
    noise: float  # the variance of a quantity about its best estimate
    nat_price: float  # of a nat that states a line
    explained: float  # the nats that a good model saves

    @property
    def ridge(self) -> float:
        return tuning.RISK_RIDGE if self.is_chance else tuning.QUANTITY_RIDGE

    @property
    def slack(self) -> float:
        """The loss that is worth a plainer spelling."""
        return tuning.SLACK + tuning.SLACK_SHARE * self.explained

    def price(self, traits: Traits) -> float:
        """Stating a line guards against chance, and a share of what is explained against trifles."""
        share = tuning.CONDITION_SHARE * traits.conditions + tuning.VALUE_SHARE * traits.values
        return self.nat_price * traits.nats + share * self.explained

    def losses(self, margins: Floats, rows: Floats | slice = slice(None)) -> Floats:
        amounts = self.amounts[rows]
        if self.is_chance:
            return np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins))) - amounts * margins
        return (margins - amounts) ** 2 / (2 * self.noise)

    def expected(self, margins: Floats) -> Floats:
        return 1 / (1 + np.exp(-margins.clip(-30, 30))) if self.is_chance else margins

    def derivatives(self, margins: Floats) -> tuple[Floats, Floats]:
        """How fast each row's loss falls with its margin, and its curvature."""
        expected = self.expected(margins)
        if self.is_chance:
            return self.amounts - expected, expected * (1 - expected)
        return (self.amounts - expected) / self.noise, np.full(len(margins), 1 / self.noise)


def weighed(points: Floats, heights: Floats) -> Floats:
    """A vector times a matrix. Unlike BLAS, einsum adds in one order and on one thread."""
    product: Floats = np.einsum("i,ij->j", points, heights)
    return product


def newton(
    objective: Objective, heights: Floats, ridges: Floats, inverse: Floats, points: Floats
) -> tuple[Floats, float]:
    """Better points and their loss, by steps with a fixed inverse Hessian that are halved until they gain."""

    def judged(points: Floats) -> tuple[Floats, float]:
        margins = weighed(points, heights)
        return margins, float(objective.losses(margins).sum() + (ridges * points**2).sum() / 2)

    margins, loss = judged(points)
    for _ in range(tuning.NEWTON_STEPS if objective.is_chance else 1):
        gradient = np.einsum("ij,j->i", heights, objective.derivatives(margins)[0]) - ridges * points
        step = weighed(gradient, inverse)
        if (step * gradient).sum() < tuning.SETTLED_NATS:
            break
        for length in (1.0, 0.5, 0.2, 0.05):
            new_margins, new_loss = judged(points + length * step)
            if new_loss < loss:
                points, margins, loss = points + length * step, new_margins, new_loss
                break
    return points, loss
