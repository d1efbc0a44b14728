"""The subgroups of all goals, which take turns."""

from collections import Counter
from collections.abc import Collection

from inductdb.ees.dataset import Dataset
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.coding import indexed
from inductdb.learners.patterns.goals import Goal, goals_of
from inductdb.learners.patterns.judging import Subgroup, mirrors
from inductdb.learners.patterns.patterns import USUAL_TOP, Pattern
from inductdb.learners.patterns.search import Search, best_first
from inductdb.learners.patterns.space import Space
from inductdb.learners.patterns.spelling import condition_of
from inductdb.work import Work


def discover(dataset: Dataset, top: int, with_nan: Collection[str], work: Work) -> list[Pattern]:
    """Up to `top` patterns, shared evenly among the goals that have any. `with_nan` are columns that hold NaN."""
    goals, space = goals_of(dataset), Space(dataset, indexed(dataset, with_nan, work), with_nan)
    wanted = max(top, USUAL_TOP)  # so that a shorter list is part of the usual one

    def promise(goal: Goal) -> float:
        glance = Search(goal, len(goals), space, tuning.GLANCE_ROWS, tuning.GLANCE_BEAM)
        return glance.found[0].quality if glance.step(work) else 0.0

    most = tuning.CLASSES_PER_PATTERN * wanted
    promising = goals if len(goals) <= most else sorted(goals, key=promise, reverse=True)[:most]
    searches = going = [Search(goal, len(goals), space, tuning.SEARCH_ROWS, tuning.BEAM) for goal in promising]
    kept: list[Subgroup] = []
    while len(kept) < wanted and (going := [search for search in going if search.step(work)]):
        kept = []
        for subgroup in best_first(each for search in searches for each in search.found):
            if not mirrors(subgroup, kept, space):
                kept.append(subgroup)
        work.advance(min(len(kept) / wanted, 1))
    return [
        Pattern(condition_of(each.description, space.ees, with_nan), each.goal, each.cost) for each in _dealt(kept, top)
    ]


def _dealt(ranked: list[Subgroup], top: int) -> list[Subgroup]:
    """Every goal's best comes before any goal's second."""
    counts: Counter[Goal] = Counter()
    turns = {}
    for each in ranked:
        counts[each.goal] += 1
        turns[each] = counts[each.goal]
    return sorted(ranked, key=turns.__getitem__)[:top]
