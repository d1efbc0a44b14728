"""A numeric target cut into bands, which the index treats as classes.

Each row is taken to have the mean of its band. The sum of the target over a rule's rows then follows from the rule's
count in each band, and counting bits is what the index does fast.
"""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.anneal import tuning
from inductdb.search.losses import Loss


class Bands(NamedTuple):
    """No band mixes the data set's strata, so all its rows represent equally many rows of the source."""

    labels: Ints  # (n_rows,): the band of each row
    strata: Ints  # (n_bands,)
    weights: Floats  # (n_bands,): the mean weight of a row
    means: Floats  # (n_bands,): the weighted mean of the target


def make_bands(dataset: Dataset, loss: Loss, y: Floats) -> Bands:
    """The bands lie halfway between equal widths and equal sizes, so that a long tail gets several."""
    y, weights = loss.weigh_smoothed(y, dataset)
    bands_per_stratum = tuning.BANDS // np.count_nonzero(dataset.class_counts)
    keys = np.empty(len(y), dtype=np.int64)
    for stratum in np.flatnonzero(dataset.class_counts):
        values = y[dataset.labels == stratum]
        by_rank = np.searchsorted(np.sort(values), values) / len(values)
        by_value = (values - values.min()) / (np.ptp(values) or 1.0)
        bands = ((by_rank + by_value) / 2 * bands_per_stratum).astype(np.int64)
        keys[dataset.labels == stratum] = stratum * bands_per_stratum + bands
    _, first_rows, labels = np.unique(keys, return_index=True, return_inverse=True)
    total_weights = np.bincount(labels, weights)
    means = np.bincount(labels, weights * y) / total_weights
    return Bands(labels, dataset.labels[first_rows], total_weights / np.bincount(labels), means)
