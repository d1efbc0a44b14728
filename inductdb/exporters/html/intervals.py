"""Presents a discretization's intervals as parts of a model, each of which predicts its commonest class."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from inductdb.exporters.html.evidence import Sample
from inductdb.models import Condition, Counts, Discretization, Interval, Term, Test
from inductdb.sql_text import Value


class Bin(NamedTuple):
    """An interval of a column or, if `interval` is None, the column's missing values."""

    column: str
    interval: Interval | None
    label: Value  # the commonest class
    counts: Counts  # the training rows of each class

    @property
    def condition(self) -> Condition:
        term = Term.of(self.column)
        if self.interval is None:
            return (Test(term, "IS NULL"),)
        ends = (">", self.interval.low), ("<=", self.interval.high)
        tests = tuple(Test(term, operator, (end,)) for operator, end in ends if end is not None)
        return tests or (Test(term, "IS NOT NULL"),)


def bins_of(model: Discretization) -> dict[int, Bin]:
    """Return the bins of all columns, numbered from 1. The bins of one column together hold every training row."""
    target = model.target

    def make_bin(column: str, interval: Interval | None, counts: Counts) -> Bin:
        votes = counts if any(counts) else target.rows  # an empty bin gets the commonest class of all rows
        return Bin(column, interval, target.values[votes.index(max(votes))], counts)

    bins = []
    for name in model.inputs:
        intervals = list(model.intervals_of(name))
        present = target.pool_counts([interval.counts for interval in intervals])
        missing = tuple(n_rows - n_present for n_rows, n_present in zip(target.rows, present, strict=True))
        bins += [make_bin(name, interval, interval.counts) for interval in intervals]
        bins.append(make_bin(name, None, missing))
    return dict(enumerate(bins, 1))


def accuracy_by_column(bins: Mapping[int, Bin], sample: Sample) -> dict[str, float]:
    """Return, for each column, the share of the rows whose class is that of their bin."""
    n_correct: dict[str, float] = defaultdict(float)
    for number, bin_ in bins.items():
        accuracy = sample.parts[number]
        n_correct[bin_.column] += round(accuracy.rows * (accuracy.value or 0))
    return {column: hits / sample.rows for column, hits in n_correct.items()}
