"""The index of a data set: the bin of each value, and the bitmaps of the rows in each bin."""

from collections.abc import Sequence

import numpy as np

from inductdb.arrays import Mask
from inductdb.ees.binning import Bins
from inductdb.ees.bitmaps import build_bitmaps
from inductdb.ees.dataset import Dataset


class Ees:
    """A data set, binned and indexed.

    bins
        The bins of each attribute.
    binned : shape (n_attributes, n_rows)
        The bin of each value.
    n_bins, nominal, has_missing, has_rare_bin : shape (n_attributes,)
        Facts about each attribute, as arrays that kernels can read. `has_missing` is whether a test may pass missing
        values, which it may only if there are some.
    row_bits : shape (n_rows,)
        The bit that stands for each row in the bitmaps.
    """

    def __init__(self, dataset: Dataset, bins: Sequence[Bins]) -> None:
        self.dataset, self.bins = dataset, bins
        self.binned = np.empty(dataset.X.shape, dtype=np.int32)
        for attribute, attribute_bins in enumerate(bins):
            self.binned[attribute] = attribute_bins.assign(dataset.X[attribute])
        self.n_bins = np.array([attribute_bins.n_bins for attribute_bins in bins], dtype=np.int64)
        self.nominal = np.array([attribute.nominal for attribute in dataset.attributes], dtype=np.bool_)
        self.has_missing: Mask = np.isnan(dataset.X).any(axis=1) & np.array(
            [attribute.name not in dataset.missing_fails_all_tests for attribute in dataset.attributes], dtype=np.bool_
        )
        self.has_rare_bin = np.array([attribute_bins.has_rare_bin for attribute_bins in bins], dtype=np.bool_)
        self.bitmaps, self.row_bits = build_bitmaps(self.binned, self.n_bins, dataset.labels, len(dataset.target.rows))
        self.n_words = len(self.bitmaps.all_rows)
