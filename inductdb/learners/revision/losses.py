"""The loss of a model's answers on the new rows, in nats, so that it can be weighed against the cost of edits.

An answer is a float: the index of a class, or an estimate as the mean of its loss, or NaN for no answer. That mean is
the estimate itself, except that a duration's is the cumulative hazard at the horizon.

`taken` is always an array of bitmaps, of shape (n_rules, n_words), with the rows that each rule of a list decides.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.bitmaps import pack
from inductdb.ees.dataset import Dataset
from inductdb.jit import ZERO, bit, kernel, popcount
from inductdb.learners.revision import tuning
from inductdb.search.linear import WeightedLoss, combine
from inductdb.search.response import Response

_MARGIN = 1e-6  # a written risk may be 0 or 1, which is scored as if it were this far from that


class AnswerLoss(ABC):
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.nats_per_loss = 1.0  # the nats that one error counts for, or one unit of the task's loss
        self._label_bitmaps = _bitmaps_by_value(dataset.labels, len(dataset.class_weights))

    @abstractmethod
    def of_rows(self, answers: Floats) -> Floats:
        """Return the loss of each row, given its answer."""

    @abstractmethod
    def residuals(self, answers: Floats) -> list[Floats]:
        """Return, for each direction in which the answers could change, how much each row would gain from that."""

    def source_rows(self, taken: Words) -> Floats:
        """Return the number of source rows that each rule decides."""
        return combine(self.dataset.sampling_factors, _count_in_both(self._label_bitmaps, taken))

    def _discount_for_size(self, constant_answer: float, best_answers: Floats) -> None:
        """Lower the weight of the loss if there are very many rows, since those would prove even a negligible change.

        The loss is scaled down so that the best model gains at most 1 / MIN_EXPLAINABLE_SHARE nats over a constant.
        """
        constant_losses = self.of_rows(np.full(len(best_answers), constant_answer))
        explainable = float((constant_losses - self.of_rows(best_answers)).sum())
        self.nats_per_loss /= max(tuning.MIN_EXPLAINABLE_SHARE * explainable, 1.0)


class ClassLoss(AnswerLoss):
    """The weighted errors, plus a little for each row whose class differs from the stored model's or the fresh model's.

    The first addition keeps decisions stable. The second borrows the learner's guard against noise, which a plain count
    of errors lacks. The rows of one class must all weigh the same.
    """

    def __init__(self, dataset: Dataset, stored: Floats, fresh: Floats) -> None:
        """`stored` and `fresh` are those two models' answers for each row."""
        super().__init__(dataset)
        self._references: list[tuple[float, Floats]] = []  # so that `of_rows` counts only errors for now
        majority = float((dataset.class_counts * dataset.class_weights).argmax())
        best = min(stored, fresh, key=lambda answers: self.of_rows(answers).sum())
        errors = self.of_rows(best)
        unexplained = errors.sum() / self.of_rows(np.full(len(dataset), majority)).sum()

        # Luck moves a sum of errors further if the table is noisy, and if the rows in error have high weights.
        lightest = float(dataset.sample_weight.min())
        error_weight = (errors * dataset.sample_weight).sum() / errors.sum() if errors.any() else lightest
        errors_per_nat = tuning.CLEAN_ERRORS_PER_NAT + tuning.NOISY_ERRORS_PER_NAT * unexplained
        self.nats_per_loss = 1 / (error_weight * errors_per_nat)
        self._discount_for_size(majority, best)

        differing_from_fresh = tuning.DIFFERS_FROM_FRESH * min(unexplained / tuning.NOISY_SHARE, 1.0)
        self._references = [(tuning.DIFFERS_FROM_STORED * lightest, stored), (differing_from_fresh * lightest, fresh)]
        self._reference_bitmaps = [
            (weight, _bitmaps_by_value(answers, len(self._label_bitmaps))) for weight, answers in self._references
        ]

    def of_rows(self, answers: Floats) -> Floats:
        errors = np.where(np.isnan(answers), tuning.UNKNOWN_ERROR, answers != self.dataset.labels)
        losses: Floats = self.dataset.sample_weight * errors
        for weight, reference in self._references:
            both_answer = ~np.isnan(reference + answers)
            losses += weight * ((answers != reference) & both_answer)
        return self.nats_per_loss * losses

    def of_rules(self, taken: Words) -> Floats:
        """Return each rule's loss for each class, and last for no answer, in shape (n_rules, n_classes + 1)."""
        correct = _count_in_both(self._label_bitmaps, taken).T * self.dataset.class_weights
        agreeing = np.sum([weight * _count_in_both(rows, taken).T for weight, rows in self._reference_bitmaps], axis=0)
        total = correct.sum(axis=1, keepdims=True)
        by_class = total - correct + agreeing.sum(axis=1, keepdims=True) - agreeing
        losses: Floats = np.hstack([by_class, tuning.UNKNOWN_ERROR * total])
        return self.nats_per_loss * losses

    def residuals(self, answers: Floats) -> list[Floats]:
        """The directions are the classes that are missed most."""
        labels = self.dataset.labels
        errors = self.dataset.sample_weight * (answers != labels)
        missed = np.bincount(labels, errors)
        most_missed = [label for label in np.argsort(-missed, kind="stable")[: tuning.GROWN_CLASSES] if missed[label]]
        return [self.nats_per_loss * errors * (labels == label) for label in most_missed]


