"""Amounts cut into bands that play the part of classes, so that a rule's rows and their sum are population counts."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.anneal import tuning


class Bands(NamedTuple):
    labels: Ints  # the band of each row
    strata: Ints  # of each band, since the rows of one must stand for equally many of the source's
    weights: Floats  # of a row of each band
    levels: Floats  # the mean amount of each band


def bands_of(dataset: Dataset, amounts: Floats, weights: Floats) -> Bands:
    """Each stratum's bands lie halfway between equal widths and equal rows, so that a long tail has its share."""
    most = tuning.BANDS // np.count_nonzero(dataset.class_counts)
    steps = np.empty(len(amounts), dtype=np.int64)
    for stratum in np.flatnonzero(dataset.class_counts):
        own = amounts[dataset.labels == stratum]
        by_rows = np.searchsorted(np.sort(own), own) / len(own)
        by_width = (own - own.min()) / (np.ptp(own) or 1.0)
        steps[dataset.labels == stratum] = stratum * most + ((by_rows + by_width) / 2 * most).astype(np.int64)
    _, first_rows, labels = np.unique(steps, return_index=True, return_inverse=True)
    totals = np.bincount(labels, weights)
    levels = np.bincount(labels, weights * amounts) / totals
    return Bands(labels, dataset.labels[first_rows], totals / np.bincount(labels), levels)


def bands_of_chances(dataset: Dataset, chances: Floats) -> Bands:
    """A row is partly of each of two strata, and each part counts for what that stratum's rows do."""
    without, having = dataset.class_weights[0] * (1 - chances), dataset.class_weights[1] * chances
    return bands_of(dataset, having / (without + having), without + having)
