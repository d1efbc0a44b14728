"""From codes to thresholds: each bound moves to a short number among those that fit the rows about equally well."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from inductdb.ees.examples import Floats, Mask
from inductdb.learners.common.selectors import Selector, passing, selector_of
from inductdb.learners.common.thresholds import threshold_between
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Conjunction, Ramp, verdicts
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Objective, weighed
from inductdb.learners.points.proposing import Draft
from inductdb.models import Attribute, Domain


class Settler:
    """Settles the bounds of a draft's lines one by one, each given those before."""

    def __init__(self, grid: Grid, draft: Draft, objective: Objective) -> None:
        self.grid, self.draft, self.objective = grid, draft, objective
        self.margins = weighed(draft.points, draft.heights)
        self.used: dict[int, list[float]] = defaultdict(list)  # by attribute, the thresholds so far

    def selectors(self, line: int, tests: Conjunction) -> list[Selector]:
        grid, points = self.grid, self.draft.points[line]
        selectors = [selector_of(grid.ees, test[0], verdicts(grid, test)) for test in tests]
        self.margins -= points * self.draft.heights[line]
        for place, (attribute, _) in enumerate(tests):
            column = grid.examples.attributes[attribute]
            if column.lists_values or column.name in grid.cuts or selectors[place].low == np.inf:
                continue
            for side in ("low", "high"):
                if (bound := getattr(selectors[place], side)) is not None:
                    covered = passing(selectors, grid.examples)
                    selectors[place] = replace(selectors[place], **{side: None})
                    settled = self._settled(
                        attribute, bound, passing(selectors, grid.examples), covered, points, side == "high"
                    )
                    selectors[place] = replace(selectors[place], **{side: settled})
                    self.used[attribute].append(settled)
        self.margins += points * passing(selectors, grid.examples)
        return selectors

    def _settled(
        self, attribute: int, bound: float, others: Mask, covered: Mask, points: float, is_upper: bool
    ) -> float:
        """`others` are the rows that pass all but this bound."""
        values, column = self.grid.examples.values[attribute], self.grid.examples.attributes[attribute]
        stops, losses = self._losses_near(attribute, bound, others, covered, points, is_upper)
        if len(stops) < 2:
            stops, losses = np.array([bound, values[values > bound].min()]), np.zeros(1)
        best = int(losses.argmin())
        central = threshold_between(stops[best], stops[best + 1], column.domain)
        candidates = [np.array(self.used[attribute]), *_round_numbers(stops, central, column), np.array([central])]
        # Each step towards a longer number must gain the slack.
        lengths, numbers = np.repeat(np.arange(len(candidates)), list(map(len, candidates))), np.concatenate(candidates)
        costs = np.r_[np.inf, losses, np.inf][stops.searchsorted(numbers, side="right")] + self.objective.slack * lengths
        return float(numbers[np.lexsort((np.abs(numbers / 2 - central / 2), costs))[0]])

    def _losses_near(
        self, attribute: int, bound: float, others: Mask, covered: Mask, points: float, is_upper: bool
    ) -> tuple[Floats, Floats]:
        """The distinct values near a bound, and the loss with the bound in each gap between them."""
        grid, values = self.grid, self.grid.examples.values[attribute]
        code, codes = int(grid.edges(attribute).searchsorted(bound)), grid.ees.codes[attribute]
        is_near = (codes >= code - tuning.REACH + 1) & (codes <= min(code + tuning.REACH, grid.sizes[attribute] - 1))
        near = np.flatnonzero(is_near & others)
        stops, places = np.unique(values[near], return_inverse=True)
        if not len(stops) or not stops[0] <= bound < stops[-1]:
            return stops[:0], stops[:0]
        without, sign = self.margins[near], 1 if is_upper else -1
        changes = self.objective.losses(without + points, near) - self.objective.losses(without, near)
        losses, rows = (sign * np.bincount(places, each).cumsum()[:-1] for each in (changes, grid.stands_for[near]))
        present = stops.searchsorted(bound, side="right") - 1
        is_too_few = (rows - rows[present] + grid.stands_for[covered].sum() < grid.least_rows) & (rows < rows[present])
        return stops, np.where(is_too_few, np.inf, losses)


def _round_numbers(stops: Floats, central: float, column: Attribute) -> Iterator[Floats]:
    """The numbers beside a threshold at ever finer steps: of 100, 50, 10, 5 and so on."""
    width = float(stops[-1]) - float(stops[0])
    if not column.domain.numeric or not 1e-30 < width < 1e30:
        return
    coarsest = math.ceil(math.log10(width))
    for exponent in range(coarsest, coarsest - tuning.MOST_DIGITS, -1):
        for step, power in ((1, exponent), (5, exponent - 1)):
            if power >= 0 or column.domain is Domain.REAL:
                nearest = round(central / (step * 10.0**power))
                numbers = np.array([float(f"{(nearest + each) * step}e{power}") for each in range(-2, 3)])
                # A FLOAT that prints as the threshold may lie above it.
                yield numbers[~np.isin(numbers.astype(np.float32), stops)] if column.type == "FLOAT" else numbers
