"""The thresholds and the values that a pattern may name. Choosing them by the target would bias the p-values."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from inductdb.ees.binning import Binner
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.learners.patterns import tuning


def build_index(dataset: Dataset, with_nan: Collection[str]) -> Ees:
    """Return an index in which all rows have one label, so that bit k of a bitmap stands for row k.

    A lower bound on a column that holds NaN is written with BETWEEN, which includes the bound. So it must equal no
    value.
    """
    binner = Binner(
        max_bins=tuning.MAX_CUTS,
        n_quantiles=min(int(tuning.CUTS_PER_ROOT * math.sqrt(len(dataset))) + tuning.MIN_CUTS, tuning.MAX_CUTS),
        min_tail_rows=tuning.MIN_TAIL_ROWS,
        cap_common_values=True,
        round_thresholds=True,
        max_categories=max(tuning.TOTAL_CATEGORIES // len(dataset.attributes), tuning.MAX_CUTS),
        min_category_rows=tuning.MIN_CATEGORY_ROWS,
    )
    return Ees(replace(dataset, labels=np.zeros_like(dataset.labels)), binner.fit(dataset, avoid_values_of=with_nan))
