"""The subgroups of all goals. Each search aims at what those found before leave unexplained."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from inductdb.ees.examples import Examples, Floats, spread
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.beam import Beam
from inductdb.learners.patterns.coding import indexed
from inductdb.learners.patterns.goals import Goal, goals_of
from inductdb.learners.patterns.judging import Judge, Known, Subgroup, mirrors
from inductdb.learners.patterns.patterns import USUAL_TOP, Pattern
from inductdb.learners.patterns.scanning import Aim
from inductdb.learners.patterns.space import Description, Space, packed
from inductdb.learners.patterns.spelling import condition_of
from inductdb.work import Work


def discover(examples: Examples, top: int, with_nan: Collection[str], work: Work) -> list[Pattern]:
    """Up to `top` patterns, shared evenly among the goals that have any. `with_nan` are columns that hold NaN."""
    goals = goals_of(examples)
    space = Space(indexed(examples, with_nan, work), with_nan)
    wanted = max(top, USUAL_TOP)  # so that a shorter list is part of the usual one

    def judge_of(goal: Goal) -> Judge:
        return Judge(goal, len(goals), examples, space)

    def promise(goal: Goal) -> float:
        glimpsed = next(_subgroups(judge_of(goal), tuning.GLANCE_ROWS, tuning.GLANCE_BEAM, work), None)
        return glimpsed.quality if glimpsed else 0.0

    most = tuning.CLASSES_PER_PATTERN * wanted
    promising = goals if len(goals) <= most else sorted(goals, key=promise, reverse=True)[:most]
    judges = {goal: judge_of(goal) for goal in promising}
    searches = [_subgroups(judge, tuning.SEARCH_ROWS, tuning.BEAM, work) for judge in judges.values()]
    found: list[Subgroup] = []
    kept: list[Subgroup] = []
    while len(kept) < wanted and (more := [each for search in searches if (each := next(search, None))]):
        found += more
        kept = _sifted(found, judges, work)
        work.advance(min(len(kept) / wanted, 1))
    return [
        Pattern(condition_of(each.description, space.ees, with_nan), each.goal, each.cost) for each in _dealt(kept, top)
    ]


def _subgroups(judge: Judge, most_rows: int, width: int, work: Work) -> Iterator[Subgroup]:
    """One goal's subgroups, each the best that adds to those before it."""
    known, weights = Known(judge), _thinned(judge, most_rows)
    within = packed(weights > 0)
    excesses = weights * known.residuals()
    unit = math.sqrt((excesses**2).sum() / weights.sum())  # in which chance gives a sum the variance of its weight
    if not unit:  # the few amounts that differ are not among these rows
        return
    prior = tuning.PRIOR * float(excesses.max() / unit) ** 2
    seen: set[Description] = set()
    waiting: list[Subgroup] = []
    while True:
        aim = Aim(weights + 1j * (weights * known.residuals() / unit), prior, tuning.THRIFT)
        for description in map(judge.pruned, Beam(judge.space, aim, within, width, work).search()):
            if description not in seen and (subgroup := judge.subgroup(description)):
                waiting.append(subgroup)
            seen.add(description)
        queue = iter(_best_first(waiting))
        if (best := next(filter(known.lacks, queue), None)) is None:
            return
        yield best
        waiting = list(queue)
        known.add(best)


def _thinned(judge: Judge, most: int) -> Floats:
    """Weights under which at most so many rows of a class, and of the others, stand for all. The rest get 0."""
    is_case = judge.scores > (0 if judge.goal.stratum is not None else np.inf)
    parts = [(is_case, most), (~is_case, most)] if is_case.any() else [(~is_case, 2 * most)]
    weights = np.zeros(len(is_case))
    for part, quota in parts:
        rows = np.flatnonzero(part)
        drawn = rows[spread(len(rows), min(quota, len(rows)))]
        weights[drawn] = judge.weights[drawn] * (judge.weights[rows].sum() / judge.weights[drawn].sum())
    return weights


def _best_first(subgroups: Iterable[Subgroup]) -> list[Subgroup]:
    return sorted(subgroups, key=lambda each: (-each.quality, each.cost))


def _sifted(found: list[Subgroup], judges: Mapping[Goal, Judge], work: Work) -> list[Subgroup]:
    """Best first, less those that add nothing in that order, which is not quite the one they were found in."""
    known = {goal: Known(judge) for goal, judge in judges.items()}
    kept: list[Subgroup] = []
    for each in _best_first(found):
        work.check()
        if known[each.goal].lacks(each) and not mirrors(each, kept, judges[each.goal].space):
            known[each.goal].add(each)
            kept.append(each)
    return kept


def _dealt(ranked: list[Subgroup], top: int) -> list[Subgroup]:
    """Every goal's best comes before any goal's second."""
    counts: Counter[Goal] = Counter()
    turns = {}
    for each in ranked:
        counts[each.goal] += 1
        turns[each] = counts[each.goal]
    return sorted(ranked, key=turns.__getitem__)[:top]
