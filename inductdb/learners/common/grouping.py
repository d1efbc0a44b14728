"""Learning rules for very many classes, one group of classes at a time.

A search counts each rule's rows in each class, so its time grows with the square of the number of classes. Here each
search sees only one group of classes, and all the other classes merged into one.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from inductdb import limits
from inductdb.arrays import Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.rule_lists import majority_class, with_last_rule
from inductdb.learners.options import RuleOptions
from inductdb.models import Node, RuleFamily
from inductdb.work import Work

R = TypeVar("R", bound=RuleOptions)

# The most classes in a group. In a larger group a rule can rely on more of the earlier rules, but the search is slower.
MAX_CLASSES = 100


def fit_in_class_groups(
    fit: Callable[[Dataset, R, Work], RuleFamily], dataset: Dataset, options: R, work: Work
) -> RuleFamily:
    """Call `fit` on each group of classes and join the lists, or just call it once if there are few classes."""
    if np.count_nonzero(dataset.class_counts) <= MAX_CLASSES:
        return fit(dataset, options, work)
    max_rules = options.max_rules or limits.RULES
    rules: list[Node] = []
    uncovered = np.ones(len(dataset), dtype=np.bool_)
    groups = _class_groups(dataset, max_rules)
    for n_done, group in enumerate(groups):
        work.advance(n_done / len(groups))
        if not np.isin(dataset.labels[uncovered], group).any():
            continue
        # The remaining groups share the remaining rules equally. Each list also has an ELSE, which is dropped.
        rules_per_group = (max_rules - 1 - len(rules)) // (len(groups) - n_done)
        group_options = replace(options, max_rules=rules_per_group + 1, otherwise="majority")
        family = fit(_merge_other_classes(dataset, uncovered, group), group_options, work.silent())
        for rule in family.rules:
            if rule.condition and (covered := uncovered & matches(rule.condition, dataset)).any():
                rules.append(Node(rule.condition, majority_class(dataset, covered)))
                uncovered &= ~covered
    return with_last_rule(rules, dataset, uncovered, options, allowed_cuts(options, dataset, work))


def _class_groups(dataset: Dataset, max_rules: int) -> list[Ints]:
    """Return the labels in each group. The rarest classes come first, so that the ELSE gets a common one.

    If there are more classes than rules, only the commonest classes are in any group.
    """
    totals = dataset.class_counts * dataset.class_weights
    n_classes = min(int(np.count_nonzero(totals)), max(max_rules, MAX_CLASSES))
    rarest_first = np.argsort(totals, kind="stable")[-n_classes:]
    return [np.sort(group) for group in np.array_split(rarest_first, math.ceil(n_classes / MAX_CLASSES))]


def _merge_other_classes(dataset: Dataset, rows: Mask, group: Ints) -> Dataset:
    """Return some rows, with all the classes outside a group merged into one last class that borrows a name."""
    target, subset = dataset.target, dataset.take(rows)
    is_other = ~np.isin(np.arange(len(target.values)), group)
    new_label = np.where(is_other, len(group), np.cumsum(~is_other) - 1).astype(np.int32)
    counts = np.bincount(new_label, subset.target.rows)
    mean_costs = np.bincount(new_label, np.multiply(subset.target.rows, target.weights)) / np.maximum(counts, 1)
    merged_target = replace(
        target,
        values=tuple(target.values[label] for label in (*group, is_other.argmax())),
        rows=tuple(map(int, counts)),
        weights=tuple(np.where(counts, mean_costs, 1.0).tolist()),
    )
    labels = new_label[subset.labels]
    order = np.argsort(labels, kind="stable")
    labels = labels[order]
    return replace(
        subset.take(order), target=merged_target, labels=labels, y=labels.astype(np.float64), has_other_class=True
    )
