"""Smoothing a noisy target with the predictions of a teacher.

A strong search for a small model fits noise. So an ensemble, the teacher, is fitted first, and the small model is
fitted to a mix of the real target and the teacher's predictions. This is a form of knowledge distillation. The teacher
is cross-validated, which also shows how much of the target can be explained at all.
"""

from typing import NamedTuple, Self

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.search import tuning
from inductdb.search.losses import Loss

_MIN_UNEXPLAINED = 1e-9


class TeacherPrediction(NamedTuple):
    means: Floats  # (n_rows,): the prediction for each row
    unexplained: float  # the share of the best constant's loss that the teacher leaves on held-out rows
    log_likelihood_gain: float  # over the best constant, on held-out rows

    @property
    def beats_chance(self) -> bool:
        return self.log_likelihood_gain > tuning.MIN_TEACHER_GAIN

    def mixing_weight(self, per_unexplained: float, maximum: float) -> float:
        """Return the teacher's share of the smoothed target. It grows with the noise, up to a maximum."""
        return min(self.unexplained * per_unexplained, maximum)

    def smooth(self, y: Floats, mixing_weight: float) -> Floats:
        return y + mixing_weight * (self.means - y)


class CVTarget(NamedTuple):
    """A target with its folds. A teacher is fitted once without each fold.

    Its raw predictions have shape (n_folds, n_rows): each of those fits predicts all the rows.
    """

    loss: Loss
    y: Floats  # (n_rows,), scaled as the loss asks
    weights: Floats  # (n_rows,)
    folds: Ints  # (n_rows,)

    @classmethod
    def of(cls, dataset: Dataset, loss: Loss, y: Floats, weights: Floats, seed: int) -> Self:
        return cls(loss, y, weights, dataset.folds(tuning.TEACHER_FOLDS, seed))

    def baseline(self) -> Floats:
        """Return the raw predictions of the best constant."""
        return np.full((tuning.TEACHER_FOLDS, len(self.y)), self.loss.best_constant(self.y, self.weights))

    def held_out_loss(self, raw: Floats) -> float:
        """Return the total loss, with each row predicted by the fit that did not see it."""
        held_out = raw[self.folds, np.arange(len(self.y))]
        return float((self.weights * self.loss.pointwise(self.y, held_out)).sum())

    def prediction(self, raw: Floats) -> TeacherPrediction:
        """Return the average of the fits, and their cross-validated skill."""
        null_loss = self.held_out_loss(self.baseline())
        unexplained = max(self.held_out_loss(raw) / null_loss, _MIN_UNEXPLAINED)
        gain = self.loss.log_likelihood_gain(null_loss, unexplained)
        return TeacherPrediction(self.loss.inverse_link(raw.mean(axis=0)), unexplained, gain)
