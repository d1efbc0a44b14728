"""An additive teacher: an elastic net over a few basis functions of each attribute, fitted by coordinate descent.

Boosted trees find interactions and sharp steps, but need many rows to learn a smooth trend, which this model learns
from few. Its penalty is lowered step by step until the held-out loss no longer falls. Each step takes one pass of
iteratively reweighted least squares from the last step's solution.
"""

import math
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.index import Ees
from inductdb.jit import by_reference, inlined, kernel, unsigned
from inductdb.learners.points import tuning
from inductdb.search.teacher import CVTarget
from inductdb.work import Work

_WIDTH = tuning.MAX_BINS + 1  # each basis function has a value for every bin, and for missing values
_MIN_HESSIAN = 0.01  # a smaller one would make the working target of a surprising row huge


@by_reference
class _Net(NamedTuple):
    binned: Ints  # (n_attributes, n_rows)
    n_bins: Ints  # (n_attributes,)
    first_function: Ints  # (n_attributes + 1,): the index of each attribute's first basis function
    basis: Floats  # (n_functions, _WIDTH): the value of each function in each bin
    residuals: Floats  # (n_rows,): of the working target
    weights: Floats  # (n_rows,): each row's hessian, or 0 if it is held out
    bin_residuals: Floats  # (_WIDTH,): the weighted sum of the residuals in each bin of one attribute
    bin_weights: Floats  # (_WIDTH,): the sum of the weights
    bin_changes: Floats  # (_WIDTH,): how the prediction for each bin has changed


def fit_elastic_net(ees: Ees, target: CVTarget, work: Work) -> Floats:
    """Return the raw predictions at the best penalty, in shape (n_folds, n_rows)."""
    loss, n_rows = target.loss, len(target.y)
    bases = [_basis(ees, attribute) for attribute in range(len(ees.bins))]
    net = _Net(
        binned=ees.binned,
        n_bins=ees.n_bins,
        first_function=np.cumsum([0, *map(len, bases)]),
        basis=np.vstack(bases),
        residuals=np.empty(n_rows),
        weights=np.empty(n_rows),
        bin_residuals=np.empty(_WIDTH),
        bin_weights=np.empty(_WIDTH),
        bin_changes=np.empty(_WIDTH),
    )
    raw = target.baseline()
    coefficients = np.zeros((len(raw), len(net.basis)))
    best_raw, null_loss = raw.copy(), target.held_out_loss(raw)
    best_loss, steps_without_gain = null_loss, 0
    # This is the standard deviation of a useless function's weighted product with y.
    noise = math.sqrt(((target.weights * (target.y - loss.inverse_link(raw[0]))) ** 2).sum())

    for step in range(tuning.NET_STEPS):
        lasso = noise * tuning.FIRST_LASSO * tuning.LASSO_DECAY**step
        ridge = lasso * tuning.NET_RIDGE / math.sqrt(loss.dispersion(best_loss / null_loss))
        for fold, fold_raw in enumerate(raw):
            work.check()
            means = loss.inverse_link(fold_raw)
            hessians = np.maximum(loss.variance(means), _MIN_HESSIAN)
            working_residuals = (target.y - means) / hessians
            net.weights[:] = target.weights * hessians * (target.folds != fold)
            net.residuals[:] = working_residuals - np.average(working_residuals, weights=net.weights)  # the intercept
            _descend_once(net, coefficients[fold], lasso, ridge)
            fold_raw += working_residuals - net.residuals
        held_out_loss = target.held_out_loss(raw)
        if held_out_loss < best_loss:
            best_raw, best_loss, steps_without_gain = raw.copy(), held_out_loss, 0
        else:
            steps_without_gain += 1
            if steps_without_gain > 1 and step + 1 >= tuning.MIN_NET_STEPS:
                break
    return best_raw


def _basis(ees: Ees, attribute: int) -> Floats:
    """Return an attribute's basis functions, each with a mean of 0, in shape (n_functions, _WIDTH).

    A nominal attribute has an indicator for each bin. An ordered one has two straight lines, one in the rows' ranks and
    one in the bins' numbers, some small ramps that can bend them, and an indicator for missing values.
    """
    n_bins = int(ees.n_bins[attribute])
    shares = np.bincount(ees.binned[attribute], minlength=_WIDTH) / len(ees.dataset)
    if ees.nominal[attribute] or n_bins < 3:
        functions = np.eye(n_bins + 1, _WIDTH)[shares[: n_bins + 1] > 0]
    else:
        bin_shares = shares[:n_bins]
        ranks = (bin_shares.cumsum() - bin_shares / 2) / bin_shares.sum()
        positions = np.linspace(0, 1, n_bins)
        lines = np.array([ranks, positions])
        lines -= _means(lines, bin_shares)
        lines /= 2 * np.sqrt(_means(lines**2, bin_shares))  # as an even indicator varies

        n_ramps = min(tuning.NET_RAMPS, n_bins - 1)
        ramps = (positions * n_ramps - np.arange(n_ramps)[:, None]).clip(0, 1) * tuning.NET_RAMP_HEIGHT
        functions = np.zeros((len(lines) + n_ramps + 1, _WIDTH))
        functions[: len(lines), :n_bins] = lines
        functions[len(lines) : -1, :n_bins] = ramps - _means(ramps, bin_shares)
        functions[-1, n_bins] = 1
    centred: Floats = functions - (functions * shares).sum(axis=1, keepdims=True)
    return centred


def _means(functions: Floats, shares: Floats) -> Floats:
    """Return each function's weighted mean, as a column. np.average would spend far longer on checking its input."""
    means: Floats = (functions * shares).sum(axis=1, keepdims=True) / shares.sum()
    return means


@kernel
def _descend_once(net: _Net, coefficients: Floats, lasso: float, ridge: float) -> None:
    """Update all the coefficients, of shape (n_functions,), and `net.residuals`.

    An attribute's functions depend only on its bins, so they are updated from sums by bin, without reading the rows.
    """
    for attribute in range(len(net.n_bins)):
        bins, width = net.binned[attribute], net.n_bins[attribute] + 1
        for bin_index in range(width):
            net.bin_residuals[bin_index] = net.bin_weights[bin_index] = net.bin_changes[bin_index] = 0.0
        for row in range(len(bins)):
            net.bin_residuals[unsigned(bins[row])] += net.weights[row] * net.residuals[row]
            net.bin_weights[unsigned(bins[row])] += net.weights[row]
        for _ in range(2):
            for function in range(net.first_function[attribute], net.first_function[attribute + 1]):
                coefficients[function] = _update(net, net.basis[function, :width], coefficients[function], lasso, ridge)
        for row in range(len(bins)):
            net.residuals[row] -= net.bin_changes[unsigned(bins[row])]


@inlined
def _update(net: _Net, function: Floats, coefficient: float, lasso: float, ridge: float) -> float:
    """Return a function's best coefficient given all the others, by soft thresholding, and update the sums by bin."""
    product = square = 0.0
    for bin_index in range(len(function)):
        product += function[bin_index] * net.bin_residuals[bin_index]
        square += function[bin_index] ** 2 * net.bin_weights[bin_index]
    product += square * coefficient
    best = math.copysign(max(abs(product) - lasso, 0.0), product) / (square + ridge)
    for bin_index in range(len(function)):
        change = (best - coefficient) * function[bin_index]
        net.bin_residuals[bin_index] -= change * net.bin_weights[bin_index]
        net.bin_changes[bin_index] += change
    return best
