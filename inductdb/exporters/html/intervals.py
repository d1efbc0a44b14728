"""A discretization's intervals as parts that answer with their commonest class."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from inductdb.exporters.html.evidence import Sample
from inductdb.models import Condition, Counts, Discretization, Interval, Term, Test, Value


class Bin(NamedTuple):
    """An interval of a column, or its missing values."""

    column: str
    interval: Interval | None
    label: Value
    counts: Counts

    @property
    def condition(self) -> Condition:
        term = Term.of(self.column)
        if self.interval is None:
            return (Test(term, "IS NULL"),)
        ends = (">", self.interval.low), ("<=", self.interval.high)
        tests = tuple(Test(term, operator, (end,)) for operator, end in ends if end is not None)
        return tests or (Test(term, "IS NOT NULL"),)


def bins_of(model: Discretization) -> dict[int, Bin]:
    """Numbered from 1. Each column's bins hold all the training rows."""
    target = model.target
    bins = []
    for name in model.inputs:
        own = list(model.intervals_of(name))
        known = target.pooled([each.counts for each in own])
        missing = tuple(rows - counted for rows, counted in zip(target.rows, known, strict=True))
        for held, counts in [*((each, each.counts) for each in own), (None, missing)]:
            votes = counts if any(counts) else target.rows
            bins.append(Bin(name, held, target.values[votes.index(max(votes))], counts))
    return dict(enumerate(bins, 1))


def right_by_column(bins: Mapping[int, Bin], sample: Sample) -> dict[str, float]:
    """The share of the rows that each column's bins get right."""
    shares: dict[str, float] = defaultdict(float)
    for number, each in bins.items():
        rows, share, *_ = sample.parts[number]
        shares[each.column] += round(rows * (share or 0))
    return {column: hits / sample.rows for column, hits in shares.items()}
