"""The final points: fitted to the lines as they are spelt, and rounded one by one while the rest make up for it."""

import math

import numpy as np

from inductdb.ees.examples import Floats, Ints
from inductdb.learners.points import tuning
from inductdb.learners.points.objective import Objective, newton, weighed


def inverse_of(matrix: Floats) -> Floats:
    """Of a positive definite matrix, by sweeping, since LAPACK's last digits may depend on its threads."""
    swept = matrix.copy()
    for place in range(len(swept)):
        pivot, row = swept[place, place], swept[place].copy()
        swept -= np.outer(row, row / pivot)
        swept[place] = swept[:, place] = row / pivot
        swept[place, place] = -1 / pivot
    return -swept


def fitted(objective: Objective, heights: Floats, ridges: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The best points from a good start, and their covariance."""
    curvatures = objective.derivatives(weighed(points, heights))[1]
    hessian = np.diag(ridges / 2)
    for line, own in enumerate(heights):
        hessian[line, : line + 1] += np.einsum("ij,j->i", heights[: line + 1], own * curvatures)
    covariance = inverse_of(hessian + np.tril(hessian, -1).T + np.diag(ridges / 2))
    return newton(objective, heights, ridges, covariance, points)[0], covariance


def rounded(
    objective: Objective, points: Floats, covariance: Floats, units: Floats, signs: Ints, whole: list[bool]
) -> Floats:
    """Each line's points as they are written, in which a margin of 1 is its `unit`. START's are left at 0."""
    points, covariance, written = points.copy(), covariance.copy(), np.zeros(len(points))
    slack = objective.slack / 4
    for line in 1 + (-np.abs(points[1:])).argsort(kind="stable"):
        exact, variance = float(points[line] * units[line]), covariance[line, line]
        if exact * signs[line] >= 0:
            short, long = (float(f"{exact:.{digits}g}") for digits in (2, 3))
            is_close = ((short - exact) / units[line]) ** 2 / (2 * variance) < slack
            written[line] = round(exact) if whole[line] else short if is_close else long
        shares = covariance[line] / variance
        points += shares * (written[line] / units[line] - points[line])
        covariance -= np.outer(shares, shares * variance)
    return written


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
