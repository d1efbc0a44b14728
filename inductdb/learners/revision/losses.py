"""How badly some answers fit the rows, in nats. A class is its place among the classes, and NaN is unknown."""

from abc import ABC, abstractmethod

import numpy as np

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.dataset import Dataset
from inductdb.learners.revision import tuning
from inductdb.models import Quantity
from inductdb.models.tasks.risk import PRIOR_ROWS

_SUREST = 1e-6  # a written risk may be 0 or 1


def packed(rows: Mask) -> Words:
    return np.packbits(np.append(rows, np.zeros(-len(rows) % 64, dtype=np.bool_))).view(np.uint64)


def _planes(labels: Floats | Ints, classes: int) -> Words:
    return np.array([packed(labels == label) for label in range(classes)])


def _counts(taken: Words, planes: Words) -> Floats:
    """For each plane and each rule, the rows that are in both."""
    if len(planes) > len(taken):
        return _counts(planes, taken).T
    return np.array([np.bitwise_count(taken & plane).sum(axis=1) for plane in planes], dtype=np.float64)


class Loss(ABC):
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.weights = dataset, dataset.sample_weight
        self.strata = _planes(dataset.labels, len(dataset.class_weights))
        self.scale = 1.0

    @abstractmethod
    def of_rows(self, answers: Floats) -> Floats: ...

    @abstractmethod
    def leanings(self, answers: Floats) -> list[Floats]:
        """For each way in which answers err, how much each row calls for a change."""

    def source_rows(self, taken: Words) -> Floats:
        rows: Floats = np.einsum("i,ij->j", self.dataset.sampling_factors, _counts(taken, self.strata))
        return rows

    def _temper(self, usual: float, best: Floats) -> None:
        """Among many rows even a trifle is sure, so a nat is never less than a share of what can be explained."""
        explained = (self.of_rows(np.full(len(best), usual)) - self.of_rows(best)).sum()
        self.scale /= max(tuning.EXPLAINED_SHARE * float(explained), 1.0)


class DecisionLoss(Loss):
    """Weighted errors, and a little for each decision against the stored model's, or against a fresh fit's.

    The first spares decisions. The second lends the learner's guard against chance, which mere errors lack.
    """

    def __init__(self, dataset: Dataset, stored: Floats, fresh: Floats) -> None:
        super().__init__(dataset)
        self._advice: list[tuple[float, Floats]] = []
        usual = float((dataset.class_counts * dataset.class_weights).argmax())
        errors, best = min(((self.of_rows(each), each) for each in (stored, fresh)), key=lambda each: each[0].sum())
        unexplained = errors.sum() / self.of_rows(np.full(len(dataset), usual)).sum()
        lightest = float(self.weights.min())
        # Chance moves a sum of errors further where they are heavy.
        heft = (errors * self.weights).sum() / errors.sum() if errors.any() else lightest
        self.scale = 1 / (heft * (tuning.ERRORS_PER_NAT[0] + tuning.ERRORS_PER_NAT[1] * unexplained))
        self._temper(usual, best)
        dissent = tuning.DISSENT_ERRORS * min(unexplained / tuning.NOISY_SHARE, 1.0)
        self._advice = [(tuning.FLIP_ERRORS * lightest, stored), (dissent * lightest, fresh)]
        self._advised = [(price, _planes(advice, len(self.strata))) for price, advice in self._advice]

    def of_rows(self, answers: Floats) -> Floats:
        losses: Floats = self.weights * np.where(
            np.isnan(answers), tuning.UNKNOWN_ERRORS, answers != self.dataset.labels
        )
        for price, advice in self._advice:
            losses += price * ((answers != advice) & ~np.isnan(advice + answers))
        return self.scale * losses

    def of_rules(self, taken: Words) -> Floats:
        """For each rule, the loss of its rows under each class, and last if they are left unknown."""
        weighed = _counts(taken, self.strata).T * self.dataset.class_weights
        advised = np.sum([price * _counts(taken, planes).T for price, planes in self._advised], axis=0)
        total, dissent = weighed.sum(axis=1, keepdims=True), advised.sum(axis=1, keepdims=True)
        losses: Floats = np.hstack([total - weighed + dissent - advised, tuning.UNKNOWN_ERRORS * total])
        return self.scale * losses

    def leanings(self, answers: Floats) -> list[Floats]:
        labels = self.dataset.labels
        missed = np.bincount(labels, self.weights * (answers != labels))
        worst = [label for label in np.argsort(-missed, kind="stable")[: tuning.GROWN_CLASSES] if missed[label]]
        return [self.scale * self.weights * (answers != label) * (labels == label) for label in worst]


