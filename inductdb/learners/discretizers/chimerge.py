"""Kerber's ChiMerge: the most alike neighbours join, until χ² tells all of them apart."""

import math

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers import tuning
from inductdb.learners.discretizers.groups import Counts, merged
from inductdb.learners.discretizers.supervised import supervised
from inductdb.learners.options import ChiMergeOptions
from inductdb.models import Discretization
from inductdb.work import Work


def fit(dataset: Dataset, options: ChiMergeOptions, work: Work) -> Discretization:
    freedom = max(int(np.count_nonzero(dataset.class_counts)) - 1, 1)
    critical = _critical_chi_square(min(options.significance, 1 - options.significance), freedom)

    def alike(one: Counts, other: Counts) -> float | None:
        statistic = _chi_square(one, other)
        return statistic if statistic <= critical else None

    return supervised(dataset, options, work, lambda table: merged(table, alike))


def _chi_square(one: Counts, other: Counts) -> float:
    share = sum(one) / (sum(one) + sum(other))
    statistic = 0.0
    for a, b in zip(one, other, strict=True):
        expected = (a + b) * share
        in_one, in_other = max(expected, tuning.MIN_EXPECTED), max(a + b - expected, tuning.MIN_EXPECTED)
        statistic += (a - expected) ** 2 * (1 / in_one + 1 / in_other)  # both cells deviate by as much
    return statistic


def _critical_chi_square(tail: float, freedom: int) -> float:
    """The χ² that chance exceeds with the probability `tail`, by bisection."""

    def beyond(statistic: float) -> float:
        half = statistic / 2
        powers = (freedom / 2 - step for step in range(1, freedom // 2 + 1))
        series = sum(math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
        return series + math.erfc(math.sqrt(half)) if freedom % 2 else series

    low, high = 0.0, 100.0 + 10 * freedom
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if beyond(middle) > tail else (low, middle)
    return high
