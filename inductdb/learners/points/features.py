"""What a line adds points for, in the grid's codes, and what it takes to state."""

import math
from typing import NamedTuple

import numpy as np

from inductdb.ees.examples import Floats, Mask
from inductdb.learners.points import tuning
from inductdb.learners.points.grid import Grid

CodeTest = tuple[int, int]  # an attribute, and a bit for each code that passes
Conjunction = tuple[CodeTest, ...]  # in the order of the attributes; START has no tests


class Ramp(NamedTuple):
    """A slope between two knots, which rises from 0 to 1."""

    attribute: int
    low: int
    high: int


Feature = Conjunction | Ramp


class Traits(NamedTuple):
    conditions: int
    nats: float  # to state it
    values: int  # that its tests list, past the first of each
    sign: int  # that MONOTONE asks of its points, or 0


def joined(tests: Conjunction, test: CodeTest) -> Conjunction:
    merged = dict(tests)
    merged[test[0]] = merged.get(test[0], -1) & test[1]
    return tuple(sorted(merged.items()))


def opposite(grid: Grid, test: CodeTest) -> CodeTest:
    return test[0], grid.all_codes[test[0]] ^ test[1]


def code_range(grid: Grid, test: CodeTest) -> tuple[int, int]:
    """The first code that an ordered test passes and the one past its last, which are 0 if it has none."""
    present = test[1] & ((1 << grid.sizes[test[0]]) - 1)
    return max((present & -present).bit_length() - 1, 0), present.bit_length()


def verdicts(grid: Grid, test: CodeTest) -> Mask:
    """Which codes pass; the last stands for missing."""
    passed: Mask = (test[1] >> np.arange(grid.sizes[test[0]] + 1)) & 1 == 1
    return passed


def ends(grid: Grid, ramp: Ramp) -> tuple[float, float]:
    knots = grid.columns.knots[ramp.attribute]
    return float(knots[ramp.low]), float(knots[ramp.high])


def heights(grid: Grid, feature: Feature) -> Floats:
    """For each row, the share of a line's points that it gets."""
    if isinstance(feature, Ramp):
        low, high = ends(grid, feature)
        return (np.fmin(np.fmax(grid.examples.values[feature.attribute], low), high) - low) / (high - low)
    passing = np.ones(len(grid.examples))
    for test in feature:
        passing *= verdicts(grid, test).take(grid.ees.codes[test[0]])
    return passing


class Appraiser:
    """Gives the traits of features, or None for those that no card may hold."""

    def __init__(self, grid: Grid, most_conditions: int) -> None:
        self.grid, self.most_conditions = grid, most_conditions
        self._column_nats = math.log(len(grid.sizes)) + tuning.CONDITION_NATS
        self._tests: dict[CodeTest, Traits | None] = {}

    def traits(self, feature: Feature) -> Traits | None:
        if isinstance(feature, Ramp):
            return self._of_ramp(feature)
        if len(feature) > self.most_conditions:
            return None
        nats, values, sign = tuning.CONJUNCTION_NATS * max(len(feature) - 1, 0), 0, 0
        for test in feature:
            if test not in self._tests:
                self._tests[test] = self._of_test(test)
            own = self._tests[test]
            if own is None or own.sign * sign < 0:
                return None
            nats, values, sign = nats + own.nats, values + own.values, sign or own.sign
        return Traits(len(feature), nats, values, sign)

    def _of_ramp(self, ramp: Ramp) -> Traits | None:
        grid, attribute = self.grid, ramp.attribute
        if ramp.low < 0 or ramp.high > grid.sizes[attribute] or ramp.high - ramp.low < 2:
            return None
        low, high = ends(grid, ramp)
        nats = self._column_nats + float(grid.columns.choice_nats[attribute]) + tuning.SLOPE_NATS
        return Traits(1, nats, 0, grid.examples.attributes[attribute].trend) if low < high else None

    def _of_test(self, test: CodeTest) -> Traits | None:
        (attribute, codes), grid = test, self.grid
        size, columns = grid.sizes[attribute], grid.columns
        if codes in (0, grid.all_codes[attribute]):
            return None
        passed, sign = (codes & ((1 << size) - 1)).bit_count(), 0
        if columns.nominal[attribute]:
            listed = choices = size - passed if is_negated(grid, test) else passed
        else:
            low, high = code_range(grid, test)
            trend, choices = grid.examples.attributes[attribute].trend, (low > 0) + (0 < high < size)
            if passed != high - low or (trend and choices == 2):
                return None
            sign = trend * ((low > 0) - (0 < high < size))
            listed = int(columns.listed[attribute, high] - columns.listed[attribute, low]) if choices else 0
        if listed > columns.most_values:
            return None
        nats = self._column_nats + choices * float(columns.choice_nats[attribute]) + (codes >> size)
        return Traits(1, nats, max(choices + (codes >> size) - 1, 0), sign)


def is_negated(grid: Grid, test: CodeTest) -> bool:
    """Whether a nominal test lists the values that fail it."""
    (attribute, codes), size = test, grid.sizes[test[0]]
    if grid.columns.pooled[attribute]:
        return bool(codes & 1)
    return 2 * (codes & ((1 << size) - 1)).bit_count() > size
