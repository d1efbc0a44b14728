"""The coded rows, and what a feature means on them: its rows, what it takes to state, and if it is allowed."""

import math

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.learners.points.coding import columns_of, indexed
from inductdb.learners.points.features import CodeTest, Feature, Ramp, Traits
from inductdb.models.tasks.quantity import Quantity
from inductdb.search.min_rows import min_rows_needed


class Grid:
    def __init__(
        self, dataset: Dataset, amounts: Floats, cuts: Cuts, options: PointsOptions, wanted: Cuts | None = None
    ) -> None:
        self.dataset, self.cuts, self.ees = dataset, cuts, indexed(dataset, amounts, cuts, wanted or {})
        self.max_conditions = min(options.max_conditions, options.budget)
        usual_least = min(tuning.USUAL_LEAST_ROWS, tuning.USUAL_LEAST_SHARE * len(dataset))
        self.min_rows_needed = min_rows_needed(dataset, options.min_rows) or usual_least
        self.stands_for: Floats = dataset.source_rows
        slopes = isinstance(dataset.target, Quantity) if options.slopes is None else options.slopes
        sloping = [slopes and self.stands_for[~np.isnan(each)].sum() >= self.min_rows_needed for each in dataset.X]
        self.columns = columns_of(self.ees, cuts, np.array(sloping), options.max_values or tuning.USUAL_MOST_VALUES)
        self.sizes: list[int] = self.columns.sizes.tolist()
        self.is_fine: list[bool] = (~self.ees.nominal & (self.columns.sizes >= tuning.FINE_CODES)).tolist()
        # Each attribute's set of all codes, which has the missing value only if some row does.
        widths = (self.columns.sizes + self.ees.has_missing).tolist()
        self.all_codes: list[int] = [(1 << width) - 1 for width in widths]
        self._column_nats = math.log(len(self.sizes)) + tuning.CONDITION_NATS
        self._known: dict[CodeTest, Traits | None] = {}

    def edges(self, attribute: int) -> Floats:
        edges = self.ees.bins[attribute].thresholds
        assert edges is not None
        return edges

    def ends(self, ramp: Ramp) -> tuple[float, float]:
        knots = self.columns.knots[ramp.attribute]
        return float(knots[ramp.low]), float(knots[ramp.high])

    def opposite(self, test: CodeTest) -> CodeTest:
        return test[0], self.all_codes[test[0]] ^ test[1]

    def code_range(self, test: CodeTest) -> tuple[int, int]:
        """The first code that an ordered test passes and the one past its last, which are 0 if it has none."""
        present = test[1] & ((1 << self.sizes[test[0]]) - 1)
        return max((present & -present).bit_length() - 1, 0), present.bit_length()

    def is_negated(self, test: CodeTest) -> bool:
        """Whether a nominal test lists the values that fail it."""
        (attribute, codes), size = test, self.sizes[test[0]]
        if self.columns.pooled[attribute]:
            return bool(codes & 1)
        return 2 * (codes & ((1 << size) - 1)).bit_count() > size

    def verdicts(self, test: CodeTest) -> Mask:
        """Which codes pass; the last stands for missing."""
        passed: Mask = (test[1] >> np.arange(self.sizes[test[0]] + 1)) & 1 == 1
        return passed

    def heights(self, feature: Feature) -> Floats:
        """For each row, the share of a line's points that it gets."""
        if isinstance(feature, Ramp):
            low, high = self.ends(feature)
            held: Floats = np.fmin(np.fmax(self.dataset.X[feature.attribute], low), high)
            return (held - low) / (high - low)
        passing = np.ones(len(self.dataset))
        for test in feature:
            passing *= self.verdicts(test).take(self.ees.binned[test[0]])
        return passing

    def traits(self, feature: Feature) -> Traits | None:
        """None for a feature that no card may hold."""
        if isinstance(feature, Ramp):
            return self._ramp_traits(feature)
        if len(feature) > self.max_conditions:
            return None
        nats, extras, sign = tuning.CONJUNCTION_NATS * max(len(feature) - 1, 0), 0, 0
        for test in feature:
            if test not in self._known:
                self._known[test] = self._test_traits(test)
            own = self._known[test]
            if own is None or own.sign * sign < 0:
                return None
            nats, extras, sign = nats + own.nats, extras + own.extras, sign or own.sign
        return Traits(len(feature), nats, extras, sign)

    def _ramp_traits(self, ramp: Ramp) -> Traits | None:
        attribute = ramp.attribute
        if ramp.low < 0 or ramp.high > self.sizes[attribute] or ramp.high - ramp.low < 2:
            return None
        low, high = self.ends(ramp)
        nats = self._column_nats + float(self.columns.choice_nats[attribute]) + tuning.SLOPE_NATS
        return Traits(1, nats, 0, self.dataset.attributes[attribute].trend) if low < high else None

    def _test_traits(self, test: CodeTest) -> Traits | None:
        (attribute, codes), size, columns = test, self.sizes[test[0]], self.columns
        if codes in (0, self.all_codes[attribute]):
            return None
        passed, missing, sign = (codes & ((1 << size) - 1)).bit_count(), codes >> size, 0
        if columns.nominal[attribute]:
            listed = choices = size - passed if self.is_negated(test) else passed
        else:
            low, high = self.code_range(test)
            trend, choices = self.dataset.attributes[attribute].trend, (low > 0) + (0 < high < size)
            if passed != high - low or (trend and choices == 2):
                return None
            sign = trend * ((low > 0) - (0 < high < size))
            listed = int(columns.listed[attribute, high] - columns.listed[attribute, low]) if choices else 0
        if listed > columns.max_values:
            return None
        nats = self._column_nats + choices * float(columns.choice_nats[attribute]) + missing
        return Traits(1, nats, max(choices + missing - 1, 0), sign)
