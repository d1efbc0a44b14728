"""Kerber's ChiMerge: merge the two most alike neighbouring intervals, until a χ² test tells all neighbours apart."""

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers import tuning
from inductdb.learners.discretizers.merging import ClassCounts, merge_neighbours
from inductdb.learners.discretizers.supervised import discretize_by_class
from inductdb.learners.options import ChiMergeOptions
from inductdb.models import Discretization
from inductdb.work import Work


def fit(dataset: Dataset, options: ChiMergeOptions, work: Work) -> Discretization:
    from scipy.special import chdtri  # the inverse of χ²'s survival function; imported late, since SciPy loads slowly

    degrees_of_freedom = max(int(np.count_nonzero(dataset.class_counts)) - 1, 1)
    alpha = min(options.significance, 1 - options.significance)
    critical_value = float(chdtri(degrees_of_freedom, alpha))

    def merge_cost(left: ClassCounts, right: ClassCounts) -> float | None:
        statistic = _chi_square(left, right)
        return statistic if statistic <= critical_value else None

    return discretize_by_class(dataset, options, work, lambda table: merge_neighbours(table, merge_cost))


def _chi_square(left: ClassCounts, right: ClassCounts) -> float:
    """Return Pearson's χ² for the class counts of two intervals, with a floor under each expected count."""
    left_share = sum(left) / (sum(left) + sum(right))
    statistic = 0.0
    for left_count, right_count in zip(left, right, strict=True):
        total = left_count + right_count
        expected = total * left_share
        left_divisor, right_divisor = max(expected, tuning.MIN_EXPECTED), max(total - expected, tuning.MIN_EXPECTED)
        # The right cell deviates from its expected count by as much as the left one.
        statistic += (left_count - expected) ** 2 * (1 / left_divisor + 1 / right_divisor)
    return statistic
