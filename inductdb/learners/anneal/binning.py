"""The bins that anneal searches."""

import math

import numpy as np

from inductdb.ees.binning import MAX_BINS, Binner, Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.learners.anneal import tuning


def build_index(dataset: Dataset, cuts: Cuts) -> tuple[Ees, Cuts]:
    """Return the index, and the thresholds of the attributes that have more distinct values than bins.

    A bound on one of those attributes can still be improved after the search.
    """
    n_quantiles = min(int(tuning.CUTS_PER_ROOT * math.sqrt(len(dataset))) + tuning.EXTRA_CUTS, MAX_BINS - 1)
    # Rare values are merged by their number of rows alone. Merging them by class would leak their labels to the search.
    binner = Binner(
        max_bins=n_quantiles,
        n_quantiles=n_quantiles,
        per_class=True,
        few_categories=tuning.FEW_VALUES,
        max_categories=tuning.MAX_VALUES,
        min_category_rows=tuning.FREQUENT_ROWS,
    )
    all_bins = binner.fit(dataset, cuts)
    coarse = {
        attribute.name: bins.thresholds
        for attribute, values, bins in zip(dataset.attributes, dataset.X, all_bins, strict=True)
        if bins.thresholds is not None and attribute.name not in cuts and len(np.unique(values)) > n_quantiles
    }
    return Ees(dataset, all_bins), coarse
