"""Whether a list that a search found says more than chance would, by an honest code length."""

import math
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.chains import ChainResult
from inductdb.learners.anneal.conditions import ATTRIBUTE, accepted_codes
from inductdb.models.tasks.quantity import Quantity

_MIN_SHARE = 1e-12


class Evidence(NamedTuple):
    saved: float  # the nats by which the list shortens the code of the target
    unexplained: float  # the share of the target's uncertainty that it leaves
    stated: float  # the nats that state it

    @property
    def surplus(self) -> float:
        return self.saved - self.stated

    @property
    def pays(self) -> bool:
        """The less a list leaves unexplained, the less it must save: a few clean rows can save little."""
        return self.saved > self.stated * self.unexplained


def evidence_for(result: ChainResult, ees: Ees, simplicity: float) -> Evidence:
    """Rows are not weighted here, since weights add no evidence. A `simplicity` below 1 asks for less of it."""
    dataset, owners = ees.dataset, _owners(result, ees)
    stated = result.price / tuning.TEST_PRICE / max(simplicity, 1)
    if isinstance(dataset.target, Quantity):
        amounts = standardised(dataset)
        means = np.bincount(owners, amounts) / np.maximum(np.bincount(owners), 1)
        unexplained = max(float(((amounts - means[owners]) ** 2).mean()), _MIN_SHARE)
        return Evidence(-len(dataset) * math.log(unexplained) / 2, unexplained, stated)
    classes = len(dataset.class_counts)
    counts = np.bincount(owners * classes + dataset.labels, minlength=len(result.answers) * classes)
    before, after = _entropy(dataset.class_counts[None]), _entropy(counts.reshape(-1, classes))
    return Evidence(before - after, after / before, stated)


def standardised(dataset: Dataset) -> Floats:
    """The amounts with a mean of 0 and a variance of 1. They are scaled twice, so that no square overflows."""
    centred = dataset.y - dataset.y.mean()
    scaled = centred / np.abs(centred).max()
    amounts: Floats = (scaled - scaled.mean()) / scaled.std()
    return amounts


def _entropy(counts: Ints) -> float:
    """The nats that code the classes of some groups of rows, given each group's shares."""
    shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return float(-(counts * np.log(shares)).sum())


def _owners(result: ChainResult, ees: Ees) -> Ints:
    """The position of the rule that takes each row, counting the ELSE."""
    owners = np.full(len(ees.dataset), len(result.tests))
    for position, tests in reversed(list(enumerate(result.tests))):
        verdicts = [accepted_codes(ees, test)[ees.binned[test[ATTRIBUTE]]] for test in tests]
        owners[np.logical_and.reduce(verdicts)] = position
    return owners
