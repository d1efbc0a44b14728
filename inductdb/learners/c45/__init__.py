"""C4.5, Release 8: grow by gain ratio, then prune by estimated errors."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from inductdb.ees.examples import Examples, Floats, Ints
from inductdb.learners.c45.gains import new_table
from inductdb.learners.c45.growing import ABOVE, ATTRIBUTE, BELOW, CHILDREN, FIRST, LABEL, RANK, Grove, new_grove, walk
from inductdb.learners.common.thresholds import threshold_between
from inductdb.learners.options import C45Options
from inductdb.models import Condition, Node, Term, Test, Tree
from inductdb.models.conditions import membership
from inductdb.work import Work


def fit(examples: Examples, options: C45Options, work: Work) -> Tree:
    distinct, ranks = [], np.empty(examples.values.shape, dtype=np.int32)
    for attribute, values in enumerate(examples.values):
        # NaN sorts last, so a missing value gets the rank after all others.
        found, ranks[attribute] = np.unique(values, return_inverse=True)
        distinct.append(found[found == found])
    nominal = np.array([attribute.nominal for attribute in examples.attributes])
    table = new_table(ranks, np.array(list(map(len, distinct))), nominal, examples, options.small)
    deviations = NormalDist().inv_cdf(1 - options.confidence)
    grove = new_grove(table, examples.class_weights[examples.labels], options.confidence, deviations)
    for pruning in (False, True):
        depth = -1
        while (depth := walk(table, grove, depth, pruning)) >= 0:
            work.check()
    return Tree.of(examples.attributes, examples.target, _Speller(examples, distinct, grove).node(0, 0))


@dataclass(frozen=True)
class _Speller:
    examples: Examples
    distinct: list[Floats]  # the value of each rank
    grove: Grove

    def node(self, at: int, fallback: int) -> Node:
        fields = self.grove.nodes[at]
        label = fallback if fields[LABEL] < 0 else int(fields[LABEL])
        value, branches = self.examples.target.values[label], slice(fields[FIRST], fields[FIRST] + fields[CHILDREN])
        children = [self.node(child, label) for child in range(branches.start, branches.stop)]
        # Sibling leaves of one class become one branch.
        groups: dict[object, list[int]] = {}
        for branch, child in enumerate(children):
            groups.setdefault(branch if child.children else (child.label,), []).append(branch)
        if len(groups) < 2:
            return Node((), children[0].label if children else value)
        heaviest = int(self.grove.loads[branches].argmax())
        conditions = self._conditions(fields, self.grove.nodes[branches, RANK], list(groups.values()), heaviest)
        firsts = (children[own[0]] for own in groups.values())
        pairs = zip(conditions, firsts, strict=True)
        return Node((), value, tuple(Node(condition, child.label, child.children) for condition, child in pairs))

    def _conditions(self, fields: Ints, ranks: Ints, groups: list[list[int]], heaviest: int) -> list[Condition]:
        """The test for each group of a node's branches. The heaviest takes missing and unseen values too."""
        attribute, values = self.examples.attributes[fields[ATTRIBUTE]], self.distinct[fields[ATTRIBUTE]]
        term = Term.of(attribute.name)
        if not attribute.nominal:
            gap = values[fields[BELOW] : fields[ABOVE] + 1]
            threshold = attribute.value_at(threshold_between(gap[0], gap[-1], attribute.domain, gap))
            return [(Test(term, sign, (threshold,), side == heaviest),) for side, sign in enumerate(("<=", ">"))]
        conditions = []
        for own in groups:
            catches = heaviest in own
            named = (attribute.values[int(each)] for each in values[np.delete(ranks, own) if catches else ranks[own]])
            conditions.append(membership(term, tuple(named), negated=catches, or_null=catches))
        return conditions
