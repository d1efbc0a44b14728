"""Scores how well one attribute alone predicts the target, and recognizes target leakage.

The attribute's values are binned, and each row is predicted from the other rows of its bin (leave-one-out). The
strength is the share of the log loss that this removes, or for a quantity the share of the squared error. For a
rate or a duration it is the share of the Poisson deviance.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.models import Attribute, Risk
from inductdb.models.tasks.survival import cumulative_hazards

# Given the bin of each row, such a function yields the loss without the bins, and then that with them for each prior.
Losses = Callable[[Ints], Iterator[float]]

# Every combination of these is tried, and the best one gives the strength.
_BIN_COUNTS = (2, 4, 8, 16, 32, 64)  # for an ordered attribute
_PRIOR_ROWS = (1, 8, 64)  # smoothing: so many rows with the overall mean or class shares are added to each bin

_MIN_ROWS_FOR_A_LEAK = 100  # in a smaller table, one honest column often separates the classes
_LEAK_STRENGTH = 0.95
# An attribute also leaks if merely having a value has this strength, and at most this share of such rows are of
# another class than the rest.
_LEAK_PRESENCE_STRENGTH = 0.2
_LEAK_IMPURITY = 0.01
# The same holds for a value other than 0. Honest counts are often 0 too, so more is asked.
_LEAK_ZERO_STRENGTH = 0.5
_LEAK_RELATIVE_IMPURITY = 0.05  # as a share of the impurity of all the rows
_MIN_LEAK_AMOUNTS = 3  # the different values other than 0; with fewer, the column is a flag and no amount


def strength(dataset: Dataset, index: int) -> float:
    """Return the strength of the attribute at some index, from 0 for useless to 1 for a perfect predictor."""
    losses_of = _losses_of(dataset)
    return max(_binned_strength(bins, losses_of) for bins in _binnings(dataset, index))


def leak_reason(dataset: Dataset, index: int, attribute_strength: float) -> str | None:
    """Return why an attribute seems to be filled in only once the outcome is known, or None if it does not."""
    if len(dataset) < _MIN_ROWS_FOR_A_LEAK:
        return None
    outcomes, present = _as_outcomes(dataset), ~np.isnan(dataset.X[index])
    if _impurity(present, outcomes) <= _LEAK_IMPURITY and _split_strength(present, outcomes) >= _LEAK_PRESENCE_STRENGTH:
        return "it is filled in for only one outcome"
    if dataset.durations is not None:  # a column can give the event away, and say nothing of its time
        attribute_strength = max(attribute_strength, strength(outcomes, index))
    if attribute_strength >= _LEAK_STRENGTH and len(dataset.attributes) > 1:
        return "on its own it predicts the outcome almost perfectly"
    if _is_zero_but_for_one_outcome(outcomes, index):
        return "it is other than 0 for only one outcome"
    return None


def _as_outcomes(dataset: Dataset) -> Dataset:
    """Return a duration as whether each row had the event, and a rate as whether it had any amount."""
    if dataset.exposures is None:
        return dataset if dataset.durations is None else replace(dataset, durations=None)
    labels = (dataset.y != 0).astype(np.int32)
    target = Risk.of(Attribute(dataset.target.name, "INTEGER"), 1, len(labels), int(labels.sum()))
    return replace(dataset, target=target, labels=labels, y=labels.astype(np.float64), exposures=None)


def _is_zero_but_for_one_outcome(dataset: Dataset, index: int) -> bool:
    attribute, values = dataset.attributes[index], dataset.X[index]
    if attribute.nominal or not attribute.domain.numeric or not (values == 0).any():
        return False
    has_amount = ~np.isnan(values) & ~np.isin(values, [0, *map(attribute.position, attribute.special)])
    # Where one outcome is very rare, any rows are nearly pure. So these must be far purer than all the rows.
    max_impurity = min(_LEAK_IMPURITY, _LEAK_RELATIVE_IMPURITY * _impurity(np.ones_like(has_amount), dataset))
    return (
        _impurity(has_amount, dataset) <= max_impurity
        and len(np.unique(values[has_amount])) >= _MIN_LEAK_AMOUNTS
        and _split_strength(has_amount, dataset) >= _LEAK_ZERO_STRENGTH
    )


def _impurity(rows: Mask, dataset: Dataset) -> float:
    """Return the weighted share of some rows that lack their commonest label. It is 1 if no labels can differ."""
    label_weights = np.bincount(dataset.labels[rows], dataset.sample_weight[rows])
    return float(1 - label_weights.max() / label_weights.sum()) if len(dataset.class_counts) > 1 and rows.any() else 1.0


def _split_strength(rows: Mask, dataset: Dataset) -> float:
    return _binned_strength(rows.astype(np.intp), _losses_of(dataset))


def _binnings(dataset: Dataset, index: int) -> Iterator[Ints]:
    """Yield the bin of each row, once for each number of bins. Missing values and each code get their own."""
    attribute, values = dataset.attributes[index], dataset.X[index]
    present = ~np.isnan(values)
    if attribute.nominal:
        yield np.where(present, values + 1, 0).astype(np.intp)
        return
    code_bins = np.zeros(len(values), dtype=np.intp)
    for number, code in enumerate(attribute.special, 1):
        code_bins[values == attribute.position(code)] = number
    has_amount = present & (code_bins == 0)
    if not has_amount.any():
        yield code_bins
        return
    distinct, ranks = np.unique(values[has_amount], return_inverse=True)
    # Each class has the same total weight in these quantiles, so that a rare one gets bins of its own.
    weights = np.bincount(ranks, 1 / dataset.class_counts[dataset.labels[has_amount]], len(distinct))
    quantiles = (weights.cumsum() - weights / 2) / weights.sum()
    for n_bins in _BIN_COUNTS:
        bins = code_bins.copy()
        bins[has_amount] = 1 + len(attribute.special) + (quantiles * n_bins).astype(np.intp)[ranks]
        yield bins


def _binned_strength(bins: Ints, losses_of: Losses) -> float:
    baseline, *losses = losses_of(bins)
    return max(1 - min(losses) / baseline, 0.0) if baseline > 0 else 0.0


def _losses_of(dataset: Dataset) -> Losses:
    """Return the function that measures the loss of a data set's task."""
    y, weights = dataset.y, dataset.sample_weight
    if dataset.durations is not None:
        # As in the log-rank test, a row's exposure is the number of events that an average row has in its time.
        exposures, _ = cumulative_hazards(dataset.durations, weights * y, weights, math.inf)
        at_risk = exposures > 0
        return lambda bins: _deviances(bins[at_risk], y[at_risk] / exposures[at_risk], (weights * exposures)[at_risk])
    if dataset.exposures is not None and y.min() >= 0:
        return partial(_deviances, y=y, weights=weights)
    # The log loss needs at least two labels, and all rows of a quantity have the same one.
    has_labels = len(dataset.class_counts) > 1
    if dataset.row_weights is None and dataset.exposures is None:
        return partial(_log_losses, dataset=dataset) if has_labels else partial(_squared_errors, y=y)
    if has_labels:
        return partial(_weighted_log_losses, labels=dataset.labels, weights=weights)
    return partial(_weighted_squared_errors, y=y, weights=weights)