class EstimateLoss(AnswerLoss):
    """The loss of a response. A row without an answer is scored with the mean."""

    def __init__(self, dataset: Dataset, response: Response, stored: Floats, fresh: Floats) -> None:
        """`stored` and `fresh` are those two models' answers for each row. The better one shows how noisy y is."""
        super().__init__(dataset)
        self.loss, self._y, self._weights = response.of_source(dataset)
        self.scaling = response.scaling
        self.mean = float(np.average(self.scaling.undo(self._y), weights=self._weights))
        self._constant_terms = self._weights * self.loss.constant_term(self._y)
        self._summands = np.column_stack([self._weights, self._weights * self._y])

        best = min(stored, fresh, key=lambda answers: self.of_rows(answers).sum())
        null_loss = float(self.of_rows(np.full(len(dataset), self.mean)).sum())
        unexplained = float(self.of_rows(best).sum()) / null_loss if null_loss else 1.0
        self.nats_per_loss = 1 / self.loss.dispersion(max(unexplained, tuning.MIN_NOISE))
        self._discount_for_size(self.mean, best)

    @property
    def on_raw_predictions(self) -> WeightedLoss:
        """The same loss, as a function of a card's raw predictions."""
        return WeightedLoss(self.loss, self._y, self.nats_per_loss * self._weights)

    def of_rows(self, answers: Floats) -> Floats:
        variable_terms = self._weights * self.loss.at_means(self._y, self._scaled(answers), _MARGIN)
        return self.nats_per_loss * (variable_terms + self._constant_terms)

    def weights_and_means(self, taken: Words) -> tuple[Floats, Floats]:
        """Return the total weight of each rule's rows, and their weighted mean."""
        weights, sums = totals = np.zeros((2, len(taken)))
        _add_up(taken, self._summands, totals)
        return weights, self.scaling.undo(sums / np.where(weights, weights, 1))

    def of_rules(self, weights: Floats, means: Floats, answers: Floats) -> Floats:
        """Return the loss of each rule's rows, without the part that no answer can change."""
        losses = self.loss.at_means(self.scaling.apply(means), self._scaled(answers), _MARGIN)
        return self.nats_per_loss * weights * losses

    def of_list(self, weights: Floats, means: Floats, answers: Floats) -> float:
        """Return the total loss of rules that together decide all the rows."""
        return float(self.of_rules(weights, means, answers).sum()) + self.nats_per_loss * self._constant_total

    @cached_property
    def _constant_total(self) -> float:
        return float(self._constant_terms.sum())

    def residuals(self, answers: Floats) -> list[Floats]:
        """The directions are up and down."""
        residuals = self._weights * (self._y - self._scaled(answers))
        gains = residuals * np.sqrt(self.nats_per_loss) * tuning.settings_for(self.loss).residual_scale
        return [gains, -gains]

    def _scaled(self, answers: Floats) -> Floats:
        return self.scaling.apply(np.where(np.isnan(answers), self.mean, answers))


@kernel
def _add_up(taken: Words, summands: Floats, totals: Floats) -> None:
    """Add both `summands`, of shape (n_rows, 2), over each rule's rows into `totals`, of shape (2, n_rules)."""
    for rule in range(len(taken)):
        first = second = 0.0
        for word in range(taken.shape[1]):
            rows = taken[rule, word]
            while rows != ZERO:
                below_lowest = (rows - bit(0)) & ~rows
                row = 64 * word + popcount(below_lowest)
                first += summands[row, 0]
                second += summands[row, 1]
                rows &= rows - bit(0)
        totals[0, rule], totals[1, rule] = first, second


def _bitmaps_by_value(values: Floats | Ints, n_values: int) -> Words:
    return np.array([pack(values == value) for value in range(n_values)])


def _count_in_both(first: Words, second: Words) -> Floats:
    """Return the number of rows that each bitmap of `first` shares with each of `second`."""
    if len(first) > len(second):  # the loop in Python runs over the shorter
        return _count_in_both(second, first).T
    return np.array([np.bitwise_count(second & bitmap).sum(axis=1) for bitmap in first], dtype=np.float64)
