"""Whether a subgroup is worth showing: it is significant, each of its tests matters, and it adds to the better ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inductdb.arrays import Floats, Words
from inductdb.ees.bitmaps import count_bits, pack
from inductdb.ees.sampling import evenly_spaced
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.significance import bernstein_bound, neg_log_p
from inductdb.learners.patterns.space import SearchSpace, without
from inductdb.search.binned_tests import Conjunction


@dataclass(frozen=True, eq=False)
class Subgroup:
    goal: Goal
    conjunction: Conjunction
    rows: Words
    size: int
    cost: float  # see space.py
    evidence: float  # minus the logarithm of its p-value, before that is corrected by the cost
    quality: float  # sqrt(share of rows) * (mean - overall mean)


class GoalStatistics:
    """The tests of significance for one goal. They count the rows at hand, while qualities are those of the source."""

    def __init__(self, goal: Goal, n_goals: int, space: SearchSpace) -> None:
        self.goal, self.space, self._goal_cost = goal, space, math.log(n_goals)
        scores = goal.scores(space.dataset)
        self.winsorized = goal.winsorize(scores)
        self.weights = space.dataset.source_rows
        self._rows_and_cases = np.array([space.rows(()), *(pack(scores > level) for level in goal.levels)])
        self._shares = self.weights / self.weights.sum()
        self._excesses = self._shares * (scores - (self._shares * scores).sum())

    def known(self, subgroups: Sequence[Subgroup]) -> "KnownSubgroups":
        return KnownSubgroups(self, subgroups)

    def search_target(self, known: "KnownSubgroups", max_rows: int) -> tuple[Floats, Floats, float] | None:
        """Return the residuals, the weights and the prior weight for a beam search that reads at most `max_rows`."""
        weights, scores = self._subsample_weights(max_rows), self.winsorized
        excesses = weights * (scores - np.average(scores, weights=self.weights))
        noise = math.sqrt((excesses**2).sum() / weights.sum())
        if not noise:  # the scores differ by too little to be squared
            return None
        return weights * known.residuals() / noise, weights, tuning.PRIOR_CASES * float(excesses.max() / noise) ** 2

    def _subsample_weights(self, max_rows: int) -> Floats:
        """Return weights under which at most `max_rows` rows represent all. The goal's class gets half of them."""
        all_rows, weights = np.arange(len(self.weights)), np.zeros(len(self.weights))
        strata = [all_rows] if self.goal.label is None else [all_rows[self.winsorized == score] for score in (0, 1)]
        for rows in filter(len, strata):  # every row of a duration may have the event
            drawn = rows[evenly_spaced(len(rows), min(max_rows // len(strata), len(rows)))]
            weights[drawn] = self.weights[drawn] * (self.weights[rows].sum() / self.weights[drawn].sum())
        return weights

    def prune(self, conjunction: Conjunction) -> Conjunction:
        """Drop, weakest first, the tests that enrich the subgroup no more than the best of so many would by luck."""
        while len(conjunction) > 1:
            space, rows = self.space, self.space.rows(conjunction)
            evidence, weakest = min(
                (self._evidence(rows, space.rows(without(conjunction, test))) - space.cost(test), test)
                for test in conjunction
            )
            if evidence >= -math.log(tuning.TEST_LEVEL):
                break
            conjunction = without(conjunction, weakest)
        return conjunction

    def significant_subgroup(self, conjunction: Conjunction) -> Subgroup | None:
        rows, cost = self.space.rows(conjunction), self.space.total_cost(conjunction) + self._goal_cost
        evidence = self._evidence(rows, self.space.rows(()))
        if evidence - cost < -math.log(tuning.LEVEL):
            return None
        members = np.flatnonzero(self.space.mask(rows))
        quality = float(self._excesses[members].sum() / math.sqrt(self._shares[members].sum()))
        return Subgroup(self.goal, conjunction, rows, len(members), cost, evidence, quality) if quality > 0 else None

    def _evidence(self, rows: Words, population: Words) -> float:
        """Return -log(p) for whether some rows are richer than a population that includes them."""
        return neg_log_p(self._counts(rows), self._counts(population))

    def _counts(self, rows: Words) -> list[int]:
        """Return the number of some rows, and then of their cases at each level."""
        counts: list[int] = np.bitwise_count(self._rows_and_cases & rows).sum(axis=1).tolist()
        return counts


class KnownSubgroups:
    """What some subgroups of one goal, best first, already explain.

    They divide the rows into strata, by the first subgroup that a row is in. A row is expected to have its stratum's
    mean.
    """

    def __init__(self, statistics: GoalStatistics, subgroups: Sequence[Subgroup]) -> None:
        self._statistics, self._subgroups = statistics, subgroups
        scores = statistics.winsorized
        self._strata = np.zeros(len(scores), dtype=np.intp)  # 0 for a row in no subgroup
        for stratum, subgroup in enumerate(reversed(subgroups), 1):
            self._strata[statistics.space.mask(subgroup.rows)] = stratum
        self._sizes = np.bincount(self._strata).clip(min=1)
        self._overall_mean, self._means = float(scores.mean()), np.bincount(self._strata, scores) / self._sizes
        deviations = scores - self._means[self._strata]
        self._variances = np.bincount(self._strata, deviations**2) / self._sizes
        self._max_deviation = float(deviations.max())

    def residuals(self) -> Floats:
        """Return each row's score less the weighted mean of its stratum."""
        scores, weights = self._statistics.winsorized, self._statistics.weights
        means = np.bincount(self._strata, weights * scores) / np.bincount(self._strata, weights).clip(min=1)
        residuals: Floats = scores - means[self._strata]
        return residuals

    def is_novel(self, subgroup: Subgroup) -> bool:
        """Whether a subgroup is unlike each of these, and is richer than they explain, by a stratified test."""
        if any(jaccard_index(subgroup.rows, known.rows) > tuning.MAX_OVERLAP for known in self._subgroups):
            return False
        if not self._subgroups:
            return True
        return self._unexplained_evidence(subgroup) >= tuning.NOVEL_COST_SHARE * subgroup.cost - math.log(tuning.LEVEL)

    def _unexplained_evidence(self, subgroup: Subgroup) -> float:
        """Return -log(p) for the part of a subgroup's excess that these leave unexplained, or 0 if that is small."""
        members = np.flatnonzero(self._statistics.space.mask(subgroup.rows))
        by_stratum = np.bincount(self._strata[members], minlength=len(self._sizes))
        total = self._statistics.winsorized[members].sum()
        unexplained_excess = float(total - (by_stratum * self._means).sum())
        if unexplained_excess < tuning.NOVEL_SHARE * (total - len(members) * self._overall_mean):
            return 0.0
        variance = float((by_stratum * (1 - by_stratum / self._sizes) * self._variances).sum())
        return bernstein_bound(unexplained_excess, variance, self._max_deviation)


def jaccard_index(first: Words, second: Words) -> float:
    return count_bits(first & second) / count_bits(first | second)


def is_complement(subgroup: Subgroup, others: Sequence[Subgroup], space: SearchSpace) -> bool:
    """Whether a subgroup is little more than the rows that one of the others leaves out."""
    min_size = len(space.dataset) - subgroup.size / tuning.MAX_COMPLEMENT_OVERLAP  # a smaller one leaves out too many
    complements = (space.rows(()) ^ other.rows for other in others if other.size > min_size)
    return any(jaccard_index(subgroup.rows, rows) > tuning.MAX_COMPLEMENT_OVERLAP for rows in complements)
