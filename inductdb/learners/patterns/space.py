"""The tests that the search may choose, with the rows and the cost of each.

The chance of a false positive is divided among all possible tests, and a test's *cost* is minus the logarithm of its
share. The shares add up to at most 1. So requiring -log(p) to exceed a pattern's cost as well as -log(level) is a
weighted Bonferroni correction for every pattern that could have been found.
"""

import math
from collections.abc import Collection
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Mask, Words
from inductdb.ees.binning import Bins
from inductdb.ees.bitmaps import unpack
from inductdb.ees.dataset import Dataset
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.binning import build_index
from inductdb.learners.patterns.significance import log_choose
from inductdb.search.binned_tests import (
    BinnedTest,
    Conjunction,
    bin_range,
    covers,
    is_negated,
    passes_missing,
    value_bins,
)
from inductdb.search.histograms import new_histograms
from inductdb.search.splitting import new_splitter

_CACHED_BITMAPS = 2000


class SplitForm(NamedTuple):
    """A test as search/splitting.py describes it. Its cost depends only on this."""

    negated: int
    passes_missing: int
    n_named: int


class SearchSpace:
    """`with_nan` names the columns that hold NaN, which is missing to a rule but a number to plain SQL."""

    def __init__(self, dataset: Dataset, with_nan: Collection[str]) -> None:
        self.dataset, self.with_nan, self.ees = dataset, with_nan, build_index(dataset, with_nan)
        attribute_cost = math.log(len(dataset.attributes))
        self.costs = [
            attribute_cost + _costs(bins, bool(has_missing), attribute.name in with_nan)
            for attribute, bins, has_missing in zip(
                dataset.attributes, self.ees.bins, self.ees.has_missing, strict=True
            )
        ]
        self.histograms = new_histograms(self.ees)
        self.splitter = new_splitter(self.ees, lambda attribute: tuning.PENALTY_WEIGHT * self.costs[attribute])
        self.form = cache(self._form)
        self._test_rows = lru_cache(_CACHED_BITMAPS)(lambda test: covers(self.ees.bitmaps, [(test,)])[0])

    def cost(self, test: BinnedTest) -> float:
        return float(self.costs[test.attribute][self.form(test)])

    def total_cost(self, conjunction: Conjunction) -> float:
        """Each number of tests gets an equal share, and all the orders of the same tests are one pattern."""
        return sum(map(self.cost, conjunction)) + math.log(tuning.MAX_TESTS / math.factorial(len(conjunction)))

    def rows(self, conjunction: Conjunction) -> Words:
        rows = self.ees.bitmaps.all_rows
        for test in conjunction:
            rows = rows & self._test_rows(test)
        return rows

    def mask(self, rows: Words) -> Mask:
        return unpack(rows, len(self.dataset))

    def _form(self, test: BinnedTest) -> SplitForm:
        n_bins, or_null = self.ees.bins[test.attribute].n_bins, passes_missing(self.ees, test)
        attribute = self.dataset.attributes[test.attribute]
        if attribute.nominal:
            # With NaN, only `IN` and `NOT IN ... OR IS NULL` are allowed.
            negated = or_null if attribute.name in self.with_nan else is_negated(self.ees, test)
            n_passing = value_bins(self.ees, test).bit_count()
            return SplitForm(int(negated), int(or_null), n_bins - n_passing if negated else n_passing)
        start, stop = bin_range(self.ees, test)
        return SplitForm(1, int(or_null), start) if stop == n_bins else SplitForm(0, int(or_null), stop)


def without(conjunction: Conjunction, test: BinnedTest) -> Conjunction:
    return tuple(other for other in conjunction if other != test)


def _costs(bins: Bins, has_missing: bool, has_nan: bool) -> Floats:
    """Return the costs of one attribute's tests, indexed by their SplitForm. A forbidden test costs infinity."""
    is_nominal, n_nameable = bins.category_bins is not None, bins.n_bins - bins.has_rare_bin
    counts = np.arange(min(n_nameable, tuning.MAX_VALUES) + 1 if is_nominal else bins.n_bins)
    shares = np.ones((2, 2, len(counts)))
    plain, negated = shares
    shares[:, 1] = tuning.OR_NULL_SHARE if has_missing else 0
    if has_nan:
        # To SQL, NaN is above every number and differs from every value. Only tests that agree with that are allowed.
        plain[1] = 0
        if is_nominal:
            negated[0] = 0
    elif is_nominal and not bins.has_rare_bin:  # each set of values is counted once, in its shorter form
        plain[:, 2 * counts > n_nameable] = 0
        negated[:, 2 * counts >= n_nameable] = 0
    shares[:, :, 0] = 0
    if has_missing and not (has_nan and is_nominal):  # only a comparison can treat NaN as missing in SQL
        plain[1, 0] = negated[0, 0] = tuning.IS_NULL_SHARE * len(counts)  # IS NULL, and IS NOT NULL
    log_n_sets = [log_choose(n_nameable, count) if is_nominal else 0.0 for count in counts.tolist()]
    with np.errstate(divide="ignore"):
        costs: Floats = log_n_sets - np.log(shares / max(shares.sum(), 1))
    return costs
