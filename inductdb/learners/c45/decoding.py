"""Turning the tree in arrays into a model's nodes, whose tests use the user's values and not ranks."""

from dataclasses import dataclass, replace

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.thresholds import threshold_between
from inductdb.learners.c45.traversal import (
    ATTRIBUTE,
    FIRST_CHILD,
    LABEL,
    N_CHILDREN,
    NO_LABEL,
    RANK,
    RANK_ABOVE,
    RANK_BELOW,
    TreeArrays,
)
from inductdb.models import Condition, Node, Term, Test
from inductdb.models.conditions import membership


@dataclass(frozen=True)
class Decoder:
    dataset: Dataset
    distinct_values: list[Floats]  # for each attribute, the value of each rank
    tree: TreeArrays

    def decode(self, index: int = 0, parent_label: int = 0) -> Node:
        """Return the subtree under a node. A node without rows predicts its parent's class."""
        node = self.tree.nodes[index]
        label = parent_label if node[LABEL] == NO_LABEL else int(node[LABEL])
        first, stop = node[FIRST_CHILD], node[FIRST_CHILD] + node[N_CHILDREN]
        children = [self.decode(child, label) for child in range(first, stop)]
        if not children:
            return Node((), self.dataset.target.values[label])
        groups = _group_equal_leaves(children)
        if len(groups) == 1:
            return Node((), children[0].label)
        heaviest = int(self.tree.weights[first:stop].argmax())
        conditions = self._conditions(node, self.tree.nodes[first:stop, RANK], groups, heaviest)
        branches = (
            replace(children[group[0]], condition=condition)
            for group, condition in zip(groups, conditions, strict=True)
        )
        return Node((), self.dataset.target.values[label], tuple(branches))

    def _conditions(self, node: Ints, branch_ranks: Ints, groups: list[list[int]], heaviest: int) -> list[Condition]:
        """Return the condition of each group of branches. The heaviest branch also takes missing and unseen values."""
        attribute, values = self.dataset.attributes[node[ATTRIBUTE]], self.distinct_values[node[ATTRIBUTE]]
        term = Term.of(attribute.name)
        if not attribute.nominal:
            gap = values[node[RANK_BELOW] : node[RANK_ABOVE] + 1]
            threshold = attribute.value_at(threshold_between(gap[0], gap[-1], attribute, avoided=gap))
            return [(Test(term, "<=", (threshold,), heaviest == 0),), (Test(term, ">", (threshold,), heaviest == 1),)]
        conditions = []
        for group in groups:
            takes_rest = heaviest in group
            listed_ranks = np.delete(branch_ranks, group) if takes_rest else branch_ranks[group]
            listed_values = tuple(attribute.values[int(category)] for category in values[listed_ranks])
            conditions.append(membership(term, listed_values, negated=takes_rest, or_null=takes_rest))
        return conditions


def _group_equal_leaves(children: list[Node]) -> list[list[int]]:
    """Return the indexes of the children in groups. Leaves of one class share a group, and each subtree has its own."""
    groups: dict[object, list[int]] = {}
    for branch, child in enumerate(children):
        key = ("subtree", branch) if child.children else ("leaf", child.label)
        groups.setdefault(key, []).append(branch)
    return list(groups.values())
