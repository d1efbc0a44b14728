"""What the discretizers that read the class share: the table that they start from, and the cap on intervals."""

import math
from collections.abc import Callable

import numpy as np

from inductdb.arrays import Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers import tuning
from inductdb.learners.discretizers.columns import Column, discretized
from inductdb.learners.discretizers.groups import Counts, Starts, merged, union
from inductdb.learners.options import BinOptions
from inductdb.models import Discretization, identifier
from inductdb.wording import listed
from inductdb.work import Work


def supervised(dataset: Dataset, options: BinOptions, work: Work, method: Callable[[Ints], Starts]) -> Discretization:
    """Cut each column where a method says, given the rows of each class for each value."""
    capped = []

    def cuts(column: Column) -> list[float]:
        gaps = column.gaps
        if len(gaps) >= tuning.MAX_DISTINCT:
            gaps = column.quantile_gaps(max(tuning.QUANTILES, options.bins))
        table = column.counts(column.values[gaps])
        starts = np.array(method(table))
        if len(starts) > options.bins:
            capped.append(identifier(column.attribute.name))
            starts = starts[merged(np.add.reduceat(table, starts), _information_lost, options.bins)]
        return column.cuts_in(gaps[starts[1:] - 1])

    model = discretized(dataset, work, cuts)
    if capped:
        work.notice(f"joined the most alike intervals of {listed(capped)}, to keep within bins = {options.bins}")
    return model


def _information_lost(one: Counts, other: Counts) -> float:
    def nats(counts: Counts) -> float:
        rows = sum(counts)
        return sum(count * math.log(rows / count) for count in counts if count)

    return nats(union(one, other)) - nats(one) - nats(other)
