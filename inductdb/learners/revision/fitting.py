"""A card's points, by Newton's method. They are in margins here: log odds, or the loss's own levels."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.learners.revision import tuning
from inductdb.learners.revision.losses import EstimateLoss


class Column(NamedTuple):
    """A line, as a regression sees it."""

    heights: Floats  # from 0 to 1, for each row
    prior: float  # its stored points, or 0
    ridge: float  # which holds it near them


class Gaussian(NamedTuple):
    """The best points, and how the others make up for a change in one."""

    points: Floats
    covariance: Floats

    @classmethod
    def of(cls, hessian: Floats, moments: Floats) -> "Gaussian":
        """By sweeping, since LAPACK's last digits may depend on its threads."""
        swept = hessian.copy()
        for place in range(len(swept)):
            pivot, row = swept[place, place], swept[place].copy()
            swept -= np.outer(row, row / pivot)
            swept[place] = swept[:, place] = row / pivot
            swept[place, place] = -1 / pivot
        return cls(-np.einsum("ij,j->i", swept, moments), -swept)

    def holding(self, line: int, value: float) -> "Gaussian":
        if self.covariance[line, line] <= 0:  # it is held already
            return self
        shares = self.covariance[line] / self.covariance[line, line]
        points = self.points + shares * (value - self.points[line])
        covariance = self.covariance - np.outer(shares, self.covariance[line])
        points[line], covariance[line], covariance[:, line] = value, 0.0, 0.0
        return Gaussian(points, covariance)


class Expansion:
    """The loss as a quadratic about some margins. It remembers the products of the columns that it has seen."""

    def __init__(self, loss: EstimateLoss, margins: Floats) -> None:
        expected = expectation(loss, margins)
        weights = loss.scale * loss.weights
        self._curvatures = weights * (expected * (1 - expected) if loss.is_chance else 1.0)
        slopes = weights * (loss.levels - expected)
        self._pulls = slopes + self._curvatures * margins
        self._constant = (losses(loss, margins) + margins * (slopes + self._pulls) / 2).sum()
        self._products: dict[tuple[int, int], float] = {}
        self._moments: dict[int, float] = {}
        self._seen: list[Column] = []  # so that no other can take the identity of one

    def solved(self, columns: Sequence[Column]) -> tuple[Gaussian, float]:
        """The best points, and about their loss."""
        for column in columns:
            if unknown := [other for other in columns if (id(column), id(other)) not in self._products]:
                if (id(column), id(column)) not in self._products:
                    self._seen.append(column)
                    self._moments[id(column)] = _dot(column.heights, self._pulls)
                weighed = column.heights * self._curvatures
                for other in unknown:
                    product = _dot(weighed, other.heights)
                    self._products[id(column), id(other)] = self._products[id(other), id(column)] = product
        ridges, priors = np.array([(each.ridge, each.prior) for each in columns]).T
        hessian = np.array([[self._products[id(one), id(other)] for other in columns] for one in columns])
        moments = np.array([self._moments[id(each)] for each in columns]) + ridges * priors
        best = Gaussian.of(hessian + np.diag(ridges), moments)
        return best, float(self._constant + (ridges * priors**2 - best.points * moments).sum() / 2)


def fitted(loss: EstimateLoss, columns: Sequence[Column]) -> Gaussian:
    """From the mean alone, since stored points may lie where the loss is flat."""
    points = np.zeros(len(columns))
    points[-1] = np.log(loss.mean / (1 - loss.mean)) if loss.is_chance and 0 < loss.mean < 1 else 0.0
    return refined(loss, columns, points)


def refined(loss: EstimateLoss, columns: Sequence[Column], points: Floats) -> Gaussian:
    least = penalised(loss, columns, points)
    for _ in range(tuning.NEWTON_STEPS):
        best, promised = Expansion(loss, margins_of(columns, points)).solved(columns)
        if not loss.is_chance or least - promised < tuning.SETTLED_NATS:
            return best
        step = best.points - points
        while (reached := penalised(loss, columns, points + step)) > least + tuning.SETTLED_NATS:
            step /= 2
        points, least = points + step, reached
    return best._replace(points=points)


def penalised(loss: EstimateLoss, columns: Sequence[Column], points: Floats) -> float:
    ridge = sum(each.ridge * (own - each.prior) ** 2 for each, own in zip(columns, points.tolist(), strict=True))
    return float(losses(loss, margins_of(columns, points)).sum() + ridge / 2)


def margins_of(columns: Iterable[Column], points: Floats) -> Floats:
    return np.asarray(sum(each.heights * own for each, own in zip(columns, points.tolist(), strict=True)))


def expectation(loss: EstimateLoss, margins: Floats) -> Floats:
    return 1 / (1 + np.exp(-margins.clip(-30, 30))) if loss.is_chance else margins


def losses(loss: EstimateLoss, margins: Floats) -> Floats:
    cumulant = np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins))) if loss.is_chance else margins**2 / 2
    own: Floats = loss.scale * loss.weights * (cumulant - loss.levels * margins)
    return own


def _dot(one: Floats, other: Floats) -> float:
    """Unlike BLAS, einsum adds in one order and on one thread."""
    return float(np.einsum("i,i->", one, other))
