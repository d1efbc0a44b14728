"""From codes to thresholds: each bound moves to a short number among those that fit the rows about equally well."""

from collections import defaultdict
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
        values = self.grid.examples.values[attribute]
        stops, losses = self._losses_near(attribute, bound, others, covered, points, is_upper)
        if len(stops) < 2:
            return threshold_between(
                bound, values[values > bound].min(), self.grid.examples.attributes[attribute].domain
            )
        best, slack = int(losses.argmin()), tuning.SLACK + tuning.SLACK_SHARE * self.objective.explained
        too_poor = np.flatnonzero(losses > losses[best] + slack)
        low, high = (
            stops[too_poor[too_poor < best].max(initial=-1) + 1],
            stops[too_poor[too_poor > best].min(initial=len(losses))],
        )
        again = [each for each in self.used[attribute] if low <= each < high]
        return again[0] if again else threshold_between(low, high, self.grid.examples.attributes[attribute].domain)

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
