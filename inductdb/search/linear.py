"""Fitting a scorecard's points. A scorecard is a generalised linear model with one feature for each line.

A feature runs from 0 to 1: it says whether a row meets the line's condition, or how far along its slope the row lies.
A line's *coefficient* is what it adds to the raw prediction where its feature is 1. Coefficients are fitted by Newton's
method with a ridge penalty, and `rounding` turns them into points.

Nothing here uses BLAS or LAPACK. Their last digits depend on the number of threads, and so could a model.
"""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.search import tuning
from inductdb.search.losses import Loss
from inductdb.work import Work


class WeightedLoss(NamedTuple):
    """A loss on a given target, with weights that put it in nats."""

    loss: Loss
    y: Floats  # (n_rows,)
    weights: Floats  # (n_rows,)

    def of_rows(self, raw: Floats) -> Floats:
        return self.weights * self.loss.pointwise(self.y, raw)

    def total(self, raw: Floats) -> float:
        return float(self.of_rows(raw).sum())

    def rise(self, raw: Floats, coefficient: float, rows: Ints) -> Floats:
        """Return how much the loss of each of some rows rises if a coefficient is added to its raw prediction."""
        subset = WeightedLoss(self.loss, self.y[rows], self.weights[rows])
        return subset.of_rows(raw[rows] + coefficient) - subset.of_rows(raw[rows])

    def derivatives(self, raw: Floats) -> tuple[Floats, Floats]:
        """Return the weighted residual, which is the negative gradient, and the weighted hessian of each row."""
        means = self.loss.inverse_link(raw)
        return self.weights * (self.y - means), self.weights * self.loss.variance(means)


class Design(NamedTuple):
    """The features of some lines, and the penalty sum(ridge * (coefficient - prior)²) / 2."""

    matrix: Floats  # (n_lines, n_rows)
    ridge: Floats  # (n_lines,)
    prior: Floats | float = 0.0  # (n_lines,)
    offset: Floats | float = 0.0  # (n_rows,): a fixed part of each raw prediction

    def predict(self, coefficients: Floats) -> Floats:
        return combine(coefficients, self.matrix) + self.offset

    def penalty(self, coefficients: Floats) -> float:
        return float((self.ridge * (coefficients - self.prior) ** 2).sum() / 2)

    def objective(self, loss: WeightedLoss, coefficients: Floats) -> float:
        """Return the loss plus the penalty."""
        return loss.total(self.predict(coefficients)) + self.penalty(coefficients)

    def hessian(self, row_hessians: Floats, work: Work) -> Floats:
        lower = np.diag(self.ridge)
        for line, feature in enumerate(self.matrix):
            work.check()
            lower[line, : line + 1] += project(self.matrix[: line + 1], feature * row_hessians)
        return lower + np.tril(lower, -1).T


class Posterior(NamedTuple):
    """The best coefficients and the inverse of the Hessian there: the Laplace approximation to their distribution."""

    coefficients: Floats  # (n_lines,)
    covariance: Floats  # (n_lines, n_lines)

    def given(self, line: int, value: float) -> "Posterior":
        """Return the posterior with one coefficient fixed at a value. The others move to make up for it."""
        variance = self.covariance[line, line]
        if variance <= 0:  # it is fixed already
            return self
        response = self.covariance[line] / variance
        coefficients = self.coefficients + response * (value - self.coefficients[line])
        covariance = self.covariance - np.outer(response, self.covariance[line])
        coefficients[line], covariance[line], covariance[:, line] = value, 0.0, 0.0
        return Posterior(coefficients, covariance)

    def cost_of_moving(self, line: int, value: float) -> float:
        """Return the rise in the loss if one coefficient is fixed at a value and the others are refitted."""
        variance = float(self.covariance[line, line])
        return float(self.coefficients[line] - value) ** 2 / (2 * variance) if variance > 0 else np.inf


def combine(coefficients: Floats, matrix: Floats) -> Floats:
    """Return coefficients @ matrix."""
    product: Floats = np.einsum("i,ij->j", coefficients, matrix)
    return product


def project(matrix: Floats, vector: Floats) -> Floats:
    """Return matrix @ vector."""
    product: Floats = np.einsum("ij,j->i", matrix, vector)
    return product


def invert(matrix: Floats) -> Floats:
    """Return the inverse of a positive definite matrix, by Gauss-Jordan elimination."""
    inverse = matrix.copy()
    for pivot in range(len(inverse)):
        column = inverse[:, pivot].copy()
        inverse[:, pivot], inverse[pivot, pivot] = 0.0, 1.0
        row = inverse[pivot] / column[pivot]
        inverse -= column[:, None] * row
        inverse[pivot] = row
    return inverse


def fit_coefficients(
    loss: WeightedLoss, design: Design, start: Floats, max_steps: int, work: Work, covariance: Floats | None = None
) -> tuple[Posterior, float]:
    """Minimise the loss plus the ridge penalty by Newton's method. Return the result, and that sum.

    If a `covariance` is given, every step uses it in place of the exact inverse Hessian, which saves computing that.
    """
    coefficients, raw = start, design.predict(start)
    objective = loss.total(raw) + design.penalty(start)
    inverse_hessian = covariance
    for _ in range(max_steps):
        residuals, row_hessians = loss.derivatives(raw)
        if covariance is None or inverse_hessian is None:
            inverse_hessian = invert(design.hessian(row_hessians, work))
        descent = project(design.matrix, residuals) - design.ridge * (coefficients - design.prior)
        step = project(inverse_hessian, descent)
        expected_gain = float((step * descent).sum()) / 2
        if expected_gain < tuning.NEWTON_TOLERANCE:  # the quadratic model is accurate for so small a step
            return Posterior(coefficients + step, inverse_hessian), objective - expected_gain
        for _ in range(tuning.MAX_HALVINGS):
            new_raw = design.predict(coefficients + step)
            new_objective = loss.total(new_raw) + design.penalty(coefficients + step)
            if new_objective < objective:
                coefficients, raw, objective = coefficients + step, new_raw, new_objective
                break
            step /= 2
        if loss.loss.is_quadratic:
            break
    assert inverse_hessian is not None
    return Posterior(coefficients, inverse_hessian), objective


def fit_intercept(loss: WeightedLoss, raw: Floats) -> float:
    """Return what to add to all raw predictions so that their weighted mean prediction is the weighted mean of y.

    Newton's method fails where the loss is flat, as with very large points. So the answer is kept between two bounds,
    and a step that would leave them is replaced by bisection.
    """
    constant = loss.loss.best_constant(loss.y, loss.weights)
    low, high = constant - float(raw.max()), constant - float(raw.min())
    intercept = constant - float(np.average(raw, weights=loss.weights))
    for _ in range(tuning.MAX_INTERCEPT_STEPS):
        residual, hessian = (float(by_row.sum()) for by_row in loss.derivatives(raw + intercept))
        step = residual / hessian
        if abs(step) < tuning.INTERCEPT_TOLERANCE:
            break
        low, high = (intercept, high) if step > 0 else (low, intercept)
        intercept = intercept + step if low < intercept + step < high else (low + high) / 2
    return intercept


def fit_intercept_above(loss: WeightedLoss, raw: Floats, floor: float) -> float:
    """Return the same for amounts that are raised to a floor, which would otherwise make their mean too high."""
    intercept = fit_intercept(loss, raw)
    if floor < np.average(loss.y, weights=loss.weights):
        for _ in range(tuning.FLOOR_ROUNDS):
            intercept += float(np.average(loss.y - np.maximum(raw + intercept, floor), weights=loss.weights))
    return intercept
