"""From codes to thresholds: each bound moves to a short number among those that fit the rows about equally well."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.binning import Cuts
from inductdb.ees.thresholds import threshold_between
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Conjunction, Ramp
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Draft, Objective
from inductdb.models import Attribute, Domain
from inductdb.search.binned_tests import BinnedTest, to_selector
from inductdb.search.selectors import Selector, passing


class _Bound(NamedTuple):
    attribute: int
    at: float
    side: int  # 1 for an upper bound, and -1 for a lower
    others: Mask  # the rows that pass the rest of its line
    covered: Mask  # and those that pass it too


class Settler:
    """Settles the bounds of a draft's lines one by one, each given those before."""

    def __init__(self, grid: Grid, draft: Draft, objective: Objective) -> None:
        self.grid, self.draft, self.objective = grid, draft, objective
        self.margins = draft.margins
        self.thresholds: dict[int, list[float]] = defaultdict(list)  # by attribute, the thresholds so far

    def selectors(self, line: int, tests: Conjunction) -> list[Selector]:
        grid, points = self.grid, self.draft.points[line]
        selectors = [to_selector(grid.ees, BinnedTest(*test)) for test in tests]
        self.margins -= points * self.draft.heights[line]
        for place, (attribute, _) in enumerate(tests):
            column = grid.dataset.attributes[attribute]
            if column.lists_values or column.name in grid.cuts or selectors[place].low == np.inf:
                continue
            if (low := selectors[place].low) is not None:
                others = [*selectors[:place], replace(selectors[place], low=None), *selectors[place + 1 :]]
                bound = _Bound(attribute, low, -1, passing(others, grid.dataset), passing(selectors, grid.dataset))
                selectors[place] = replace(selectors[place], low=self._settled(bound, points))
            if (high := selectors[place].high) is not None:
                others = [*selectors[:place], replace(selectors[place], high=None), *selectors[place + 1 :]]
                bound = _Bound(attribute, high, 1, passing(others, grid.dataset), passing(selectors, grid.dataset))
                selectors[place] = replace(selectors[place], high=self._settled(bound, points))
        self.margins += points * passing(selectors, grid.dataset)
        return selectors

    def _settled(self, bound: _Bound, points: float) -> float:
        """Each step towards a longer number must gain the slack. Shortest is one that the card already has."""
        dataset, used = self.grid.dataset, self.thresholds[bound.attribute]
        values, column = dataset.X[bound.attribute], dataset.attributes[bound.attribute]
        stops, losses = self._losses_near(bound, points)
        if len(stops) < 2:
            stops, losses = np.array([bound.at, values[values > bound.at].min()]), np.zeros(1)
        best = int(losses.argmin())
        central = threshold_between(stops[best], stops[best + 1], column)
        candidates = [np.array(used), *_round_numbers(stops, central, column), np.array([central])]
        numbers = np.concatenate(candidates)
        costs = np.repeat(self.objective.slack * np.arange(len(candidates)), list(map(len, candidates)))
        costs += np.r_[np.inf, losses, np.inf][stops.searchsorted(numbers, side="right")]
        used.append(float(numbers[np.lexsort((np.abs(numbers / 2 - central / 2), costs))[0]]))
        return used[-1]

    def _losses_near(self, bound: _Bound, points: float) -> tuple[Floats, Floats]:
        """The distinct values near a bound, and the loss with the bound in each gap between them."""
        grid, attribute = self.grid, bound.attribute
        code, codes = int(grid.edges(attribute).searchsorted(bound.at)), grid.ees.binned[attribute]
        is_near = (codes > code - tuning.REACH) & (codes <= min(code + tuning.REACH, grid.sizes[attribute] - 1))
        near = np.flatnonzero(is_near & bound.others)
        stops, places = np.unique(grid.dataset.X[attribute, near], return_inverse=True)
        if not len(stops) or not stops[0] <= bound.at < stops[-1]:
            return stops[:0], stops[:0]
        changes = self.objective.changes(self.margins, points, near)
        losses, rows = (
            bound.side * np.bincount(places, each).cumsum()[:-1] for each in (changes, grid.stands_for[near])
        )
        gained = rows - rows[stops.searchsorted(bound.at, side="right") - 1]
        is_too_few = (gained < 0) & (grid.stands_for[bound.covered].sum() + gained < grid.min_rows_needed)
        return stops, np.where(is_too_few, np.inf, losses)


def missed_thresholds(grid: Grid, draft: Draft, objective: Objective) -> Cuts:
    """Those of the lines that the grid's coarseness costs much. A search would spend further lines to mend them."""
    settler, loss = Settler(grid, draft, objective), objective.losses(draft.margins).sum()
    missed: dict[str, Floats] = {}
    for line, feature in enumerate(draft.features):
        if not isinstance(feature, Ramp):
            settler.selectors(line, feature)
            before, loss = loss, objective.losses(settler.margins).sum()
            if before - loss > tuning.MISSED_NATS:
                for attribute, _ in feature:
                    missed[grid.dataset.attributes[attribute].name] = np.array(settler.thresholds[attribute])
    return missed


def _round_numbers(stops: Floats, central: float, column: Attribute) -> Iterator[Floats]:
    """The numbers beside a threshold at ever finer steps: of 100, 50, 10, 5 and so on."""
    width = float(stops[-1]) - float(stops[0])
    if not column.domain.numeric or not 1e-30 < width < 1e30:
        return
    coarsest = math.ceil(math.log10(width))
    for exponent in range(coarsest, coarsest - tuning.MAX_DIGITS, -1):
        for step, power in ((1, exponent), (5, exponent - 1)):
            if power >= 0 or column.domain is Domain.REAL:
                nearest = round(central / (step * 10.0**power))
                numbers = np.array([float(f"{(nearest + each) * step}e{power}") for each in range(-2, 3)])
                yield numbers.astype(np.float32).astype(np.float64) if column.is_float32 else numbers
