"""The rows that each part covers, as bitmaps. In a long model they tell the search where to look first."""

from functools import cache, lru_cache

import numpy as np

from inductdb.arrays import Floats, Words
from inductdb.ees.bitmaps import pack, unpack
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.learners.revision.edit_costs import Part, Parts
from inductdb.models import Slope


class Covers:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self.of = cache(self._cover)
        self._stacked = lru_cache(4)(lambda parts: np.array([self.of(part) for part in parts]))

    def most_similar(self, part: Part, others: Parts, count: int) -> Parts:
        """Return the `count` parts whose rows are most like a part's, by Jaccard's index, in their given order."""
        if len(others) <= count:
            return others
        covers, cover = self._stacked(others), self.of(part)
        similarities = np.bitwise_count(covers & cover).sum(axis=1) / (np.bitwise_count(covers | cover).sum(axis=1) + 1)
        return tuple(others[index] for index in np.sort(np.argsort(-similarities, kind="stable")[:count]))

    def by_total(self, parts: Parts, row_values: Floats) -> Parts:
        """Return the parts sorted by the sum of some values over their rows, highest first."""

        def total(part: Part) -> float:
            return float(row_values[unpack(self.of(part), len(row_values))].sum())

        return tuple(sorted(parts, key=total, reverse=True))

    def _cover(self, part: Part) -> Words:
        """A slope is taken to cover every row."""
        return pack(matches(() if isinstance(part.body, Slope) else part.body, self._dataset))
