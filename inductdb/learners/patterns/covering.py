"""The subgroups of one goal, found one at a time. Each beam search aims at what the earlier ones leave unexplained."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.sampling import evenly_spaced
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.beam import BeamSearch
from inductdb.learners.patterns.filtering import GoalStatistics, KnownSubgroups, Subgroup
from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.space import SearchSpace
from inductdb.search.binned_tests import Conjunction
from inductdb.work import Work


@dataclass
class GoalSearch:
    """There may be a thousand goals, so between its steps a search keeps only bitmaps, and no arrays by row."""

    goal: Goal
    n_goals: int  # the p-values are corrected for this many
    space: SearchSpace
    max_rows: int  # that a beam search reads
    beam_width: int
    found: list[Subgroup] = field(default_factory=list)  # best first
    _waiting: list[Subgroup] = field(default_factory=list)  # significant ones whose novelty is not yet tested
    _seen: set[Conjunction] = field(default_factory=set)

    def step(self, work: Work) -> bool:
        """Add the best subgroup that is novel. Return False if there is none."""
        statistics = GoalStatistics(self.goal, self.n_goals, self.space)
        known = KnownSubgroups(statistics, self.found)
        for conjunction in map(statistics.prune, self._candidates(statistics, known, work)):
            if conjunction not in self._seen and (subgroup := statistics.significant_subgroup(conjunction)):
                self._waiting.append(subgroup)
            self._seen.add(conjunction)
        queue = iter(best_first(self._waiting))
        best = next(filter(known.is_novel, queue), None)
        self._waiting = list(queue)  # those before the best are not novel, and never will be
        if best:
            self._insert(best, statistics)
        return best is not None

    def _candidates(self, statistics: GoalStatistics, known: KnownSubgroups, work: Work) -> list[Conjunction]:
        weights, scores = _subsample_weights(statistics, self.max_rows), statistics.winsorized
        excesses = weights * (scores - np.average(scores, weights=statistics.weights))
        noise = math.sqrt((excesses**2).sum() / weights.sum())
        if not noise:  # the scores differ by too little to be squared
            return []
        prior_weight = tuning.PRIOR_CASES * float(excesses.max() / noise) ** 2
        residuals = weights * known.residuals() / noise
        return BeamSearch(self.space, residuals, weights, prior_weight, self.beam_width, work).run()

    def _insert(self, subgroup: Subgroup, statistics: GoalStatistics) -> None:
        """If the new subgroup is better than some earlier ones, each of those must be novel again."""
        ranked = best_first([*self.found, subgroup])
        position = ranked.index(subgroup)
        self.found = ranked[:position]
        for candidate in ranked[position:]:
            if KnownSubgroups(statistics, self.found).is_novel(candidate):
                self.found.append(candidate)


def best_first(subgroups: Iterable[Subgroup]) -> list[Subgroup]:
    return sorted(subgroups, key=lambda subgroup: (-subgroup.quality, subgroup.cost))


def _subsample_weights(statistics: GoalStatistics, max_rows: int) -> Floats:
    """Return weights under which at most `max_rows` rows represent all. The goal's class gets half of those rows."""
    all_rows, weights = np.arange(len(statistics.weights)), np.zeros(len(statistics.weights))
    if statistics.goal.label is None:
        strata = [all_rows]
    else:
        strata = [all_rows[statistics.winsorized == score] for score in (0, 1)]
    for rows in strata:
        drawn = rows[evenly_spaced(len(rows), min(max_rows // len(strata), len(rows)))]
        weights[drawn] = statistics.weights[drawn] * (statistics.weights[rows].sum() / statistics.weights[drawn].sum())
    return weights
