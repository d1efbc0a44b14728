"""What the discretizers that use the class share: the table of class counts, and the limit on intervals."""

import math
from collections.abc import Callable

import numpy as np

from inductdb.arrays import Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers import tuning
from inductdb.learners.discretizers.columns import SortedColumn, discretize
from inductdb.learners.discretizers.merging import ClassCounts, Starts, add_counts, merge_neighbours
from inductdb.learners.options import BinOptions
from inductdb.models import Discretization
from inductdb.sql_text import identifier
from inductdb.wording import listed
from inductdb.work import Work


def discretize_by_class(
    dataset: Dataset, options: BinOptions, work: Work, interval_starts: Callable[[Ints], Starts]
) -> Discretization:
    """Cut each attribute where `interval_starts` says.

    That function takes the class counts of each distinct value, in rising order and in shape (n_values, n_classes).
    """
    capped_columns = []

    def choose_cuts(column: SortedColumn) -> list[float]:
        gaps = column.gaps
        if len(gaps) >= tuning.MAX_DISTINCT:
            gaps = column.quantile_gaps(max(tuning.QUANTILES, options.bins))
        table = column.class_counts(column.values[gaps])
        starts = np.array(interval_starts(table))
        if len(starts) > options.bins:
            capped_columns.append(identifier(column.attribute.name))
            starts = starts[merge_neighbours(np.add.reduceat(table, starts), _information_lost, options.bins)]
        return column.cuts_in(gaps[starts[1:] - 1])

    model = discretize(dataset, work, choose_cuts)
    if capped_columns:
        work.notice(
            f"joined the most alike intervals of {listed(capped_columns)}, to keep within bins = {options.bins}"
        )
    return model


def _information_lost(left: ClassCounts, right: ClassCounts) -> float:
    """Return how much the total class entropy rises if two intervals are merged."""

    def total_entropy(counts: ClassCounts) -> float:
        n_rows = sum(counts)
        return sum(count * math.log(n_rows / count) for count in counts if count)

    return total_entropy(add_counts(left, right)) - total_entropy(left) - total_entropy(right)
