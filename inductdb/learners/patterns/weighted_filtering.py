"""The checks of `filtering`, for a task with weights, exposures or durations.

Each such task is a rate: a subgroup's mean is its weighted amount over its weighted exposure. Without PER or DURATION
every exposure is 1. With DURATION the amount is the event, and the exposure is the number of events that an average row
has in the time for which this one was watched. Both stop at the horizon.
"""

import math
from collections.abc import Sequence

import numpy as np

from inductdb.arrays import Floats, Words
from inductdb.ees.dataset import Dataset
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.filtering import GoalStatistics, KnownSubgroups, Subgroup
from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.significance import bernstein_bound
from inductdb.learners.patterns.space import SearchSpace
from inductdb.learners.patterns.weighted_significance import WeightedTest
from inductdb.models import Duration
from inductdb.models.tasks.survival import cumulative_hazards


class WeightedStatistics(GoalStatistics):
    """`amounts` and `exposures` have those of each row, times its weight."""

    def __init__(self, goal: Goal, n_goals: int, space: SearchSpace) -> None:
        super().__init__(goal, n_goals, space)
        dataset = space.dataset
        weights, scores = dataset.observations.weights, goal.scores(dataset)
        if dataset.exposures is None and dataset.durations is None:
            amounts, exposures = self.winsorized, np.ones(len(dataset))
            tested = [(scores > level).astype(np.float64) for level in goal.levels]
        else:
            # Whether a row passes a level, or is clipped, would depend on its exposure. So the amounts are kept whole.
            scores, exposures = _amounts_and_exposures(scores, dataset)
            amounts, tested = scores, [scores]
        self._tests = [WeightedTest(each, exposures, weights) for each in tested]
        self.amounts, self.exposures = weights * amounts, weights * exposures
        self._shares = self.exposures / (self.exposures.sum() or 1)
        self._excesses = weights * scores / (self.exposures.sum() or 1)
        self._excesses -= self._shares * self._excesses.sum()

    def known(self, subgroups: Sequence[Subgroup]) -> "WeightedKnownSubgroups":
        return WeightedKnownSubgroups(self, subgroups)

    def search_target(self, known: KnownSubgroups, max_rows: int) -> tuple[Floats, Floats, float] | None:
        factors = self._subsample_weights(max_rows) / self.weights
        excesses = factors * self.known(()).residuals()
        variances = factors * self.exposures * self._tests[0].relative_weights
        if not (excesses > 0).any() or not (noise := math.sqrt((excesses**2).sum() / variances.sum())):
            return None
        usual_case = float(np.median(excesses[excesses > 0]))
        return factors * known.residuals() / noise, variances, tuning.PRIOR_CASES * (usual_case / noise) ** 2

    def _evidence(self, rows: Words, population: Words) -> float:
        members = np.flatnonzero(self.space.mask(population))
        is_inside = self.space.mask(rows)[members]
        return max(test.neg_log_p(members, is_inside) for test in self._tests) - math.log(len(self._tests))


class WeightedKnownSubgroups(KnownSubgroups):
    """A row is expected to have its stratum's rate. Its residual is weighted."""

    def __init__(self, statistics: WeightedStatistics, subgroups: Sequence[Subgroup]) -> None:
        super().__init__(statistics, subgroups)
        self._amounts, self._exposures = statistics.amounts, statistics.exposures
        totals = np.bincount(self._strata, self._exposures)
        self._stratum_exposures = np.where(totals > 0, totals, 1)
        rates = np.bincount(self._strata, self._amounts) / self._stratum_exposures
        self._residuals: Floats = self._amounts - rates[self._strata] * self._exposures

    def residuals(self) -> Floats:
        return self._residuals

    def _unexplained_evidence(self, subgroup: Subgroup) -> float:
        is_member, exposures = self._statistics.space.mask(subgroup.rows), self._exposures
        excess = (self._amounts - exposures * (self._amounts.sum() / exposures.sum()))[is_member].sum()
        unexplained_excess = float(self._residuals[is_member].sum())
        if unexplained_excess < tuning.NOVEL_SHARE * excess:
            return 0.0
        # Each row also moves the rate of its stratum, which the subgroup is measured against.
        shares = np.bincount(self._strata, exposures * is_member) / self._stratum_exposures
        influences = self._residuals * (is_member - shares[self._strata])
        return bernstein_bound(unexplained_excess, float((influences**2).sum()), float(influences.max()))


def _amounts_and_exposures(scores: Floats, dataset: Dataset) -> tuple[Floats, Floats]:
    """Return those of each row of a rate or a duration, without its weight."""
    _, weights, exposures, durations = dataset.observations
    if not isinstance(dataset.target, Duration):
        return scores * exposures, exposures
    horizon = dataset.target.horizon
    events = scores * (durations <= horizon)
    return events, cumulative_hazards(durations, weights * events, weights, horizon)[0]
