"""Holte's 1R: an interval grows until a class has enough rows, and neighbours with one majority join."""

from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers.groups import Counts, Starts, is_majority, union
from inductdb.learners.discretizers.supervised import supervised
from inductdb.learners.options import OneROptions
from inductdb.models import Discretization
from inductdb.work import Work


def fit(dataset: Dataset, options: OneROptions, work: Work) -> Discretization:
    return supervised(dataset, options, work, lambda table: _starts(table.tolist(), options.small))


def _starts(table: list[Counts], small: int) -> Starts:
    starts: Starts = []
    majority, start = None, 0
    while start < len(table):
        stop, counts = _interval_from(start, table, small)
        if majority is None or not is_majority(majority, counts):
            starts.append(start)
            majority = counts.index(max(counts))
        start = stop
    return starts


def _interval_from(start: int, table: list[Counts], small: int) -> tuple[int, Counts]:
    """Its end and its counts. It takes groups until a class has `small` rows, and then while that class leads."""
    stop, counts = start + 1, table[start]
    while stop < len(table) and (max(counts) < small or is_majority(counts.index(max(counts)), table[stop])):
        counts = union(counts, table[stop])
        stop += 1
    return stop, counts
