"""One goal's subgroups. Each beam aims at what those found before leave unexplained."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.sampling import evenly_spaced
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.beam import Beam
from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.judging import Judge, Known, Subgroup
from inductdb.learners.patterns.scanning import Aim
from inductdb.learners.patterns.space import Description, Space, packed
from inductdb.work import Work


@dataclass
class Search:
    """Between steps it holds only bitmaps, since there may be a thousand goals."""

    goal: Goal
    goals: int  # how many are searched, which each must allow for
    space: Space
    max_rows: int
    width: int
    found: list[Subgroup] = field(default_factory=list)  # best first
    _waiting: list[Subgroup] = field(default_factory=list)
    _seen: set[Description] = field(default_factory=set)

    def step(self, work: Work) -> bool:
        """Take the best subgroup that adds to those found. False if there is none."""
        judge = Judge(self.goal, self.goals, self.space)
        known = Known(judge, self.found)
        for description in map(judge.pruned, self._candidates(judge, known, work)):
            if description not in self._seen and (subgroup := judge.subgroup(description)):
                self._waiting.append(subgroup)
            self._seen.add(description)
        queue = iter(best_first(self._waiting))
        best = next(filter(known.lacks, queue), None)
        self._waiting = list(queue)
        if best:
            self._insert(best, judge)
        return best is not None

    def _candidates(self, judge: Judge, known: Known, work: Work) -> list[Description]:
        weights = _thinned(judge, self.max_rows)
        excesses = weights * (judge.scores - np.average(judge.scores, weights=judge.weights))
        unit = math.sqrt((excesses**2).sum() / weights.sum())  # in which chance gives a sum the variance of its weight
        if not unit:  # the amounts differ by too little to square
            return []
        prior = tuning.PRIOR * float(excesses.max() / unit) ** 2
        aim = Aim(weights + 1j * (weights * known.residuals() / unit), prior, tuning.THRIFT)
        return Beam(self.space, aim, packed(weights > 0), self.width, work).search()

    def _insert(self, subgroup: Subgroup, judge: Judge) -> None:
        """If it is better than some that were found before it, each must again add to those above."""
        ranked = best_first([*self.found, subgroup])
        place = ranked.index(subgroup)
        self.found = ranked[:place]
        for each in ranked[place:]:
            if Known(judge, self.found).lacks(each):
                self.found.append(each)


def best_first(subgroups: Iterable[Subgroup]) -> list[Subgroup]:
    return sorted(subgroups, key=lambda each: (-each.quality, each.cost))


def _thinned(judge: Judge, most: int) -> Floats:
    """Weights under which some rows stand for all, and the rest get 0. A class has as many as all the others."""
    everyone = np.arange(len(judge.scores))
    parts = [everyone] if judge.goal.stratum is None else [everyone[judge.scores == score] for score in (0, 1)]
    weights = np.zeros(len(everyone))
    for rows in parts:
        drawn = rows[evenly_spaced(len(rows), min(most // len(parts), len(rows)))]
        weights[drawn] = judge.weights[drawn] * (judge.weights[rows].sum() / judge.weights[drawn].sum())
    return weights
