"""USD: neighbours with one majority join while that raises their goodness."""

import numpy as np

from inductdb.arrays import Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers.groups import Counts, Starts, is_majority, merged, union
from inductdb.learners.discretizers.supervised import supervised
from inductdb.learners.options import BinOptions
from inductdb.models import Discretization
from inductdb.work import Work


def fit(dataset: Dataset, options: BinOptions, work: Work) -> Discretization:
    return supervised(dataset, options, work, _starts)


def _starts(table: Ints) -> Starts:
    """Runs of values that are pure in one class are one group from the outset."""
    pure_class = np.where(np.count_nonzero(table, axis=1) == 1, table.argmax(axis=1), -1)
    starts = np.flatnonzero((pure_class < 0) | (np.diff(pure_class, prepend=-1) != 0))
    return [int(starts[each]) for each in merged(np.add.reduceat(table, starts), _joining_cost)]


def _joining_cost(one: Counts, other: Counts) -> float | None:
    has_tie = one.count(max(one)) > 1 or other.count(max(other)) > 1
    if not has_tie and not is_majority(one.index(max(one)), other):
        return None
    joined = _goodness(union(one, other))
    return -joined if joined > (_goodness(one) + _goodness(other)) / 2 else None


def _goodness(counts: Counts) -> float:
    return max(counts) / (1 + sum(counts) - max(counts))
