"""A numeric target cut into bands, which the index treats as classes.

Each row is taken to have the mean of its band. The sum of the target over a rule's rows then follows from the rule's
count in each band, and counting bits is what the index does fast.
"""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.anneal import tuning


class Bands(NamedTuple):
    """No band mixes the data set's strata, so all its rows represent equally many rows of the source."""

    labels: Ints  # (n_rows,): the band of each row
    strata: Ints  # (n_bands,)
    weights: Floats  # (n_bands,): the mean weight of a row
    means: Floats  # (n_bands,): the weighted mean of the target


def make_bands(dataset: Dataset, y: Floats, weights: Floats) -> Bands:
    """Return bands within which the rows are alike in their weighted target, and in their weight if that varies."""
    bands_per_stratum = tuning.BANDS // int(np.count_nonzero(dataset.class_counts))
    weights_vary = bool(dataset.target.role_columns)
    keys = np.empty(len(y), dtype=np.int64)
    for stratum in np.flatnonzero(dataset.class_counts):
        rows = np.flatnonzero(dataset.labels == stratum)
        n_levels = tuning.WEIGHT_LEVELS if weights_vary else 1
        levels = _cut(weights[rows], n_levels)
        for level in np.unique(levels):
            alike = rows[levels == level]
            values = y[alike] * weights[alike] if weights_vary else y[alike]
            keys[alike] = (stratum * n_levels + level) * bands_per_stratum + _cut(values, bands_per_stratum)
    _, first_rows, labels = np.unique(keys, return_index=True, return_inverse=True)
    total_weights = np.bincount(labels, weights)
    means = np.bincount(labels, weights * y) / total_weights
    return Bands(labels, dataset.labels[first_rows], total_weights / np.bincount(labels), means)


def _cut(values: Floats, n_parts: int) -> Ints:
    """Return each value's part. Parts lie halfway between equal widths and equal sizes, so a long tail gets several."""
    by_rank = np.searchsorted(np.sort(values), values) / len(values)
    by_value = (values - values.min()) / (np.ptp(values) or 1.0)
    parts: Ints = ((by_rank + by_value) / 2 * n_parts).astype(np.int64)
    return parts
