"""Holte's 1R: grow each interval until one class has enough rows, and join neighbours with the same majority class."""

from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers.merging import ClassCounts, Starts, add_counts, is_majority, majority_label
from inductdb.learners.discretizers.supervised import discretize_by_class
from inductdb.learners.options import OneROptions
from inductdb.models import Discretization
from inductdb.work import Work


def fit(dataset: Dataset, options: OneROptions, work: Work) -> Discretization:
    return discretize_by_class(dataset, options, work, lambda table: _interval_starts(table.tolist(), options.small))


def _interval_starts(table: list[ClassCounts], min_majority: int) -> Starts:
    starts: Starts = []
    majority, start = None, 0
    while start < len(table):
        stop, counts = _grow_interval(table, start, min_majority)
        if majority is None or not is_majority(majority, counts):
            starts.append(start)
            majority = majority_label(counts)
        start = stop
    return starts


def _grow_interval(table: list[ClassCounts], start: int, min_majority: int) -> tuple[int, ClassCounts]:
    """Return the end and the class counts of the interval that begins at `start`.

    It grows until one class has `min_majority` rows, and then for as long as that class leads in the next value.
    """
    stop, counts = start + 1, table[start]
    while stop < len(table) and (max(counts) < min_majority or is_majority(majority_label(counts), table[stop])):
        counts = add_counts(counts, table[stop])
        stop += 1
    return stop, counts