class EstimateLoss(Loss):
    """The log loss of a risk, or the squared error of a quantity against the noise that the better model leaves."""

    def __init__(self, dataset: Dataset, stored: Floats, fresh: Floats) -> None:
        super().__init__(dataset)
        self.amounts = dataset.y.astype(np.float64)
        self.mean = float(np.average(self.amounts, weights=self.weights))
        self.is_chance = not isinstance(dataset.target, Quantity)
        self.unit = 1.0 if self.is_chance else float(np.ptp(self.amounts)) or 1.0
        self.centre = 0.0 if self.is_chance else self.mean
        self.levels = (self.amounts - self.centre) / self.unit  # so that no square overflows
        best = min(stored, fresh, key=lambda each: self.of_rows(each).sum())
        if not self.is_chance:
            residuals = self.levels - self._level(best)
            self.scale = 1 / (max(float((residuals**2).mean()), tuning.MIN_NOISE * self.levels.var()) or 1.0)
        self._temper(self.mean, best)
        # A sum of amounts is then a sum of population counts, one for each bit.
        self.steps = 1 if self.is_chance else 2**tuning.AMOUNT_BITS - 1
        self.lowest = 0.0 if self.is_chance else float(self.levels.min())
        whole = np.rint((self.levels - self.lowest) * self.steps).astype(np.int64)
        self.bits = np.array([packed(whole >> bit & 1 == 1) for bit in range(self.steps.bit_length())])

    def of_rows(self, answers: Floats) -> Floats:
        return self._of_groups(self.weights, self.levels, answers)

    def means(self, taken: Words) -> tuple[Floats, Floats]:
        """The weight of each rule's rows, and their mean."""
        weights = np.einsum("i,ij->j", self.dataset.class_weights, _counts(taken, self.strata))
        places = self.dataset.class_weights[-1] * 2.0 ** np.arange(len(self.bits)) / self.steps
        sums = np.einsum("i,ij->j", places, _counts(taken, self.bits))
        return weights, self.centre + self.unit * (self.lowest + sums / np.where(weights, weights, 1))

    def estimates(self, weights: Floats, means: Floats) -> Floats:
        prior = PRIOR_ROWS * len(self.dataset) / sum(self.dataset.target.rows) if self.is_chance else 0.0
        return (weights * means + prior * self.mean) / np.where(weights + prior, weights + prior, 1)

    def of_rules(self, weights: Floats, means: Floats, answers: Floats) -> Floats:
        return self._of_groups(weights, (means - self.centre) / self.unit, answers)

    def leanings(self, answers: Floats) -> list[Floats]:
        residuals = self.weights * (self.levels - self._level(answers))
        pulls = residuals * np.sqrt(self.scale) * (1 if self.is_chance else 0.5)
        return [pulls, -pulls]

    def _level(self, answers: Floats) -> Floats:
        return (np.where(np.isnan(answers), self.mean, answers) - self.centre) / self.unit

    def _of_groups(self, weights: Floats, levels: Floats, answers: Floats) -> Floats:
        """Less what does not depend on the answers, so that it adds up alike over rows and over rules."""
        given = self._level(answers)
        if not self.is_chance:
            return self.scale * weights * given * (given / 2 - levels)
        given = given.clip(_SUREST, 1 - _SUREST)
        losses: Floats = -self.scale * weights * (levels * np.log(given) + (1 - levels) * np.log1p(-given))
        return losses
