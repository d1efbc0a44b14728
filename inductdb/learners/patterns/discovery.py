"""The search for all goals, which take turns until there are enough subgroups."""

import math
from collections import Counter
from collections.abc import Collection

from inductdb.ees.dataset import Dataset
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.conditions import pattern_condition
from inductdb.learners.patterns.covering import GoalSearch, best_first
from inductdb.learners.patterns.filtering import Subgroup, is_complement
from inductdb.learners.patterns.goals import Goal, goals_of
from inductdb.learners.patterns.patterns import DEFAULT_TOP, Pattern
from inductdb.learners.patterns.space import SearchSpace
from inductdb.learners.patterns.special_codes import for_source, searchable
from inductdb.work import Work


def discover(dataset: Dataset, top: int, with_nan: Collection[str], work: Work) -> list[Pattern]:
    """Return up to `top` patterns, shared evenly among the goals. `with_nan` names the columns that hold NaN."""
    goals, space = goals_of(dataset), SearchSpace(*searchable(dataset, with_nan))
    n_wanted = max(top, DEFAULT_TOP)  # so that a shorter result is a part of the default one

    def quick_quality(goal: Goal) -> float:
        search = GoalSearch(goal, len(goals), space, tuning.SCREENING_ROWS, tuning.SCREENING_BEAM)
        return search.found[0].quality if search.step(work) else 0.0

    max_goals = tuning.GOALS_PER_PATTERN * n_wanted
    screened = goals if len(goals) <= max_goals else sorted(goals, key=quick_quality, reverse=True)[:max_goals]
    searches = active = [GoalSearch(goal, len(goals), space, tuning.SEARCH_ROWS, tuning.BEAM) for goal in screened]
    kept: list[Subgroup] = []
    while len(kept) < n_wanted and (active := [search for search in active if search.step(work)]):
        kept = []
        for subgroup in best_first(subgroup for search in searches for subgroup in search.found):
            if not is_complement(subgroup, kept, space):
                kept.append(subgroup)
        work.advance(min(len(kept) / n_wanted, 1))
    chosen = _round_robin(kept)[:top]
    conditions = [for_source(pattern_condition(subgroup.conjunction, space), dataset, with_nan) for subgroup in chosen]
    return [
        Pattern(condition, subgroup.goal, subgroup.cost, math.exp(subgroup.cost - subgroup.evidence))
        for condition, subgroup in zip(conditions, chosen, strict=True)
    ]


def _round_robin(ranked: list[Subgroup]) -> list[Subgroup]:
    """Reorder subgroups so that every goal's best comes before any goal's second best."""
    counts: Counter[Goal] = Counter()
    rank_in_goal = {}
    for subgroup in ranked:
        counts[subgroup.goal] += 1
        rank_in_goal[subgroup] = counts[subgroup.goal]
    return sorted(ranked, key=rank_in_goal.__getitem__)
