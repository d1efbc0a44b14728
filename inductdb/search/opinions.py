"""What a teacher expects of each row, and how it fares on the rows that it did not see."""

import math
from typing import NamedTuple, Self

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import stratified_folds
from inductdb.search import tuning

_MIN_LOSS = 1e-9


class Opinion(NamedTuple):
    expected: Floats  # for each row
    unexplained: float  # the share of the target's loss that is left on rows not seen
    evidence: float  # the nats saved on those rows

    @property
    def is_skilled(self) -> bool:
        return self.evidence > tuning.SKILL_NATS

    def trust(self, per_noise: float, most: float) -> float:
        """The share of the way by which amounts move towards what is expected: the noisier, the further."""
        return min(self.unexplained * per_noise, most)

    def smoothed(self, amounts: Floats, trust: float) -> Floats:
        return amounts + trust * (self.expected - amounts)


class Course(NamedTuple):
    """What a teacher learns, once without each fold. Its margins are by the fold left out, and row."""

    amounts: Floats  # 1 and 0 for a chance, and else with a variance of 1
    is_chance: bool  # so that margins are log odds
    folds: Ints

    @classmethod
    def of(cls, dataset: Dataset, amounts: Floats, seed: int, *, is_chance: bool) -> Self:
        return cls(amounts, is_chance, stratified_folds(dataset.labels, tuning.TEACHER_FOLDS, seed))

    def no_opinion(self) -> Floats:
        mean = float(self.amounts.mean())
        return np.full((tuning.TEACHER_FOLDS, len(self.folds)), math.log(mean / (1 - mean)) if self.is_chance else mean)

    def loss(self, margins: Floats) -> float:
        """The mean over the rows, each judged by the model that did not see it."""
        unseen = margins[self.folds, np.arange(len(self.folds))]
        if self.is_chance:
            return float((np.log1p(np.exp(unseen)) - self.amounts * unseen).mean())
        return float(((unseen - self.amounts) ** 2).mean())

    def opinion(self, margins: Floats) -> Opinion:
        rows, loss, null_loss = len(self.folds), self.loss(margins), self.loss(self.no_opinion())
        mean, unexplained = margins.mean(axis=0), max(loss / null_loss, _MIN_LOSS)
        if self.is_chance:
            return Opinion(1 / (1 + np.exp(-mean)), unexplained, rows * (null_loss - loss))
        return Opinion(mean, unexplained, -rows * math.log(unexplained) / 2)
