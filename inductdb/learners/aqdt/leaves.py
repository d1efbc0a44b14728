"""What a leaf predicts when rules with different answers reach it, and how wrong it then is.

This is all that depends on the task. The rest of AQDT separates classes, so each distinct estimate of a list of
numeric rules is handed to it as a class.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inductdb.arrays import Floats
from inductdb.models import Classification, Estimate, Node, RuleFamily, Task
from inductdb.models.node import Counts
from inductdb.models.records import check_type
from inductdb.models.tasks.classification import WeightedRows, by_weight
from inductdb.models.tasks.estimate import MeanCounts
from inductdb.sql_text import Value


class ClassLeaves:
    """A leaf predicts the majority class. Arrays have an element for each class, and a last one for unknown."""

    has_shares = True  # whether a mixed leaf can list the share of each class

    def __init__(self, classes: Sequence[Value]) -> None:
        self.labels: list[Value | None] = [*classes, None]
        self.label_index = {label: index for index, label in enumerate(self.labels)}

    def answer(self, masses: Floats) -> Value | None:
        return self.labels[masses.argmax()]

    def errors(self, counts: Floats, answer: Value | None) -> float:
        """Return the number of rows to which the rules give a different answer."""
        n_agreeing = counts[self.label_index[answer]] if answer in self.label_index else 0
        return float(counts.sum() - n_agreeing)


class EstimateLeaves(ClassLeaves):
    """A leaf predicts the mean of the rules' estimates.

    With `by_distance`, its errors are squared distances from them, scaled by their range. A fidelity counts only exact
    agreement, so that is for a tree that has no fidelity to meet.
    """

    has_shares = False

    def __init__(self, estimates: Sequence[Value], task: Estimate, *, by_distance: bool) -> None:
        super().__init__(estimates)
        self._estimates = np.array(estimates, dtype=np.float64)
        self.task, self._by_distance = task, by_distance

    def answer(self, masses: Floats) -> Value | None:
        if np.count_nonzero(masses) == 1:  # a rule's own estimate is not rounded again
            return super().answer(masses)
        return self.task.round_estimate(float(np.average(self._estimates, weights=masses[:-1])))

    def errors(self, counts: Floats, answer: Value | None) -> float:
        if not self._by_distance or answer is None:
            return super().errors(counts, answer)
        distances = (self._estimates - check_type(answer, float)) / (np.ptp(self._estimates) or 1)
        return float(counts[:-1] @ distances**2)


def total_weight(target: Task, counts: Counts) -> float:
    """Return the rows in some counts, each by its weight and its exposure. The average training row counts as 1."""
    return MeanCounts(*counts).size if target.predicts_number else sum(by_weight(counts))


def estimates_as_classes(family: RuleFamily) -> RuleFamily:
    """Return numeric rules as rules that classify. A rule's class is its estimate, and all its rows have it."""
    rows_by_estimate: dict[Value, int] = defaultdict(int)
    for rule in family.rules:
        assert rule.label is not None
        rows_by_estimate[rule.label] += family.target.total(rule.counts) if rule.counts else 0
    target = Classification.of(family.target.answer, rows_by_estimate)

    def with_class_counts(rule: Node) -> Node:
        if not rule.counts:
            return rule
        n_rows, weight = family.target.total(rule.counts), total_weight(family.target, rule.counts)
        is_own = [estimate == rule.label for estimate in rows_by_estimate]
        return replace(rule, counts=WeightedRows((n_rows * own for own in is_own), (weight * own for own in is_own)))

    return RuleFamily.of(family.attributes, target, [with_class_counts(rule) for rule in family.rules])
