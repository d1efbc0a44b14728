"""The subgroups of one goal, found one at a time. Each beam search aims at what the earlier ones leave unexplained."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from inductdb.learners.patterns.beam import BeamSearch
from inductdb.learners.patterns.filtering import GoalStatistics, KnownSubgroups, Subgroup
from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.space import SearchSpace
from inductdb.learners.patterns.weighted_filtering import WeightedStatistics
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
        statistics_type = WeightedStatistics if self.space.dataset.target.role_columns else GoalStatistics
        statistics = statistics_type(self.goal, self.n_goals, self.space)
        known = statistics.known(self.found)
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
        target = statistics.search_target(known, self.max_rows)
        return BeamSearch(self.space, *target, self.beam_width, work).run() if target else []

    def _insert(self, subgroup: Subgroup, statistics: GoalStatistics) -> None:
        """If the new subgroup is better than some earlier ones, each of those must be novel again."""
        ranked = best_first([*self.found, subgroup])
        position = ranked.index(subgroup)
        self.found = ranked[:position]
        for candidate in ranked[position:]:
            if statistics.known(self.found).is_novel(candidate):
                self.found.append(candidate)


def best_first(subgroups: Iterable[Subgroup]) -> list[Subgroup]:
    return sorted(subgroups, key=lambda subgroup: (-subgroup.quality, subgroup.cost))
