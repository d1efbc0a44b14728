"""Keeping new and edited lines from singling out a handful of rows, alone or by nearly cancelling other lines.

What a least-squares fit on the other lines leaves of a line's feature has a sum of squares. That is about the number of
rows which only this line can tell apart.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from inductdb.arrays import Floats
from inductdb.learners.points.tuning import HANDFUL_VARIANCE
from inductdb.learners.revision.quadratic import LineFeature
from inductdb.search.linear import invert

_CACHED_PRODUCTS = 4096  # they keep their features in memory
_RIDGE = 1e-5  # so that the products can be inverted even if some lines add up to another
# A line that is exactly the sum of others, as the last of a column's bands is, leaves less than this. It is harmless.
_NO_ROWS = 0.01


class Handfuls:
    def __init__(self, default_min_rows: float, min_rows: float) -> None:
        """A handful is as many rows as in `points`. `min_rows` is 0 unless that option is set."""
        handful = min(default_min_rows, min_rows or np.inf)
        self._min_rows_apart = HANDFUL_VARIANCE * handful
        self._product = lru_cache(_CACHED_PRODUCTS)(_product)

    def count(self, features: Sequence[LineFeature], checked: Sequence[int]) -> int:
        """Return how many of the features at the `checked` indexes single out a handful of rows."""
        if not checked:
            return 0
        gram = np.array([[self._product(first, second) for second in features] for first in features])
        rows_apart: Floats = 1 / invert(gram + _RIDGE * np.eye(len(gram))).diagonal()[list(checked)]
        return int(((rows_apart > _NO_ROWS) & (rows_apart < self._min_rows_apart)).sum())


def _product(first: LineFeature, second: LineFeature) -> float:
    return float(np.einsum("i,i->", first.values, second.values))
