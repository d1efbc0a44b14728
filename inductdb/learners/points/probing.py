"""Probes: looking among some rows for the tests and ramps that best fit the current card's residuals.

A probe only chooses what enters the pool, where every gain is then computed exactly. So it may be rough: it does not
refit the other lines, and it reads a sample if there are many rows.
"""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.bitmaps import count_bits
from inductdb.jit import ONE, kernel, lowest_bit, unsigned
from inductdb.learners.points import tuning
from inductdb.learners.points.features import Feature, Ramp, with_test
from inductdb.learners.points.gram import LeastSquares
from inductdb.learners.points.objective import Card, Objective
from inductdb.learners.points.space import FeatureSpace
from inductdb.search.binned_tests import Conjunction, covers
from inductdb.search.histograms import HESSIAN, RESIDUAL, ROWS, Histograms, new_histograms
from inductdb.search.linear import project
from inductdb.search.splitting import TWO_SIDED, Criterion, Splitter, find_splits, found_tests, new_splitter


class Probe(NamedTuple):
    """A search for one more test to add to `base`."""

    base: Conjunction
    replaced_line: int = 0  # the line that the result would replace; 0, the intercept, means none
    base_has_line: bool = False  # whether the card keeps a line for the rows of `base`, so that a test splits those


class Prober:
    def __init__(self, space: FeatureSpace, random: Random) -> None:
        self._space, self._random = space, random
        self._histograms = new_histograms(space.ees, counts_rows=True)
        self._all_attributes = np.arange(len(space.n_bins))
        self._has_ramps = not np.isnan(space.knots).all()

        # A split's penalty is linear in these two tables, whose weights change from round to round.
        self._splitter = new_splitter(space.ees, self._description_lengths)
        self._lengths = self._splitter.penalties.copy()
        offsets = self._histograms.offsets
        counts = np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))
        n_choices = np.where(np.repeat(space.ees.nominal, np.diff(offsets)), counts, counts > 0)
        self._n_extras = np.maximum(np.array([n_choices - 1, n_choices]), 0)  # without and with OR IS NULL

    def run(
        self, probes: Sequence[Probe], n_tests: int, card: Card, problem: LeastSquares, objective: Objective
    ) -> list[Feature]:
        """Return what the probes find: for each, the best test of each of its `n_tests` best attributes."""
        extra_penalty = tuning.EXTRA_SHARE * objective.explainable
        self._splitter.penalties[:] = objective.penalty_weight * self._lengths + extra_penalty * self._n_extras
        total_hessian = float(problem.hessians.sum())
        feature_means = project(card.design_matrix, problem.hessians) / total_hessian
        among_own_rows = Criterion(TWO_SIDED, objective.ridge, float(max(self._space.min_rows, 1e-3)))
        among_all_rows = among_own_rows._replace(model_hessian=total_hessian)

        found: list[Feature] = []
        for probe, cover in zip(probes, covers(problem.bitmaps, [probe.base for probe in probes]), strict=True):
            attributes = self._all_attributes
            if len(probe.base) >= self._space.max_conditions:  # it can only narrow a test that it has
                attributes = np.array([test.attribute for test in probe.base])
            step, line = 1 + count_bits(cover) // tuning.PROBED_ROWS, probe.replaced_line
            criterion = among_own_rows if probe.base_has_line or not probe.base else among_all_rows
            _probe(
                problem,
                self._histograms,
                self._splitter,
                criterion,
                attributes,
                cover,
                self._random.randrange(step),
                step,
                card.design_matrix[line],
                feature_means.item(line),
                card.coefficients.item(line),
            )
            found += self._best_conjunctions(probe, attributes, n_tests)
            if self._has_ramps and not probe.base:
                found += self._best_ramps((n_tests + 1) // 2)
        return found

    def _best_conjunctions(self, probe: Probe, attributes: Ints, n_tests: int) -> list[Conjunction]:
        gains = self._splitter.gains[attributes]
        best = _highest(gains.max(axis=1), n_tests)
        tests = found_tests(self._histograms, self._splitter, attributes[best], gains[best].argmax(axis=1))
        if probe.base_has_line:  # either side may then replace that line
            tests += [self._space.complement(test) for test in tests]
        return [with_test(probe.base, test) for test in tests]

    def _best_ramps(self, n_ramps: int) -> list[Ramp]:
        gains, ends = np.empty(len(self._all_attributes)), np.zeros((len(self._all_attributes), 2), dtype=np.int64)
        _find_ramps(self._histograms, self._space.knots, gains, ends)
        return [Ramp(attribute, *ends[attribute].tolist()) for attribute in _highest(gains, n_ramps).tolist()]

    def _description_lengths(self, attribute: int) -> Floats:
        """Return the lengths of an attribute's splits, by negated, passes_missing and count, or inf if forbidden."""
        space, n_bins = self._space, self._space.n_bins[attribute]
        is_nominal = space.ees.nominal[attribute]
        counts = np.arange(min(space.max_values, n_bins) + 1 if is_nominal else n_bins)
        lengths = np.empty((2, 2, len(counts)))
        lengths[:] = space.choice_lengths[attribute] * (counts if is_nominal else counts > 0)
        lengths[:, 1] += 1
        if not is_nominal and space.n_enum_values(attribute, 0, n_bins) > space.max_values:
            for count in range(1, n_bins):
                for negated, (start, stop) in enumerate([(0, count), (count, n_bins)]):
                    if space.n_enum_values(attribute, start, stop) > space.max_values:
                        lengths[negated, :, count] = np.inf
        return lengths


def _highest(gains: Floats, count: int) -> Ints:
    """Return the indexes of the highest gains, without any of minus infinity."""
    best = (-gains).argsort(kind="stable")[:count]
    allowed: Ints = best[gains[best] > -np.inf]
    return allowed


@kernel
def _probe(
    problem: LeastSquares,
    histograms: Histograms,
    splitter: Splitter,
    criterion: Criterion,
    attributes: Ints,
    cover: Words,
    first_word: int,
    step: int,
    replaced_feature: Floats,
    replaced_mean: float,
    replaced_coefficient: float,
) -> None:
    """Find the best splits of the rows in every `step`-th word of `cover`, which count for the rows that are skipped.

    The residuals are those that the card would have without the replaced line, if the intercept took over the line's
    mean effect. `replaced_feature` has shape (n_rows,).
    """
    n_listed = 0
    for word in range(first_word, len(cover), step):
        remaining, hessian = cover[word], problem.word_hessians[word]
        while remaining:
            bit = unsigned(64 * word + lowest_bit(remaining))
            remaining &= remaining - ONE
            row, values = unsigned(problem.row_of_bit[bit]), histograms.row_values[unsigned(n_listed)]
            removed = replaced_coefficient * (replaced_feature[row] - replaced_mean)
            values[RESIDUAL] = step * (problem.residuals[bit] + hessian * removed)
            values[HESSIAN] = step * hessian
            values[ROWS] = step * problem.source_rows[bit]
            histograms.rows[unsigned(n_listed)] = row
            n_listed += 1
    find_splits(histograms, splitter, criterion, n_listed, attributes)


@kernel
def _find_ramps(histograms: Histograms, knots: Floats, gains: Floats, ends: Ints) -> None:
    """Try a ramp between each pair of knots, taking the rows of each bin to lie in its middle.

    Writes each attribute's best gain to `gains`, of shape (n_attributes,), and its two knots to `ends`, of shape
    (n_attributes, 2). The gain is that of a simple regression of the residuals on the ramp.
    """
    total_residual, total_hessian = histograms.totals[RESIDUAL], histograms.totals[HESSIAN]
    for attribute in range(len(knots)):
        gains[attribute] = -math.inf
        if math.isnan(knots[attribute, 0]):
            continue
        sums = histograms.sums[histograms.offsets[attribute] : histograms.offsets[attribute + 1]]
        n_bins = len(sums) - 1
        residual_from_low = total_residual - sums[n_bins, RESIDUAL]  # a missing value gets no points from a ramp
        hessian_from_low = total_hessian - sums[n_bins, HESSIAN]
        for low in range(n_bins):
            # With x as the distance from the low knot, these sum residual * x, hessian * x and hessian * x² over the
            # bins between the knots. In the bins above the high knot, x is the ramp's width.
            residual_x = hessian_x = hessian_xx = 0.0
            residual_above, hessian_above = residual_from_low, hessian_from_low
            for high in range(low + 1, n_bins + 1):
                width = knots[attribute, high] - knots[attribute, low]
                x = (width + knots[attribute, high - 1] - knots[attribute, low]) / 2
                residual, hessian = sums[high - 1, RESIDUAL], sums[high - 1, HESSIAN]
                residual_above -= residual
                hessian_above -= hessian
                residual_x += residual * x
                hessian_x += hessian * x
                hessian_xx += hessian * x * x

                mean = (hessian_x + width * hessian_above) / total_hessian
                covariance = residual_x + width * residual_above - mean * total_residual
                variance = hessian_xx + width * width * hessian_above - mean * mean * total_hessian
                variance += 1e-4 * width * width * total_hessian  # a small ridge, for ramps that few rows reach
                if variance > 0 and high - low > 1 and covariance * covariance > 2 * variance * gains[attribute]:
                    gains[attribute] = covariance * covariance / (2 * variance)
                    ends[attribute, 0], ends[attribute, 1] = low, high
            residual_from_low -= sums[low, RESIDUAL]
            hessian_from_low -= sums[low, HESSIAN]
