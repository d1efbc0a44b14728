"""AQDT parts classes, so to it each different estimate of a list is a class."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from inductdb.models import Classification, Estimate, Node, RuleFamily, Tree, Value


def as_classes(family: RuleFamily) -> RuleFamily:
    """The list with all the rows of each rule in the class of its estimate."""
    rows: dict[Value, int] = defaultdict(int)
    for rule in family.rules:
        assert rule.label is not None
        rows[rule.label] += family.target.total(rule.counts) if rule.counts else 0
    target = Classification.of(family.target.answer, rows)

    def classed(rule: Node) -> Node:
        taken = rule.counts and family.target.total(rule.counts)
        return replace(rule, counts=rule.counts and tuple(taken if label == rule.label else 0 for label in rows))

    return RuleFamily.of(family.attributes, target, list(map(classed, family.rules)))


def as_estimates(tree: Tree, target: Estimate) -> Tree:
    """A leaf that mixes several rules gives the mean of their estimates."""
    estimates = np.array(tree.target.values, dtype=np.float64)

    def estimated(node: Node) -> Node:
        if not node.shares or not any(node.shares):
            return replace(node, shares=None)
        return replace(node, label=target.shortened(float((estimates * node.shares).sum())), shares=None)

    return replace(tree, target=target, root=tree.root.mapped(estimated))
