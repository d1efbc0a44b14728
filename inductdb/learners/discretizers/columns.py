"""The first and last steps of every discretizer: sorting each attribute, and turning its cuts into intervals."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.thresholds import threshold_between
from inductdb.models import Attribute, Discretization, Interval
from inductdb.work import Work


class SortedColumn(NamedTuple):
    """The values of one attribute in rising order, without the missing ones. Gap k lies after values[k]."""

    attribute: Attribute
    values: Floats
    values_by_class: list[Floats]

    def class_counts(self, cuts: Floats) -> Ints:
        """Return the rows of each class in each interval, in shape (n_cuts + 1, n_classes)."""
        rows_up_to = [[0, *np.searchsorted(values, cuts, "right"), len(values)] for values in self.values_by_class]
        return np.diff(rows_up_to, axis=1).T

    @property
    def gaps(self) -> Ints:
        """The gaps between unequal values, which are the only places to cut."""
        return np.flatnonzero(self.values[:-1] != self.values[1:])

    def quantile_gaps(self, n_intervals: int) -> Ints:
        """Return the gaps that come nearest to making intervals with equally many rows."""
        gaps = self.gaps
        if not len(gaps):
            return gaps
        ideal_gaps = np.arange(1, n_intervals) * len(self.values) / n_intervals - 1
        midpoints = (gaps[:-1] + gaps[1:]) / 2
        return np.unique(gaps[np.searchsorted(midpoints, ideal_gaps)])

    def cuts_in(self, gaps: Ints) -> list[float]:
        """Return a short threshold in each of some gaps."""
        return [threshold_between(self.values[gap], self.values[gap + 1], self.attribute) for gap in gaps]


def discretize(dataset: Dataset, work: Work, choose_cuts: Callable[[SortedColumn], list[float]]) -> Discretization:
    """Cut each ordered attribute at the thresholds that `choose_cuts` returns for it."""
    ordered = tuple(attribute for attribute in dataset.attributes if not attribute.lists_values)
    intervals = []
    for attribute in ordered:
        work.check()
        values = dataset.X[dataset.attribute_index[attribute.name]]
        by_class = [np.sort(part[~np.isnan(part)]) for part in np.split(values, dataset.class_counts.cumsum()[:-1])]
        column = SortedColumn(attribute, np.sort(np.concatenate(by_class), kind="stable"), by_class)
        cuts = choose_cuts(column)
        bounds = pairwise([None, *map(attribute.value_at, cuts), None])
        for (low, high), counts in zip(bounds, column.class_counts(np.array(cuts)).tolist(), strict=True):
            intervals.append(Interval(attribute.name, low, high, tuple(counts)))
    return Discretization(ordered, dataset.target, tuple(intervals))
