"""From the tree in arrays to nodes with tests in the user's values."""

from dataclasses import dataclass, replace

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.thresholds import threshold_between
from inductdb.learners.c45.traversal import ABOVE, ATTRIBUTE, BELOW, CHILDREN, FIRST, LABEL, RANK, TreeArrays
from inductdb.models import Condition, Node, Term, Test
from inductdb.models.conditions import membership


@dataclass(frozen=True)
class Decoder:
    dataset: Dataset
    distinct: list[Floats]  # the value of each rank
    tree: TreeArrays

    def subtree(self, at: int = 0, parent_label: int = 0) -> Node:
        fields = self.tree.nodes[at]
        label = parent_label if fields[LABEL] < 0 else int(fields[LABEL])
        first, stop = fields[FIRST], fields[FIRST] + fields[CHILDREN]
        children = [self.subtree(child, label) for child in range(first, stop)]
        if not children:
            return Node((), self.dataset.target.values[label])
        groups = _joined_leaves(children)
        if len(groups) == 1:
            return Node((), children[0].label)
        heaviest = int(self.tree.loads[first:stop].argmax())
        conditions = self._conditions(fields, self.tree.nodes[first:stop, RANK], groups, heaviest)
        branches = (
            replace(children[group[0]], condition=condition)
            for group, condition in zip(groups, conditions, strict=True)
        )
        return Node((), self.dataset.target.values[label], tuple(branches))

    def _conditions(self, fields: Ints, ranks: Ints, groups: list[list[int]], heaviest: int) -> list[Condition]:
        """The test for each group of a node's branches. The heaviest takes missing and unseen values too."""
        attribute, values = self.dataset.attributes[fields[ATTRIBUTE]], self.distinct[fields[ATTRIBUTE]]
        term = Term.of(attribute.name)
        if not attribute.nominal:
            gap = values[fields[BELOW] : fields[ABOVE] + 1]
            threshold = attribute.value_at(threshold_between(gap[0], gap[-1], attribute, gap))
            return [(Test(term, sign, (threshold,), side == heaviest),) for side, sign in enumerate(("<=", ">"))]
        conditions = []
        for group in groups:
            takes_rest = heaviest in group
            named_ranks = np.delete(ranks, group) if takes_rest else ranks[group]
            named = tuple(attribute.values[int(each)] for each in values[named_ranks])
            conditions.append(membership(term, named, negated=takes_rest, or_null=takes_rest))
        return conditions


def _joined_leaves(children: list[Node]) -> list[list[int]]:
    """The branches in groups: leaves of one class together, and each subtree alone."""
    groups: dict[object, list[int]] = {}
    for branch, child in enumerate(children):
        groups.setdefault(branch if child.children else (child.label,), []).append(branch)
    return list(groups.values())
