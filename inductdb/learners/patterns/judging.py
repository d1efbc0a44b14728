"""Whether a subgroup is worth showing: it is significant, each test matters, and it adds to those above it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inductdb.arrays import Floats, Words
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.significance import bernstein, surprise
from inductdb.learners.patterns.space import Description, Space, packed, size, without


@dataclass(frozen=True, eq=False)
class Subgroup:
    goal: Goal
    description: Description
    rows: Words
    size: int
    cost: float  # in nats, of having searched for it
    quality: float  # sqrt(share) * (mean - overall mean)


class Judge:
    """Tests count the rows at hand. Qualities weigh them as the source's rows that they stand for."""

    def __init__(self, goal: Goal, goals: int, space: Space) -> None:
        dataset = space.dataset
        self.goal, self.space, self._goal_cost = goal, space, math.log(goals)
        scores = goal.scores(dataset)
        self.scores = goal.tamed(scores)
        self.weights: Floats = dataset.source_rows
        self._marks = np.array([space.rows(()), *(packed(scores > level) for level in goal.levels)])
        self._everyone = self._counts(space.rows(()))
        self._shares = self.weights / self.weights.sum()
        self._excesses = self._shares * (scores - (self._shares * scores).sum())

    def pruned(self, description: Description) -> Description:
        """Without the tests that turn away rows no poorer than the best of so many tests would by chance."""
        while len(description) > 1:
            inside = self._counts(self.space.rows(description))
            margin, weakest = min(
                (
                    surprise(inside, self._counts(self.space.rows(without(description, each)))) - self.space.cost(each),
                    each,
                )
                for each in description
            )
            if margin >= -math.log(tuning.TEST_LEVEL):
                break
            description = without(description, weakest)
        return description

    def subgroup(self, description: Description) -> Subgroup | None:
        """A description's subgroup, if that is significant."""
        rows, cost = self.space.rows(description), self.space.total_cost(description) + self._goal_cost
        if surprise(self._counts(rows), self._everyone) - cost < -math.log(tuning.LEVEL):
            return None
        members = np.flatnonzero(self.space.mask(rows))
        quality = float(self._excesses[members].sum() / math.sqrt(self._shares[members].sum()))
        return Subgroup(self.goal, description, rows, len(members), cost, quality) if quality > 0 else None

    def _counts(self, rows: Words) -> list[int]:
        counts: list[int] = np.bitwise_count(self._marks & rows).sum(axis=1).tolist()
        return counts


class Known:
    """What some subgroups of one goal say: each row is expected to be like those that share its first subgroup."""

    def __init__(self, judge: Judge, subgroups: Sequence[Subgroup]) -> None:
        self._judge, self._subgroups = judge, subgroups
        self._cells = np.zeros(len(judge.scores), dtype=np.intp)  # 0 for a row in no subgroup
        for cell, subgroup in enumerate(reversed(subgroups), 1):
            self._cells[judge.space.mask(subgroup.rows)] = cell
        self._rows = np.bincount(self._cells).clip(min=1)
        self._mean, self._means = float(judge.scores.mean()), np.bincount(self._cells, judge.scores) / self._rows
        deviations = judge.scores - self._means[self._cells]
        self._variances, self._reach = np.bincount(self._cells, deviations**2) / self._rows, float(deviations.max())

    def residuals(self) -> Floats:
        scores, weights = self._judge.scores, self._judge.weights
        means = np.bincount(self._cells, weights * scores) / np.bincount(self._cells, weights).clip(min=1)
        residuals: Floats = scores - means[self._cells]
        return residuals

    def lacks(self, subgroup: Subgroup) -> bool:
        """Whether a subgroup is unlike each of these, and richer than they explain: a stratified test."""
        if any(overlap(subgroup.rows, each.rows) > tuning.MAX_OVERLAP for each in self._subgroups):
            return False
        if not self._subgroups:
            return True
        members = np.flatnonzero(self._judge.space.mask(subgroup.rows))
        inside = np.bincount(self._cells[members], minlength=len(self._rows))
        total = self._judge.scores[members].sum()
        excess = float(total - (inside * self._means).sum())
        if excess < tuning.NEW_SHARE * (total - len(members) * self._mean):
            return False
        variance = float((inside * (1 - inside / self._rows) * self._variances).sum())
        return bernstein(excess, variance, self._reach) >= tuning.NEW_COST * subgroup.cost - math.log(tuning.LEVEL)


def overlap(one: Words, other: Words) -> float:
    """Jaccard's index."""
    return size(one & other) / size(one | other)


def mirrors(subgroup: Subgroup, others: Sequence[Subgroup], space: Space) -> bool:
    """Whether it is little else than the rows that one of the others leaves."""
    least = len(space.dataset) - subgroup.size / tuning.MAX_MIRRORING  # a smaller one leaves too many
    complements = (space.rows(()) ^ each.rows for each in others if each.size > least)
    return any(overlap(subgroup.rows, each) > tuning.MAX_MIRRORING for each in complements)
