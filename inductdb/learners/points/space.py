"""The space of features: which ones a card may have, what each takes to write down, and its value in each row."""

import math

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.binning import Bins, Cuts
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.learners.points.binning import knots_of
from inductdb.learners.points.features import Complexity, Feature, Ramp
from inductdb.models import Attribute, Slope
from inductdb.search.binned_tests import BinnedTest, bin_range, is_negated, passes_missing, passing_rows, value_bins
from inductdb.search.losses import Loss
from inductdb.search.min_rows import min_rows_needed


class FeatureSpace:
    """The features of an indexed data set, under the user's options.

    knots : shape (n_attributes, MAX_BINS + 1)
        The values at which a ramp may begin or end, padded with NaN. An attribute without ramps has only NaN.
    choice_lengths : shape (n_attributes,)
        The description length of one threshold or one value of each attribute.
    min_rows, handful
        The fewest source rows that a line may cover, and the fewest that a combination of lines may single out.
    """

    def __init__(self, ees: Ees, cuts: Cuts, options: PointsOptions, loss: Loss) -> None:
        self.ees, self.dataset, self.cuts = ees, ees.dataset, cuts
        self.shuffled_rows = random_keys(len(self.dataset), options.seed).argsort()
        self.n_bins: list[int] = ees.n_bins.tolist()
        self.max_conditions = min(options.max_conditions, options.budget)
        self.max_values = options.max_values or tuning.DEFAULT_MAX_VALUES
        default_min_rows = tuning.default_min_rows(loss, len(self.dataset))
        self.min_rows = min_rows_needed(self.dataset, options.min_rows) or default_min_rows
        self.handful = min(self.min_rows, default_min_rows)

        has_ramps = tuning.settings_for(loss).has_slopes if options.slopes is None else options.slopes
        self.knots = np.full((len(self.n_bins), tuning.MAX_BINS + 1), np.nan)
        for attribute in range(len(self.n_bins)) if has_ramps else ():
            if (knots := self._knots(attribute)) is not None:
                self.knots[attribute, : len(knots)] = knots

        n_choices = np.where(ees.nominal, [len(attribute.values) for attribute in self.dataset.attributes], ees.n_bins)
        self.choice_lengths: Floats = np.log(np.maximum(n_choices - 1, 1))
        self._attribute_length = math.log(len(self.n_bins)) + tuning.CONDITION_NATS
        self._enum_values_below = list(map(_enum_values_below, self.dataset.attributes, ees.bins))
        # The bits of all of an attribute's bins. That of missing values is among them only if some row lacks a value.
        self._all_bins = [(1 << n_bits) - 1 for n_bits in (ees.n_bins + ees.has_missing).tolist()]
        self._test_complexities: dict[BinnedTest, Complexity | None] = {}

    def slope(self, ramp: Ramp) -> Slope:
        knots = self.knots[ramp.attribute]
        return Slope(self.dataset.attributes[ramp.attribute].name, knots.item(ramp.low), knots.item(ramp.high))

    def complement(self, test: BinnedTest) -> BinnedTest:
        return BinnedTest(test.attribute, self._all_bins[test.attribute] ^ test.bins)

    def n_enum_values(self, attribute: int, start: int, stop: int) -> int:
        """Return how many values a range of bins lists. Only a range of an ordered ENUM is printed as a list."""
        below = self._enum_values_below[attribute]
        return int(below[stop] - below[start])

    def values(self, feature: Feature) -> Floats:
        """Return a feature's value in each row, from 0 to 1."""
        if isinstance(feature, Ramp):
            slope = self.slope(feature)
            distances: Floats = slope.distance(self.dataset.X[feature.attribute])
            return distances / (slope.high - slope.low)
        values = np.ones(len(self.dataset))
        for test in feature:
            values *= passing_rows(self.ees, test)
        return values

    def complexity(self, feature: Feature) -> Complexity | None:
        """Return what a feature takes to write down, or None if no card may have it."""
        if isinstance(feature, Ramp):
            return self._ramp_complexity(feature)
        if len(feature) > self.max_conditions:
            return None
        length, n_extras, required_sign = tuning.CONJUNCTION_NATS * max(len(feature) - 1, 0), 0, 0
        for test in feature:
            if test not in self._test_complexities:
                self._test_complexities[test] = self._test_complexity(test)
            of_test = self._test_complexities[test]
            if of_test is None or of_test.required_sign * required_sign < 0:
                return None
            length += of_test.description_length
            n_extras += of_test.n_extras
            required_sign = required_sign or of_test.required_sign
        return Complexity(len(feature), length, n_extras, required_sign)

    def _test_complexity(self, test: BinnedTest) -> Complexity | None:
        attribute, n_bins = test.attribute, self.n_bins[test.attribute]
        if test.bins in (0, self._all_bins[attribute]):
            return None
        n_passing, or_null = value_bins(self.ees, test).bit_count(), int(passes_missing(self.ees, test))
        if self.ees.nominal[attribute]:
            n_listed = n_choices = n_bins - n_passing if is_negated(self.ees, test) else n_passing
            required_sign = 0
        else:
            start, stop = bin_range(self.ees, test)
            has_lower_bound, has_upper_bound = start > 0, 0 < stop < n_bins
            trend = self.dataset.attributes[attribute].trend  # 1 under MONOTONE UP, -1 under DOWN, and otherwise 0
            has_gaps = n_passing != stop - start
            if has_gaps or (trend and has_lower_bound and has_upper_bound):  # two bounds cannot be monotone
                return None
            n_choices = int(has_lower_bound) + int(has_upper_bound)
            n_listed = self.n_enum_values(attribute, start, stop) if n_choices else 0
            required_sign = trend * (int(has_lower_bound) - int(has_upper_bound))
        if n_listed > self.max_values:
            return None
        length = self._attribute_length + n_choices * self.choice_lengths.item(attribute) + or_null
        return Complexity(1, length, max(n_choices + or_null - 1, 0), required_sign)

    def _ramp_complexity(self, ramp: Ramp) -> Complexity | None:
        is_within_knots = ramp.low >= 0 and ramp.high <= self.n_bins[ramp.attribute]
        if not is_within_knots or ramp.high - ramp.low < 2:  # over a single bin, a ramp would be a step
            return None
        slope = self.slope(ramp)
        if not slope.low < slope.high:
            return None
        length = self._attribute_length + self.choice_lengths.item(ramp.attribute) + tuning.SLOPE_NATS
        return Complexity(1, length, 0, self.dataset.attributes[ramp.attribute].trend)

    def _knots(self, index: int) -> Floats | None:
        attribute, values, bins = self.dataset.attributes[index], self.dataset.X[index], self.ees.bins[index]
        if bins.thresholds is None or not attribute.domain.numeric or bins.n_bins <= 2:
            return None
        if self.dataset.source_rows[~np.isnan(values)].sum() < self.min_rows:
            return None
        return knots_of(attribute, values, bins.thresholds, has_given_cuts=attribute.name in self.cuts)


def _enum_values_below(attribute: Attribute, bins: Bins) -> Ints:
    """Return how many declared values of an ordered ENUM lie below each bin, or zeros for any other attribute."""
    below = np.zeros(bins.n_bins + 1, dtype=np.int64)
    if bins.thresholds is not None and attribute.is_ranked and (order := attribute.declared_order):
        below[1:-1] = [order.index(attribute.value_at(threshold)) + 1 for threshold in bins.thresholds]
        below[-1] = len(order)
    return below
