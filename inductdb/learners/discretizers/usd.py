"""USD: merge neighbouring intervals with the same majority class, for as long as that raises their goodness."""

import numpy as np

from inductdb.arrays import Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers.merging import (
    ClassCounts,
    Starts,
    add_counts,
    is_majority,
    majority_label,
    merge_neighbours,
)
from inductdb.learners.discretizers.supervised import discretize_by_class
from inductdb.learners.options import BinOptions
from inductdb.models import Discretization
from inductdb.work import Work

_MIXED = -1  # in place of the class of a value whose rows have several classes


def fit(dataset: Dataset, options: BinOptions, work: Work) -> Discretization:
    return discretize_by_class(dataset, options, work, _interval_starts)


def _interval_starts(table: Ints) -> Starts:
    # A run of values whose rows all have the same class is one interval from the start.
    only_class = np.where(np.count_nonzero(table, axis=1) == 1, table.argmax(axis=1), _MIXED)
    starts = np.flatnonzero((only_class == _MIXED) | (np.diff(only_class, prepend=_MIXED) != 0))
    return [int(starts[index]) for index in merge_neighbours(np.add.reduceat(table, starts), _merge_cost)]


def _merge_cost(left: ClassCounts, right: ClassCounts) -> float | None:
    """Return minus the goodness of the merged interval, so that the best is merged first, or None if it is no gain."""
    has_tie = left.count(max(left)) > 1 or right.count(max(right)) > 1
    if not has_tie and not is_majority(majority_label(left), right):
        return None
    merged_goodness = _goodness(add_counts(left, right))
    return -merged_goodness if merged_goodness > (_goodness(left) + _goodness(right)) / 2 else None


def _goodness(counts: ClassCounts) -> float:
    """Return the rows of the majority class, divided by one more than the other rows."""
    return max(counts) / (1 + sum(counts) - max(counts))
