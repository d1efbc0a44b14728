"""The final points: fitted to the lines as they are spelt, and rounded one by one while the rest make up for it."""

import math

import numpy as np

from inductdb.arrays import Floats
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Ramp, Traits
from inductdb.learners.points.objective import Draft, Objective, newton
from inductdb.work import Work


def rounded(objective: Objective, draft: Draft, units: Floats, traits: list[Traits], work: Work) -> Floats:
    """Each line's points as written, of which its unit makes a margin of 1. They are 0 for START, or to drop a line."""
    points, covariance = _fitted(objective, draft, work)
    written, prices = np.zeros(len(points)), np.array(list(map(objective.price, traits)))
    left = list(range(1, len(points)))
    while left:  # a line that only made up for a coarse threshold no longer earns its price
        surpluses = points[left] ** 2 / (2 * covariance.diagonal()[left]) - prices[left]
        if surpluses.min() >= 0:
            break
        _fix(points, covariance, left.pop(surpluses.argmin()), 0.0)
    for line in sorted(left, key=lambda line: -abs(points[line])):
        exact = float(points[line] * units[line])
        if exact * traits[line].sign < 0:
            written[line] = 0.0
        elif objective.is_chance and not isinstance(draft.features[line], Ramp):
            written[line] = round(exact)
        else:
            short, long = (float(f"{exact:.{digits}g}") for digits in (2, 3))
            loss = ((short - exact) / units[line]) ** 2 / (2 * covariance[line, line])
            written[line] = short if loss < tuning.DIGIT_SLACK * objective.slack else long
        _fix(points, covariance, line, written[line] / units[line])
    return written


def _fix(points: Floats, covariance: Floats, line: int, value: float) -> None:
    """Hold a line's points at a value, and refit the others."""
    shares = covariance[line] / covariance[line, line]
    points += shares * (value - points[line])
    covariance -= np.outer(shares, shares * covariance[line, line])


def _fitted(objective: Objective, draft: Draft, work: Work) -> tuple[Floats, Floats]:
    """The best points, and their covariance."""
    curvatures, ridges = objective.derivatives(draft.margins)[1], objective.ridges(draft.features)
    hessian = np.diag(ridges)
    for line, own in enumerate(draft.heights):
        work.check()
        hessian[line, : line + 1] += np.einsum("ij,j->i", draft.heights[: line + 1], own * curvatures)
    covariance = _inverse(hessian + np.tril(hessian, -1).T)
    return newton(objective, draft.heights, ridges, covariance, draft.points.copy())[0], covariance


def _inverse(matrix: Floats) -> Floats:
    """Of a positive definite matrix, by sweeping, since LAPACK's last digits may depend on its threads."""
    swept = matrix.copy()
    for place in range(len(swept)):
        pivot, row = swept[place, place], swept[place].copy()
        swept -= np.outer(row, row / pivot)
        swept[place] = swept[:, place] = row / pivot
        swept[place, place] = -1 / pivot
    return -swept


def start_for(objective: Objective, margins: Floats, weights: Floats) -> float:
    """The margin to add to all rows so that the mean estimate is the source's mean."""
    mean = float(np.average(objective.amounts, weights=weights))
    if not objective.is_chance:
        return mean - float(np.average(margins, weights=weights))
    start = math.log(mean / (1 - mean)) - float(np.average(margins, weights=weights))
    for _ in range(50):
        chances = objective.expected(margins + start)
        step = float(np.average(mean - chances, weights=weights) / np.average(chances * (1 - chances), weights=weights))
        start += min(max(step, -1.0), 1.0)
        if abs(step) < 1e-3:
            break
    return start
