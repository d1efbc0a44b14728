"""Binning: each attribute's values are mapped to a few small integers, on which every search works.

An ordered attribute is cut at thresholds. A nominal attribute gets a bin for each value, unless it has too many.
The bins of an attribute are numbered from 0 to n_bins - 1, and missing values go to the extra bin n_bins.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.thresholds import threshold_between
from inductdb.models import Attribute, Domain

Cuts = Mapping[str, Floats]  # for some attributes, by name, the only thresholds that may be used

# The index holds a bitmap of n_rows / 8 bytes for each bin, so a bin for each distinct value would be quadratic.
MAX_BINS = 256
ABSENT = -1  # in `category_bins`, a value that no row has


@dataclass(frozen=True)
class Bins:
    """The bins of one attribute. An ordered attribute has `thresholds`, and a nominal one `category_bins`.

    thresholds : shape (n_bins - 1,)
        Bin k holds the values above thresholds[k - 1], up to and including thresholds[k].
    category_bins : shape (len(attribute.values),)
        The bin of each value, or ABSENT.
    has_rare_bin
        Whether bin 0 holds all the rare values together. No test lists those.
    """

    n_bins: int
    thresholds: Floats | None = None
    category_bins: Ints | None = None
    has_rare_bin: bool = False

    def assign(self, values: Floats) -> Ints:
        """Return the bin of each value of a row of `Dataset.X`."""
        missing = np.isnan(values)
        if self.category_bins is not None:
            return np.append(self.category_bins, self.n_bins)[np.where(missing, -1, values).astype(np.intp)]
        assert self.thresholds is not None
        return np.where(missing, self.n_bins, np.searchsorted(self.thresholds, values))


@dataclass(frozen=True, kw_only=True)
class Binner:
    """How a learner wants its attributes binned.

    max_bins
        An ordered attribute with at most this many distinct values gets a bin for each.
    n_quantiles
        The number of quantiles at which any other is cut. The default is max_bins - 1.
    tail_focus
        From 0 for evenly spaced quantiles to 1 for quantiles that crowd towards both ends.
    cap_common_values
        Whether a very common value, such as the 0 of an amount, counts for only one bin when the quantiles are taken.
    per_class
        Whether the quantiles are taken within each class, so that a rare class gets thresholds too.
    round_thresholds
        Whether each threshold is a short number between the values, so that it can be printed as it is.
    min_tail_rows
        If given, thresholds go on past the outermost quantiles. Each leaves half as many rows beyond it as the
        one before, down to this many.
    few_categories
        A nominal attribute with at most this many values gets a bin for each, however rare it is.
    max_categories, min_category_rows
        Of any other, only so many of the commonest values, with at least so many rows each, get a bin of their own.
    merge_by_class
        Whether values past `max_categories` are merged by their classes, and not into one bin of rare values.
    """

    max_bins: int = MAX_BINS
    n_quantiles: int | None = None
    tail_focus: float = 0.0
    cap_common_values: bool = False
    per_class: bool = False
    round_thresholds: bool = False
    min_tail_rows: int | None = None
    few_categories: int = 0
    max_categories: int | None = None
    min_category_rows: int = 1
    merge_by_class: bool = False

    def fit(self, dataset: Dataset, cuts: Cuts | None = None, avoid_values_of: Collection[str] = ()) -> list[Bins]:
        """Return the bins of each attribute. One that is named in `cuts` is cut at just those thresholds.

        A rounded threshold of an attribute in `avoid_values_of` equals none of its values, where that is possible.
        """
        all_bins = []
        for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
            if attribute.nominal:
                all_bins.append(self.nominal_bins(attribute, values, dataset.labels))
            elif cuts and attribute.name in cuts:
                all_bins.append(ordered_bins(values, cuts[attribute.name]))
            else:
                thresholds = self.thresholds(attribute, values, dataset.labels, attribute.name in avoid_values_of)
                if self.round_thresholds:  # two neighbours may have moved into the same gap
                    all_bins.append(ordered_bins(values, thresholds))
                else:
                    all_bins.append(Bins(len(thresholds) + 1, thresholds=thresholds))
        return all_bins

    def thresholds(self, attribute: Attribute, values: Floats, labels: Ints, avoid_values: bool = False) -> Floats:
        """Return the rising thresholds for an ordered attribute. The labels must be sorted, as a data set's are."""
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        n_quantiles = self.n_quantiles or self.max_bins - 1
        # A rounded threshold between two close fractions needs many digits, so fewer of those are taken.
        max_distinct = n_quantiles if self.round_thresholds and attribute.domain is Domain.REAL else self.max_bins
        if len(distinct) <= max_distinct:
            thresholds = distinct[:-1]
            gaps = list(pairwise(distinct)) if self.round_thresholds else []
        else:
            if self.per_class:
                thresholds = _quantiles_of_each_class(values, labels, n_quantiles)
                thresholds = thresholds[thresholds < distinct[-1]]
            else:
                weights = counts.clip(max=counts.sum() / n_quantiles) if self.cap_common_values else counts
                thresholds = _quantiles(distinct, weights, n_quantiles, self.tail_focus)
            if self.min_tail_rows:
                thresholds = np.union1d(thresholds, _tail_marks(distinct, counts, n_quantiles, self.min_tail_rows))
            gaps = _gaps_around(thresholds, distinct, counts, n_quantiles) if self.round_thresholds else []
        if not self.round_thresholds:
            return thresholds
        avoided = distinct if avoid_values else None
        return np.unique([threshold_between(low, high, attribute, avoided) for low, high in gaps])

    def nominal_bins(self, attribute: Attribute, values: Floats, labels: Ints, preferred: Mask | None = None) -> Bins:
        """Return the bins of a nominal attribute. `preferred` values get bins before commoner ones, however rare."""
        present = ~np.isnan(values)
        categories, n_categories = values[present].astype(np.intp), len(attribute.values)
        counts = np.bincount(categories, minlength=n_categories)
        if preferred is None:
            preferred = np.zeros(n_categories, dtype=np.bool_)
        first = np.lexsort((-counts, ~preferred))[: self.max_categories]
        kept = np.sort(first[(preferred | (counts >= self.min_category_rows))[first]])

        used, category_bins = np.flatnonzero(counts), np.full(n_categories, ABSENT)
        if len(used) <= max(len(kept), self.few_categories):
            category_bins[used] = np.arange(len(used))
            return Bins(max(len(used), 1), category_bins=category_bins)
        if self.merge_by_class:
            n_classes = int(labels.max()) + 1
            by_class = np.bincount(categories * n_classes + labels[present], minlength=n_categories * n_classes)
            category_bins[used] = _merge_by_class(by_class.reshape(-1, n_classes)[used], len(kept))
            return Bins(int(category_bins.max()) + 1, category_bins=category_bins)
        category_bins[:] = 0
        category_bins[kept] = 1 + np.arange(len(kept))
        return Bins(len(kept) + 1, category_bins=category_bins, has_rare_bin=True)


