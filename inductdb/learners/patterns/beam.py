"""Beam search for the conjunctions whose rows have the highest residuals.

A conjunction's *merit* is half the signed square of its z-score, which is in nats, less a share of its tests' costs.
"""

from collections.abc import Iterable

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.bitmaps import pack
from inductdb.jit import ONE, kernel, lowest_bit, unsigned
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.space import SearchSpace, without
from inductdb.search.binned_tests import Conjunction
from inductdb.search.histograms import HESSIAN, RESIDUAL, Histograms
from inductdb.search.splitting import ONE_SIDED, Criterion, Splitter, find_splits, found_tests, gain_of
from inductdb.work import Work


class BeamSearch:
    def __init__(
        self, space: SearchSpace, residuals: Floats, weights: Floats, prior_weight: float, width: int, work: Work
    ) -> None:
        """The residuals are weighted, and scaled so that the variance of a sum of them is the sum of their weights.

        Rows with a weight of 0 are not read. Each subgroup is given average rows of `prior_weight`, besides its own.
        """
        self._space, self._width, self._work = space, width, work
        self._residuals, self._weights, self._rows_read = residuals, weights, pack(weights > 0)
        self._criterion = Criterion(ONE_SIDED, ridge=prior_weight)
        self._attributes = np.arange(len(space.ees.bins))
        self._refinements: dict[Conjunction, list[Conjunction]] = {}
        self._merits: dict[Conjunction, float] = {}

    def run(self) -> list[Conjunction]:
        """Return the best conjunctions of each length, best first, each improved by hill climbing."""
        found: list[Conjunction] = []
        beam: list[Conjunction] = [()]
        for _ in range(tuning.MAX_TESTS):
            beam = self._next_beam(child for parent in beam for child in self._refine(parent, self._width))
            found += beam
        return self._best_first(map(self._climb, found))

    def _best_first(self, conjunctions: Iterable[Conjunction]) -> list[Conjunction]:
        return sorted(dict.fromkeys(conjunctions), key=lambda conjunction: -self._merits[conjunction])

    def _next_beam(self, conjunctions: Iterable[Conjunction]) -> list[Conjunction]:
        """Return the best conjunctions, but only one of any that differ just in their thresholds and values."""
        best_of_shape: dict[frozenset[tuple[int, int]], Conjunction] = {}
        for conjunction in self._best_first(conjunctions):
            shape = frozenset((test.attribute, self._space.form(test).negated) for test in conjunction)
            best_of_shape.setdefault(shape, conjunction)
        return list(best_of_shape.values())[: self._width]

    def _climb(self, conjunction: Conjunction) -> Conjunction:
        """Drop or replace one test at a time while that gains, since each test was chosen before the later ones."""
        while len(conjunction) > 1:
            parents = [without(conjunction, test) for test in conjunction]
            neighbours = [neighbour for parent in parents for neighbour in (*self._refine(parent, 1), parent)]
            best = max(neighbours, key=self._merits.__getitem__)
            if self._merits[best] <= self._merits[conjunction]:
                break
            conjunction = best
        return conjunction

    def _refine(self, parent: Conjunction, n_children: int) -> list[Conjunction]:
        """Return the best conjunctions with one more test, best first. Their merits and the parent's are noted."""
        if parent in self._refinements:  # the beam comes first, and asks for the most children
            return self._refinements[parent][:n_children]
        self._work.check()
        space, criterion = self._space, self._criterion
        histograms, splitter, rows = space.histograms, space.splitter, space.rows(parent) & self._rows_read
        _find_splits_of(rows, self._residuals, self._weights, histograms, splitter, criterion, self._attributes)
        totals, parent_penalty = histograms.totals, tuning.PENALTY_WEIGHT * sum(map(space.cost, parent))
        self._merits.setdefault(parent, gain_of(criterion, totals, totals[RESIDUAL], totals[HESSIAN]) - parent_penalty)

        gains = splitter.gains
        for test in parent:  # an attribute may be tested again only for a bound on the other side
            if space.ees.nominal[test.attribute]:
                gains[test.attribute] = -np.inf
            else:
                gains[test.attribute, space.form(test).negated] = -np.inf
        best = np.argsort(-gains, axis=None, kind="stable")[:n_children]
        best = best[gains.take(best) > -np.inf]
        children = self._refinements[parent] = []
        for test, gain in zip(
            found_tests(histograms, splitter, best // 2, best % 2), gains.take(best).tolist(), strict=True
        ):
            children.append(tuple(sorted([*parent, test])))
            self._merits.setdefault(children[-1], gain - parent_penalty)
        return children


@kernel
def _find_splits_of(
    rows: Words,
    residuals: Floats,
    weights: Floats,
    histograms: Histograms,
    splitter: Splitter,
    criterion: Criterion,
    attributes: Ints,
) -> None:
    """Find the best splits of the rows in a bitmap. `residuals` and `weights` have shape (n_rows,)."""
    n_listed = 0
    for word in range(len(rows)):
        remaining = rows[word]
        while remaining:
            row, listed = unsigned(64 * word + lowest_bit(remaining)), unsigned(n_listed)
            remaining &= remaining - ONE
            histograms.rows[listed] = row
            histograms.row_values[listed, RESIDUAL] = residuals[row]
            histograms.row_values[listed, HESSIAN] = weights[row]
            n_listed += 1
    find_splits(histograms, splitter, criterion, n_listed, attributes)
