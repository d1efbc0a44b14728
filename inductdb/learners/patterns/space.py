"""All the tests that a search may choose, with the rows and the cost of each.

A cost is minus the logarithm of a test's share of the chance of a false alarm. The shares add up to 1 at most, so
charging a pattern for its tests is Bonferroni's correction for every pattern that could have been found.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Mask, Words
from inductdb.ees.binning import Bins
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.scanning import Table
from inductdb.learners.patterns.significance import log_choose


class Choice(NamedTuple):
    """A test in codes. It names the lowest codes of an ordered attribute, or the `listed` of a nominal one."""

    attribute: int
    negated: int  # 1 if it takes the values that it does not name
    missing: int  # 1 if it takes missing ones too
    named: int  # how many codes
    listed: tuple[int, ...] = ()


Description = tuple[Choice, ...]  # sorted


def without(description: Description, choice: Choice) -> Description:
    return tuple(each for each in description if each != choice)


def size(rows: Words) -> int:
    return int(np.bitwise_count(rows).sum())


def packed(rows: Mask) -> Words:
    return np.packbits(np.append(rows, np.zeros(-len(rows) % 64, dtype=np.bool_)), bitorder="little").view(np.uint64)


class Space:
    def __init__(self, dataset: Dataset, ees: Ees, with_nan: Collection[str]) -> None:
        self.dataset, self.ees = dataset, ees
        sizes = ees.n_bins
        widest = max(int(sizes[~ees.nominal].max(initial=0)), tuning.MAX_VALUES + 1)
        costs = np.full((len(sizes), 2, 2, widest), np.inf)
        for place, (attribute, coding) in enumerate(zip(dataset.attributes, ees.bins, strict=True)):
            own = _costs(coding, bool(ees.has_missing[place]), attribute.name in with_nan)
            costs[place, :, :, : own.shape[2]] = own + math.log(len(sizes))
        pooled = np.array([coding.has_rare_bin for coding in ees.bins], dtype=np.int64)
        codes = np.ascontiguousarray((ees.binned + ees.bitmaps.offsets[:, None]).T, dtype=np.uint32)
        self.table = Table(codes, ees.bitmaps.offsets, sizes, ees.nominal, pooled, costs)

    def cost(self, choice: Choice) -> float:
        return float(self.table.costs[choice[:4]])

    def total_cost(self, description: Description) -> float:
        """Each length has an equal share, and the order of the tests is no choice."""
        return sum(map(self.cost, description)) + math.log(tuning.MAX_TESTS / math.factorial(len(description)))

    def rows(self, description: Description) -> Words:
        rows = self.ees.bitmaps.all_rows
        for choice in description:
            rows = rows & self._passing(choice)
        return rows

    def mask(self, rows: Words) -> Mask:
        return np.unpackbits(rows.view(np.uint8), count=len(self.dataset), bitorder="little").view(np.bool_)

    def _passing(self, choice: Choice) -> Words:
        index = self.ees.bitmaps
        below = index.cumulative[index.offsets[choice.attribute] :]
        present = below[index.n_bins[choice.attribute]]
        rows: Words = below[0 if choice.listed else choice.named]
        for code in choice.listed:
            rows = rows | below[code] ^ below[code + 1]
        if choice.negated:
            rows = rows ^ present
        return rows | ~present if choice.missing else rows


def _costs(coding: Bins, has_missing: bool, has_nan: bool) -> Floats:
    """Those of one attribute's tests, by `negated`, `missing` and `named`. One that is not allowed is infinite."""
    is_nominal, listable = coding.category_bins is not None, coding.n_bins - coding.has_rare_bin
    counts = np.arange(min(listable, tuning.MAX_VALUES) + 1 if is_nominal else coding.n_bins)
    odds = np.ones((2, 2, len(counts)))
    odds[:, 1] = tuning.MISSING_ODDS * has_missing
    if has_nan:  # SQL puts NaN above and beside every number, so it could not mean by these what rules do
        odds[0, 1] = 0
        odds[1, 0] *= not is_nominal
    elif is_nominal and not coding.has_rare_bin:  # a set takes its shorter spelling
        odds[0, :, 2 * counts > listable] = odds[1, :, 2 * counts >= listable] = 0
    odds[:, :, 0] = 0
    if has_missing and not (has_nan and is_nominal):  # only a range could take NaN for missing in SQL
        odds[0, 1, 0] = odds[1, 0, 0] = tuning.NULLNESS_ODDS * len(counts)  # IS NULL, and IS NOT NULL
    lists = [log_choose(listable, count) if is_nominal else 0.0 for count in counts.tolist()]
    with np.errstate(divide="ignore"):
        costs: Floats = lists - np.log(odds / max(odds.sum(), 1))
    return costs