def _log_losses(bins: Ints, dataset: Dataset) -> Iterator[float]:
    """Yield the log loss without the bins, and then the leave-one-out log loss with them, for each prior."""
    weights, n_classes = dataset.class_weights, len(dataset.class_weights)
    class_shares = dataset.class_counts * weights / len(dataset)
    # A cell is a bin and a label that occur together. The arrays below have one entry for each cell.
    cells, cell_rows = np.unique(bins * n_classes + dataset.labels, return_counts=True)
    cell_bin, label = np.divmod(cells, n_classes)
    cell_weight = cell_rows * weights[label]
    bin_weight = np.bincount(cell_bin, cell_weight)[cell_bin]
    yield float(-(cell_weight * np.log(class_shares[label])).sum())
    left_out = weights[label]
    for prior in _PRIOR_ROWS:
        probability = (cell_weight - left_out + prior * class_shares[label]) / (bin_weight - left_out + prior)
        yield float(-(cell_weight * np.log(probability)).sum())


def _squared_errors(bins: Ints, y: Floats) -> Iterator[float]:
    """Yield the squared error without the bins, and then the leave-one-out error with them, for each prior."""
    deviations = (y - y.mean()) / (y.std() or 1)
    rows, sums, squares = (np.bincount(bins, deviations**power) for power in range(3))
    yield float(squares.sum())
    for prior in _PRIOR_ROWS:
        # A row with deviation d is predicted as (sum - d) / (size - 1), so its error is (size * d - sum) / (size - 1).
        size = np.maximum(rows, 1) + prior
        yield float(((size**2 * squares - (2 * size - rows) * sums**2) / (size - 1) ** 2).sum())


# With weights, the same losses must be taken row by row, since the rows of a bin no longer leave the same rest behind.


def _weighted_log_losses(bins: Ints, labels: Ints, weights: Floats) -> Iterator[float]:
    _, cells = np.unique(bins * (int(labels.max()) + 1) + labels, return_inverse=True)
    class_shares = np.bincount(labels, weights)[labels] / weights.sum()
    for probabilities in _predictions(_of_others(cells, weights), bins, weights, class_shares):
        yield float(-(weights * np.log(probabilities)).sum())


def _weighted_squared_errors(bins: Ints, y: Floats, weights: Floats) -> Iterator[float]:
    deviations = (y - np.average(y, weights=weights)) / (y.std() or 1)
    for means in _predictions(_of_others(bins, weights * deviations), bins, weights, 0.0):
        yield float((weights * (deviations - means) ** 2).sum()) if np.ptp(y) else 0.0


def _deviances(bins: Ints, y: Floats, weights: Floats) -> Iterator[float]:
    """Yield half the Poisson deviances of a rate that is never negative. The weights include the exposures."""
    if not len(y) or not np.ptp(y):
        yield from (0.0, 0.0)
        return
    y = y / np.average(y, weights=weights)
    for rates in _predictions(_of_others(bins, weights * y), bins, weights, 1.0):
        yield float((weights * (y * np.log(np.where(y > 0, y / rates, 1)) - y + rates)).sum())


def _predictions(totals: Floats, bins: Ints, weights: Floats, overall: Floats | float) -> Iterator[Floats | float]:
    """Yield the overall mean, and then for each prior the mean of the other rows of each row's bin.

    `totals` has the weighted total of those other rows. A row of the prior weighs as much as an effective row (Kish).
    """
    yield overall
    others, row_weight = _of_others(bins, weights), (weights**2).sum() / weights.sum()
    for prior in _PRIOR_ROWS:
        yield (totals + prior * row_weight * overall) / (others + prior * row_weight)


def _of_others(groups: Ints, values: Floats) -> Floats:
    """Return for each row the total of the other rows of its group."""
    totals: Floats = np.bincount(groups, values)[groups] - values
    return totals
