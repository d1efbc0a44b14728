"""What a card is judged by, in nats: its loss, a ridge on its points, and a price for stating it."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Feature, Ramp, Traits


class Draft(NamedTuple):
    """A card during the search. Its first line is START."""

    features: list[Feature]
    points: Floats
    heights: Floats  # by line and row
    score: float

    @property
    def margins(self) -> Floats:
        """The sum of each row's points, as log odds or as a standardised amount."""
        return weighed(self.points, self.heights)


class Objective(NamedTuple):
    amounts: Floats
    is_chance: bool
    nat_price: float  # of a nat that states a line
    ridge: float  # on the square of a line's margin
    noise: float = 1.0  # the variance of a quantity about its best estimate
    explained: float = 0.0  # the nats that a good model saves

    @property
    def slack(self) -> float:
        """The loss that is worth a plainer spelling."""
        return tuning.SLACK + tuning.SLACK_SHARE * self.explained

    def ridges(self, features: list[Feature]) -> Floats:
        return self.ridge * ridge_shares(features)

    def price(self, traits: Traits) -> float:
        """Stating a line guards against chance, and a share of what is explained against trifles."""
        share = tuning.CONDITION_SHARE * traits.conditions + tuning.EXTRA_SHARE * traits.extras
        return self.nat_price * traits.nats + share * self.explained

    def start_alone(self) -> Draft:
        mean, rows = float(self.amounts.mean()), len(self.amounts)
        points = np.array([np.log(mean / (1 - mean)) if self.is_chance else mean])
        return Draft([()], points, np.ones((1, rows)), float(self.losses(points).sum()))

    def unexplained(self, draft: Draft) -> float:
        return float(self.losses(draft.margins).sum()) / self.start_alone().score

    def calibrated(self, unexplained: float) -> "Objective":
        """With the noise and the stakes of a model that leaves this share of the loss."""
        scaled = self if self.is_chance else self._replace(noise=max(unexplained, tuning.MIN_NOISE))
        return scaled._replace(explained=scaled.start_alone().score * max(1 - unexplained, 0.0))

    def losses(self, margins: Floats) -> Floats:
        if self.is_chance:
            softplus: Floats = np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins)))
            return softplus - self.amounts * margins
        return (margins - self.amounts) ** 2 / (2 * self.noise)

    def loss(self, margins: Floats, points: Floats, ridges: Floats) -> float:
        return float(self.losses(margins).sum() + (ridges * points**2).sum() / 2)

    def changes(self, margins: Floats, points: float, rows: Ints) -> Floats:
        """How the loss of each of some rows rises if it gets more points."""
        own = self._replace(amounts=self.amounts[rows])
        return own.losses(margins[rows] + points) - own.losses(margins[rows])

    def expected(self, margins: Floats) -> Floats:
        return 1 / (1 + np.exp(-margins.clip(-30, 30))) if self.is_chance else margins

    def derivatives(self, margins: Floats) -> tuple[Floats, Floats]:
        """How fast each row's loss falls with its margin, and its curvature."""
        expected = self.expected(margins)
        if self.is_chance:
            return self.amounts - expected, expected * (1 - expected)
        return (self.amounts - expected) / self.noise, np.full(len(margins), 1 / self.noise)


def ridge_shares(features: list[Feature]) -> Floats:
    return np.array([tuning.SLOPE_RIDGE if isinstance(each, Ramp) else float(bool(each)) for each in features])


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
        return margins, objective.loss(margins, points, ridges)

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
