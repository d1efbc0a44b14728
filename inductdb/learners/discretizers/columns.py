"""What all discretizers share: each ordered attribute as sorted values, and its cuts as intervals."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.thresholds import threshold_between
from inductdb.models import Attribute, Discretization, Interval
from inductdb.work import Work


class Column(NamedTuple):
    attribute: Attribute
    values: Floats  # sorted, without the missing
    by_class: list[Floats]

    def counts(self, cuts: Floats) -> Ints:
        """The rows of each class in each interval."""
        below = [[0, *np.searchsorted(own, cuts, "right"), len(own)] for own in self.by_class]
        return np.diff(below, axis=1).T

    @property
    def gaps(self) -> Ints:
        """The indexes of the values that a larger one follows."""
        return np.flatnonzero(self.values[:-1] != self.values[1:])

    def quantile_gaps(self, parts: int) -> Ints:
        """The gaps nearest to those that would make parts of equal size."""
        gaps, wanted = self.gaps, np.arange(1, parts) * len(self.values) / parts - 1
        middles = (gaps[:-1] + gaps[1:]) / 2
        return np.unique(gaps[np.searchsorted(middles, wanted)]) if len(gaps) else gaps

    def cuts_in(self, gaps: Ints) -> list[float]:
        return [threshold_between(self.values[gap], self.values[gap + 1], self.attribute) for gap in gaps]


def discretized(dataset: Dataset, work: Work, cuts_of: Callable[[Column], list[float]]) -> Discretization:
    ordered = tuple(attribute for attribute in dataset.attributes if not attribute.lists_values)
    intervals = []
    for attribute in ordered:
        work.check()
        parts = np.split(dataset.X[dataset.attribute_index[attribute.name]], dataset.class_counts.cumsum()[:-1])
        by_class = [np.sort(part[~np.isnan(part)]) for part in parts]
        column = Column(attribute, np.sort(np.concatenate(by_class), kind="stable"), by_class)
        cuts = cuts_of(column)
        ends = pairwise([None, *map(attribute.value_at, cuts), None])
        for (low, high), counts in zip(ends, column.counts(np.array(cuts)).tolist(), strict=True):
            intervals.append(Interval(attribute.name, low, high, tuple(counts)))
    return Discretization(ordered, dataset.target, tuple(intervals))
