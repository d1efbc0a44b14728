"""Rules for very many classes, a group of classes at a time.

A search weighs each rule against each class, so its time grows with the square of their number. Here it sees one
group, and all the other classes pooled as the rest.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from inductdb import limits
from inductdb.arrays import Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.rule_lists import class_totals, with_last_rule
from inductdb.learners.options import RuleOptions
from inductdb.models import Node, RuleFamily
from inductdb.work import Work

R = TypeVar("R", bound=RuleOptions)

MAX_CLASSES = 100  # of a group; more let rules lean on more of the earlier ones, in more time


def in_groups(fit: Callable[[Dataset, R, Work], RuleFamily], dataset: Dataset, options: R, work: Work) -> RuleFamily:
    """The rarest classes come first, so that the ELSE is left to a common one."""
    if np.count_nonzero(dataset.class_counts) <= MAX_CLASSES:
        return fit(dataset, options, work)
    max_rules = options.max_rules or limits.RULES
    rules: list[Node] = []
    left = np.ones(len(dataset), dtype=np.bool_)
    groups = _groups(dataset, max_rules)
    for done, group in enumerate(groups):
        work.advance(done / len(groups))
        if not np.isin(dataset.labels[left], group).any():
            continue
        share = (max_rules - 1 - len(rules)) // (len(groups) - done) + 1
        family = fit(
            _pooled(dataset, left, group), replace(options, max_rules=share, otherwise="majority"), work.silent()
        )
        for rule in family.rules:
            if rule.condition and (taken := left & matches(rule.condition, dataset)).any():
                rules.append(Node(rule.condition, dataset.target.values[class_totals(dataset, taken).argmax()]))
                left &= ~taken
    return with_last_rule(rules, dataset, left, options, allowed_cuts(options, dataset, work))


def _groups(dataset: Dataset, max_rules: int) -> list[Ints]:
    """A short list has room for the commonest classes alone."""
    totals = dataset.class_counts * dataset.class_weights
    room = min(int(np.count_nonzero(totals)), max(max_rules, MAX_CLASSES))
    rising = np.argsort(totals, kind="stable")[-room:]
    return [np.sort(group) for group in np.array_split(rising, -(-room // MAX_CLASSES))]


def _pooled(dataset: Dataset, rows: Mask, group: Ints) -> Dataset:
    """Some rows, where all the classes outside a group go by the name of one of them."""
    target, some = dataset.target, dataset.take(rows)
    outside = ~np.isin(np.arange(len(target.values)), group)
    places = np.where(outside, len(group), np.cumsum(~outside) - 1).astype(np.int32)
    counts = np.bincount(places, some.target.rows)
    weights = np.bincount(places, np.multiply(some.target.rows, target.weights)) / np.maximum(counts, 1)
    pooled = replace(
        target,
        values=tuple(target.values[label] for label in (*group, outside.argmax())),
        rows=tuple(map(int, counts)),
        weights=tuple(np.where(counts, weights, 1.0).tolist()),
    )
    order = np.argsort(places[some.labels], kind="stable")
    dataset = Dataset.of_classes(dataset.attributes, pooled, some.X.take(order, axis=1), places[some.labels][order])
    return replace(dataset, has_other_class=True)
