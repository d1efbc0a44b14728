"""Scores how well one attribute alone predicts the target, and recognizes target leakage.

The attribute's values are binned, and each row is predicted from the other rows of its bin (leave-one-out). The
strength is the share of the log loss that this removes, or for a quantity the share of the squared error.
"""

from collections.abc import Iterator

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset

# Every combination of these is tried, and the best one gives the strength.
_BIN_COUNTS = (2, 4, 8, 16, 32, 64)  # for an ordered attribute
_PRIOR_ROWS = (1, 8, 64)  # smoothing: so many rows with the overall mean or class shares are added to each bin

_MIN_ROWS_FOR_A_LEAK = 100  # in a smaller table, one honest column often separates the classes
_LEAK_STRENGTH = 0.95
# An attribute also leaks if merely having a value has this strength, and this share of such rows are of one class.
_LEAK_PRESENCE_STRENGTH = 0.2
_LEAK_PURITY = 0.99


def strength(dataset: Dataset, index: int) -> float:
    """Return the strength of the attribute at some index, from 0 for useless to 1 for a perfect predictor."""
    return max(_binned_strength(bins, dataset) for bins in _binnings(dataset, index))


def leak_reason(dataset: Dataset, index: int, attribute_strength: float) -> str | None:
    """Return why an attribute seems to be filled in only once the outcome is known, or None if it does not."""
    if len(dataset) < _MIN_ROWS_FOR_A_LEAK:
        return None
    present = ~np.isnan(dataset.X[index])
    label_weights = np.bincount(dataset.labels[present], minlength=len(dataset.class_weights)) * dataset.class_weights
    is_one_sided = len(label_weights) > 1 and label_weights.max() >= _LEAK_PURITY * label_weights.sum()
    if is_one_sided and _binned_strength(present.astype(np.intp), dataset) >= _LEAK_PRESENCE_STRENGTH:
        return "it is filled in for only one outcome"
    if attribute_strength >= _LEAK_STRENGTH and len(dataset.attributes) > 1:
        return "on its own it predicts the outcome almost perfectly"
    return None


def _binnings(dataset: Dataset, index: int) -> Iterator[Ints]:
    """Yield the bin of each row, once for each number of bins. Bin 0 holds the missing values."""
    values = dataset.X[index]
    present = ~np.isnan(values)
    if dataset.attributes[index].nominal or not present.any():
        yield np.where(present, values + 1, 0).astype(np.intp)
        return
    distinct, ranks = np.unique(values[present], return_inverse=True)
    # Each class has the same total weight in these quantiles, so that a rare one gets bins of its own.
    weights = np.bincount(ranks, 1 / dataset.class_counts[dataset.labels[present]], len(distinct))
    quantiles = (weights.cumsum() - weights / 2) / weights.sum()
    for n_bins in _BIN_COUNTS:
        bins = np.zeros(len(values), dtype=np.intp)
        bins[present] = 1 + (quantiles * n_bins).astype(np.intp)[ranks]
        yield bins


def _binned_strength(bins: Ints, dataset: Dataset) -> float:
    # The log loss needs at least two labels, and all rows of a quantity have the same one.
    has_labels = len(dataset.class_counts) > 1
    baseline, *losses = _log_losses(bins, dataset) if has_labels else _squared_errors(bins, dataset.y)
    return max(1 - min(losses) / baseline, 0.0) if baseline > 0 else 0.0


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
