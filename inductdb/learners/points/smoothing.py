"""A teacher that adds a smooth curve for each attribute: an elastic net, loosened until unseen rows gain no more.

Trees see interactions and crisp steps, but spend many rows on what a line or two would say.
"""

import math
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.jit import by_reference, inlined, kernel, unsigned
from inductdb.learners.points import tuning
from inductdb.learners.points.coding import MAX_CODES
from inductdb.learners.points.grid import Grid
from inductdb.search.opinions import Course
from inductdb.work import Work


@by_reference
class _Net(NamedTuple):
    codes: Ints  # by attribute and row
    sizes: Ints
    first: Ints  # each attribute's first curve
    curves: Floats  # by code
    residuals: Floats  # by row, of the working target; and the two below
    curvatures: Floats
    sums: Floats  # by code: of the gradient, the curvature, and the change of the margin


def smooth_margins(grid: Grid, course: Course, work: Work) -> Floats:
    """By the fold left out, and row."""
    curves = [_curves(grid, attribute) for attribute in range(len(grid.sizes))]
    first, rows = np.cumsum([0, *map(len, curves)]), len(course.amounts)
    net = _Net(
        grid.ees.binned,
        grid.columns.sizes,
        first,
        np.vstack(curves),
        np.empty(rows),
        np.empty(rows),
        np.empty((3, MAX_CODES + 1)),
    )
    margins = course.no_opinion()
    weights, best, least_loss, misses = np.zeros((len(margins), first[-1])), margins.copy(), course.loss(margins), 0
    # Penalties are in units of the noise in a curve's product with the target.
    noise = math.sqrt(rows * course.amounts.var())
    for step in range(tuning.NET_STEPS):
        lasso = noise * tuning.FIRST_LASSO * tuning.LOOSENING**step
        ridge = lasso * tuning.NET_RIDGE / (1 if course.is_chance else math.sqrt(least_loss))
        for fold, own in enumerate(margins):
            work.check()
            expected = 1 / (1 + np.exp(-own.clip(-30, 30))) if course.is_chance else own
            curvatures = (expected * (1 - expected)).clip(0.01) if course.is_chance else 1.0
            net.curvatures[:], working = curvatures * (course.folds != fold), (course.amounts - expected) / curvatures
            net.residuals[:] = working - np.average(working, weights=net.curvatures)
            _sweep(net, weights[fold], lasso, ridge)
            own += working - net.residuals
        if (loss := course.loss(margins)) < least_loss:
            best, least_loss, misses = margins.copy(), loss, 0
        elif (misses := misses + 1) > 1 and step + 1 >= tuning.MIN_NET_STEPS:
            break
    return best


def _curves(grid: Grid, attribute: int) -> Floats:
    """For each value a mark; or for ranks a line, and gentler ramps that bend it. Each has a mean of 0."""
    size = grid.sizes[attribute]
    shares = np.bincount(grid.ees.binned[attribute], minlength=MAX_CODES + 1) / len(grid.dataset)
    marks = np.eye(size + 1, MAX_CODES + 1)
    if grid.columns.nominal[attribute] or size < 3:
        curves = marks[shares[: size + 1] > 0]
    else:
        ranks = (shares[:size].cumsum() - shares[:size] / 2) / shares[:size].sum()
        steps = np.linspace(0, 1, size)
        count = min(tuning.BENDS, size - 1)
        bends = (steps * count - np.arange(count)[:, None]).clip(0, 1) * tuning.BEND
        lines = np.array([ranks, steps])
        lines -= np.average(lines, axis=1, weights=shares[:size])[:, None]
        lines /= np.sqrt(np.average(lines**2, axis=1, weights=shares[:size]))[:, None] * 2
        present = np.vstack([lines, bends - np.average(bends, axis=1, weights=shares[:size])[:, None]])
        curves = np.vstack([np.pad(present, ((0, 0), (0, MAX_CODES + 1 - size))), marks[-1]])
    centred: Floats = curves - (curves * shares).sum(axis=1, keepdims=True)
    return centred


@kernel
def _sweep(net: _Net, weights: Floats, lasso: float, ridge: float) -> None:
    """Coordinate descent, in which an attribute's curves share one pass over the rows."""
    gradients, curvatures, changes = net.sums[0], net.sums[1], net.sums[2]
    for attribute in range(len(net.sizes)):
        codes, size = net.codes[attribute], net.sizes[attribute] + 1
        for code in range(size):
            gradients[code] = curvatures[code] = changes[code] = 0.0
        for row in range(len(codes)):
            gradients[unsigned(codes[row])] += net.curvatures[row] * net.residuals[row]
            curvatures[unsigned(codes[row])] += net.curvatures[row]
        for _ in range(2):
            for curve in range(net.first[attribute], net.first[attribute + 1]):
                weights[curve] = _descend(net.curves[curve, :size], net.sums, weights[curve], lasso, ridge)
        for row in range(len(codes)):
            net.residuals[row] -= changes[unsigned(codes[row])]


@inlined
def _descend(curve: Floats, sums: Floats, weight: float, lasso: float, ridge: float) -> float:
    """A curve's best weight, given all others."""
    pull = square = 0.0
    for code in range(len(curve)):
        pull += curve[code] * sums[0, code]
        square += curve[code] ** 2 * sums[1, code]
    pull += square * weight
    best = math.copysign(max(abs(pull) - lasso, 0.0), pull) / (square + ridge)
    for code in range(len(curve)):
        sums[0, code] -= (best - weight) * curve[code] * sums[1, code]
        sums[2, code] += (best - weight) * curve[code]
    return best
