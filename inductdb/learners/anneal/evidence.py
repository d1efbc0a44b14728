"""Whether a list says more than luck would: does it shorten the code of the real target by more than its own length?

The weights of classes are left out here, because they add no evidence.
"""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Ints
from inductdb.ees.index import Ees
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.chains import ChainResult
from inductdb.search.response import Response
from inductdb.search.selectors import first_matches

_MIN_UNEXPLAINED = 1e-12


class Evidence(NamedTuple):
    log_likelihood_gain: float  # over the ELSE alone
    unexplained: float  # the share of the ELSE's loss that the list leaves
    description_length: float

    @property
    def net_gain(self) -> float:
        return self.log_likelihood_gain - self.description_length

    @property
    def is_sufficient(self) -> bool:
        """The less a list leaves unexplained, the less it must gain, or a few clean rows could never be learned."""
        return self.log_likelihood_gain > self.description_length * self.unexplained


def class_evidence(result: ChainResult, ees: Ees, simplicity: float) -> Evidence:
    dataset, n_classes = ees.dataset, len(ees.dataset.class_counts)
    cells = first_matches(result.selectors(ees), dataset) * n_classes + dataset.labels
    counts = np.bincount(cells, minlength=len(result.answers) * n_classes).reshape(-1, n_classes)
    before, after = _code_length(dataset.class_counts[None]), _code_length(counts)
    return Evidence(before - after, after / before, _description_length(result, simplicity))


def estimate_evidence(result: ChainResult, ees: Ees, response: Response, simplicity: float) -> Evidence:
    loss, y, weights = response.loss, response.y, response.weights
    rule_of_row = first_matches(result.selectors(ees), ees.dataset)
    totals = np.bincount(rule_of_row, weights)
    means = np.bincount(rule_of_row, weights * y) / np.where(totals > 0, totals, 1.0)
    constant = (weights * loss.constant_term(y)).sum()
    before = float((weights * loss.at_means(y, np.full(len(y), np.average(y, weights=weights)))).sum() + constant)
    after = float((weights * loss.at_means(y, means[rule_of_row])).sum() + constant)
    unexplained = max(after / before, _MIN_UNEXPLAINED)
    gain = loss.log_likelihood_gain(before, unexplained)
    return Evidence(gain, unexplained, _description_length(result, simplicity))


def _description_length(result: ChainResult, simplicity: float) -> float:
    """A `simplicity` below 1 asks for less evidence, but one above 1 does not ask for more."""
    return result.penalty / tuning.PENALTY_WEIGHT / max(simplicity, 1)


def _code_length(counts: Ints) -> float:
    """Return the entropy of the classes within groups, times their rows. `counts` has shape (n_groups, n_classes)."""
    shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return float(-(counts * np.log(shares)).sum())
