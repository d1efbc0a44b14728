"""Refining thresholds. The search knows only bins, so each bound then moves to a round number that fits as well."""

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
from inductdb.learners.points.features import Ramp
from inductdb.learners.points.objective import Card, Objective
from inductdb.learners.points.space import FeatureSpace
from inductdb.models import Attribute, Domain
from inductdb.search.binned_tests import Conjunction, to_selector
from inductdb.search.selectors import Selector, passing


class _Bound(NamedTuple):
    attribute: int
    threshold: float
    direction: int  # 1 for an upper bound, whose line gains rows as it rises, and -1 for a lower bound
    passes_others: Mask  # (n_rows,): whether each row passes the rest of the line
    covered: Mask  # (n_rows,): whether it passes the whole line


class ThresholdRefiner:
    """Refines the bounds of a card's lines one at a time. Each bound is fitted given those that were refined before."""

    def __init__(self, space: FeatureSpace, card: Card, objective: Objective) -> None:
        self._space, self._card, self._objective = space, card, objective
        self.raw = card.predict()  # with the refinements so far
        self.thresholds: dict[int, list[float]] = defaultdict(list)  # those chosen so far, by attribute

    def refine(self, line: int, conjunction: Conjunction) -> list[Selector]:
        """Return a selector for each test of a line, with refined bounds."""
        dataset, coefficient = self._space.dataset, self._card.coefficients[line]
        selectors = [to_selector(self._space.ees, test) for test in conjunction]
        self.raw -= coefficient * self._card.design_matrix[line]
        for index, test in enumerate(conjunction):
            attribute, others = dataset.attributes[test.attribute], selectors[:index] + selectors[index + 1 :]
            if attribute.lists_values or attribute.name in self._space.cuts or selectors[index].low == np.inf:
                continue
            if (low := selectors[index].low) is not None:
                passes_others = passing([*others, replace(selectors[index], low=None)], dataset)
                bound = _Bound(test.attribute, low, -1, passes_others, passing(selectors, dataset))
                selectors[index] = replace(selectors[index], low=self._best_threshold(bound, coefficient))
            if (high := selectors[index].high) is not None:
                passes_others = passing([*others, replace(selectors[index], high=None)], dataset)
                bound = _Bound(test.attribute, high, 1, passes_others, passing(selectors, dataset))
                selectors[index] = replace(selectors[index], high=self._best_threshold(bound, coefficient))
        self.raw += coefficient * passing(selectors, dataset)
        return selectors

    def _best_threshold(self, bound: _Bound, coefficient: float) -> float:
        """Return the threshold with the least loss plus a cost for being less plain.

        Plainest is a threshold that the card already has, and then come round numbers at ever finer steps.
        """
        attribute, column = self._space.dataset.attributes[bound.attribute], self._space.dataset.X[bound.attribute]
        values, gap_losses = self._losses_near(bound, coefficient)
        if len(values) < 2:  # no row decides, so the bound stays in its gap
            values, gap_losses = np.array([bound.threshold, column[column > bound.threshold].min()]), np.zeros(1)
        best_gap = int(gap_losses.argmin())
        middle = threshold_between(values[best_gap], values[best_gap + 1], attribute)

        used = self.thresholds[bound.attribute]
        by_plainness = [np.array(used), *_round_numbers_near(middle, values, attribute), np.array([middle])]
        candidates = np.concatenate(by_plainness)
        costs = np.repeat(self._objective.tolerance * np.arange(len(by_plainness)), list(map(len, by_plainness)))
        costs += np.r_[np.inf, gap_losses, np.inf][values.searchsorted(candidates, side="right")]
        distances = np.abs(candidates / 2 - middle / 2)  # halved first, so that the difference cannot overflow
        used.append(float(candidates[np.lexsort((distances, costs))[0]]))
        return used[-1]

    def _losses_near(self, bound: _Bound, coefficient: float) -> tuple[Floats, Floats]:
        """Return the distinct values near a bound, and the loss, up to a constant, with the bound in each gap.

        The loss is infinite where the line would be left with too few rows.
        """
        space, attribute = self._space, bound.attribute
        thresholds, bins = space.ees.bins[attribute].thresholds, space.ees.binned[attribute]
        assert thresholds is not None
        bin_below = int(thresholds.searchsorted(bound.threshold))
        last_bin = min(bin_below + tuning.REFINING_BINS, space.n_bins[attribute] - 1)
        rows = np.flatnonzero((bins > bin_below - tuning.REFINING_BINS) & (bins <= last_bin) & bound.passes_others)
        values, ranks = np.unique(space.dataset.X[attribute, rows], return_inverse=True)
        if not len(values) or not values[0] <= bound.threshold < values[-1]:
            return np.empty(0), np.empty(0)

        def covered_by_gap(row_values: Floats) -> Floats:
            sums: Floats = bound.direction * np.bincount(ranks, row_values).astype(np.float64).cumsum()[:-1]
            return sums

        losses = covered_by_gap(self._objective.weighted_loss.rise(self.raw, coefficient, rows))
        source_rows = covered_by_gap(space.dataset.source_rows[rows])
        added_rows = source_rows - source_rows[values.searchsorted(bound.threshold, side="right") - 1]
        remaining_rows = space.dataset.source_rows[bound.covered].sum() + added_rows
        return values, np.where((added_rows < 0) & (remaining_rows < space.min_rows), np.inf, losses)


def thresholds_missed_by_bins(space: FeatureSpace, card: Card, objective: Objective) -> Cuts:
    """Return the refined thresholds of the lines that gain much by refining.

    The data has a sharp step inside a bin there. Unless the bins are moved, the search spends more lines to imitate it.
    """
    refiner = ThresholdRefiner(space, card, objective)
    loss = objective.weighted_loss.total(refiner.raw)
    missed: dict[str, Floats] = {}
    for line, feature in enumerate(card.features):
        if isinstance(feature, Ramp):
            continue
        refiner.refine(line, feature)
        loss_before, loss = loss, objective.weighted_loss.total(refiner.raw)
        if loss_before - loss > tuning.MIN_REBINNING_GAIN:
            for test in feature:
                missed[space.dataset.attributes[test.attribute].name] = np.array(refiner.thresholds[test.attribute])
    return missed


def _round_numbers_near(middle: float, values: Floats, attribute: Attribute) -> Iterator[Floats]:
    """Yield the five multiples nearest to a number, for steps such as 100, 50, 10, 5 and 1, coarsest first."""
    width = float(values[-1]) - float(values[0])
    if not attribute.domain.numeric or not 1e-30 < width < 1e30:
        return
    coarsest = math.ceil(math.log10(width))
    for magnitude in range(coarsest, coarsest - tuning.MAX_DIGITS, -1):
        for digit, exponent in ((1, magnitude), (5, magnitude - 1)):
            if exponent >= 0 or attribute.domain is Domain.REAL:
                nearest = round(middle / (digit * 10.0**exponent))
                numbers = np.array([float(f"{(nearest + shift) * digit}e{exponent}") for shift in range(-2, 3)])
                yield numbers.astype(np.float32).astype(np.float64) if attribute.is_float32 else numbers