def ordered_bins(values: Floats, thresholds: Floats) -> Bins:
    """Return the bins that some rising thresholds make, without the thresholds that would leave a bin empty."""
    present = np.sort(values[~np.isnan(values)])
    rows_below, first = np.unique(np.searchsorted(present, thresholds, side="right"), return_index=True)
    useful = thresholds[first[(rows_below > 0) & (rows_below < len(present))]]
    return Bins(len(useful) + 1, thresholds=useful)


def _quantiles(distinct: Floats, weights: Floats | Ints, n_quantiles: int, tail_focus: float) -> Floats:
    """Return quantiles of some distinct values, given the rows that each counts for. The largest value is never one."""
    even = np.arange(1, n_quantiles + 1) / (n_quantiles + 1)
    crowded_at_the_ends = np.sin(even * np.pi / 2) ** 2
    shares = even + tail_focus * (crowded_at_the_ends - even)
    rows_up_to = weights.cumsum()
    indexes = rows_up_to.searchsorted(np.floor(shares * rows_up_to[-1]))
    return np.unique(distinct[indexes.clip(max=len(distinct) - 2)])


def _tail_marks(distinct: Floats, counts: Ints, n_quantiles: int, min_rows: int) -> Floats:
    """Return the values that have a half, a quarter and so on of a quantile's rows beyond them, at both ends."""
    n_rows = int(counts.sum())
    rows_beyond = (n_rows // n_quantiles) >> np.arange(1, n_rows.bit_length())
    rows_beyond = rows_beyond[rows_beyond >= min_rows]
    indexes = counts.cumsum().searchsorted(np.r_[rows_beyond, n_rows - rows_beyond])
    marks: Floats = distinct[indexes.clip(max=len(distinct) - 2)]
    return marks


def _quantiles_of_each_class(values: Floats, labels: Ints, n_quantiles: int) -> Floats:
    """Return about `n_quantiles` values, of which each class contributes equally many."""
    by_class = np.split(values, np.flatnonzero(np.diff(labels)) + 1)
    per_class = max(n_quantiles // len(by_class), 1)
    shares = (np.arange(per_class) + 0.5) / per_class
    sorted_classes = (np.sort(column[~np.isnan(column)]) for column in by_class)
    quantiles = [column[(shares * len(column)).astype(np.intp)] for column in sorted_classes if len(column)]
    return np.unique(np.concatenate(quantiles))


def _gaps_around(quantiles: Floats, distinct: Floats, counts: Ints, n_quantiles: int) -> list[tuple[float, float]]:
    """Return the intervals in each of which one round threshold is chosen.

    Each quantile may move as far as its neighbours. A very common value also gets a threshold on either side.
    """
    marks = np.unique([distinct[0], *quantiles, distinct[-1]])
    is_common = counts > counts.sum() / n_quantiles
    beside_common = np.flatnonzero(is_common[:-1] | is_common[1:])
    return [
        *zip(marks, marks[2:], strict=False),
        *zip(distinct[beside_common], distinct[beside_common + 1], strict=True),
    ]


def _merge_by_class(counts: Ints, max_bins: int) -> Ints:
    """Return a bin for each category. Categories share one if they have the same majority class and a similar purity.

    `counts` has shape (n_categories, n_classes).
    """
    majority, purity = counts.argmax(axis=1), counts.max(axis=1) / counts.sum(axis=1)
    majority_classes, majority_rank = np.unique(majority, return_inverse=True)
    purity_levels = max(max_bins // len(majority_classes), 1)
    purity_level = np.minimum((purity * purity_levels).astype(np.intp), purity_levels - 1)
    return np.unique((majority_rank * purity_levels + purity_level) % max_bins, return_inverse=True)[1]
