"""Fayyad and Irani's method: split recursively at the cut of least entropy, while the gain exceeds the cut's cost."""

import math

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers.merging import Starts
from inductdb.learners.discretizers.supervised import discretize_by_class
from inductdb.learners.options import BinOptions
from inductdb.models import Discretization
from inductdb.work import Work

_TOLERANCE = 1e-9


def fit(dataset: Dataset, options: BinOptions, work: Work) -> Discretization:
    return discretize_by_class(dataset, options, work, _interval_starts)


def _interval_starts(table: Ints) -> Starts:
    starts, pending = [0], [(0, len(table))]
    while pending:
        start, stop = pending.pop()
        if stop - start < 2:
            continue
        cumulative = table[start:stop].cumsum(axis=0)
        lefts, rights = cumulative[:-1], cumulative[-1] - cumulative[:-1]
        best = int((_total_entropy(lefts) + _total_entropy(rights)).argmin())
        if _passes_mdl_criterion(lefts[best], rights[best]):
            middle = start + best + 1
            starts.append(middle)
            pending += [(start, middle), (middle, stop)]
    return sorted(starts)


def _passes_mdl_criterion(left: Ints, right: Ints) -> bool:
    """Whether a cut saves more bits than it takes to state its position and the classes on each side."""
    parts = np.array([left + right, left, right])
    bits, n_rows, n_classes = _total_entropy(parts), parts.sum(axis=1), np.count_nonzero(parts, axis=1)
    code_book_bits = n_classes * bits / n_rows
    gain = bits[0] - bits[1] - bits[2]
    cost = math.log2(n_rows[0] - 1) + math.log2(3 ** int(n_classes[0]) - 2)
    cost -= code_book_bits[0] - code_book_bits[1] - code_book_bits[2]
    return bool(gain > max(cost, _TOLERANCE))


def _total_entropy(table: Ints) -> Floats:
    """Return each interval's class entropy in bits, times its rows. `table` has shape (n_intervals, n_classes)."""
    n_rows = table.sum(axis=1)
    bits: Floats = n_rows * np.log2(n_rows) - (table * np.log2(np.maximum(table, 1))).sum(axis=1)
    return bits
