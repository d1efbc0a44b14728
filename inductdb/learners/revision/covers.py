"""The rows that parts cover, by which a long model's search chooses where to look."""

from functools import cache, lru_cache

import numpy as np

from inductdb.arrays import Floats, Words
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.learners.revision.losses import packed
from inductdb.learners.revision.prices import Part, Parts
from inductdb.models import Slope


class Covers:
    def __init__(self, dataset: Dataset) -> None:
        self._examples = dataset
        self.of = cache(self._cover)
        self._stacked = lru_cache(4)(lambda parts: np.array(list(map(self.of, parts))))

    def nearest(self, part: Part, others: Parts, most: int) -> Parts:
        """Those that most nearly cover the same rows, in their own order."""
        if len(others) <= most:
            return others
        covers, own = self._stacked(others), self.of(part)
        shared, either = (np.bitwise_count(each).sum(axis=1) for each in (covers & own, covers | own))
        return tuple(others[at] for at in np.sort(np.argsort(-(shared / (either + 1)), kind="stable")[:most]))

    def ranked(self, parts: Parts, regrets: Floats) -> Parts:
        """First those whose rows have the most regret."""

        def regret(part: Part) -> float:
            return float(regrets[np.unpackbits(self.of(part).view(np.uint8), count=len(regrets)).view(bool)].sum())

        return tuple(sorted(parts, key=regret, reverse=True))

    def _cover(self, part: Part) -> Words:
        return packed(matches(() if isinstance(part.subject, Slope) else part.subject, self._examples))
