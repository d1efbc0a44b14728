"""The best test for some rows, each of which gains a known amount by passing it.

This wraps the kernels of `splitting`, so that plain Python can call them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.index import Ees
from inductdb.jit import kernel
from inductdb.search.binned_tests import BinnedTest
from inductdb.search.histograms import HESSIAN, RESIDUAL, ROWS, Histograms, new_histograms
from inductdb.search.splitting import ADDITIVE, Criterion, Splitter, find_splits, found_tests, new_splitter


class FoundTest(NamedTuple):
    test: BinnedTest
    is_negated: bool
    gain: float  # of all the rows that pass, less the test's penalty


class AdditiveTests:
    """`penalties_of` is as in `new_splitter`. At least `min_rows` of the given rows must pass a test."""

    def __init__(self, ees: Ees, penalties_of: Callable[[int], Floats], min_rows: int = 0) -> None:
        self.ees = ees
        self._histograms = new_histograms(ees, counts_rows=min_rows > 0)
        # The split search skips a category whose hessians add up to 0, so each row is given a hessian of 1.
        self._histograms.row_values[:, [HESSIAN, ROWS]] = 1.0
        self._splitter = new_splitter(ees, penalties_of)
        self._criterion = Criterion(ADDITIVE, min_rows=float(min_rows))

    def best(self, rows: Ints, gains: Floats, attributes: Ints) -> FoundTest | None:
        """Return the best test of some attributes, if any is allowed. `gains` has one number for each of the `rows`."""
        histograms, splitter = self._histograms, self._splitter
        histograms.rows[: len(rows)], histograms.row_values[: len(rows), RESIDUAL] = rows, gains
        _find_splits(histograms, splitter, self._criterion, len(rows), attributes)
        best, negated = divmod(int(splitter.gains[attributes].argmax()), 2)
        gain = float(splitter.gains[attributes[best], negated])
        if gain == -np.inf:
            return None
        [test] = found_tests(histograms, splitter, attributes[[best]], np.array([negated]))
        return FoundTest(test, bool(negated), gain)


@kernel
def _find_splits(
    histograms: Histograms, splitter: Splitter, criterion: Criterion, n_rows: int, attributes: Ints
) -> None:
    find_splits(histograms, splitter, criterion, n_rows, attributes)
