"""With very many classes, the leaves of a decision tree compete with the annealed list.

Each class then has few rows, which can hardly pay for a rule of their own, or place its bounds. A tree shares each
threshold among many classes.
"""

import numpy as np

from inductdb import limits
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import predict
from inductdb.learners import c45
from inductdb.learners.anneal import tuning
from inductdb.learners.options import AnnealOptions, C45Options
from inductdb.models import Node, RuleFamily
from inductdb.work import Work


def or_tree_leaves(annealed: RuleFamily, dataset: Dataset, options: AnnealOptions, work: Work) -> RuleFamily:
    """Return a rule for each leaf of a C4.5 tree if that is the better list, and otherwise the annealed one."""
    # The tree knows nothing of these options.
    is_constrained = any([options.cuts, options.max_conditions, options.min_rows, options.max_values])
    if is_constrained or options.otherwise != "majority":
        return annealed
    tree = c45.fit(dataset, C45Options(max_leaves=min(options.max_rules or limits.RULES, limits.LEAVES)), work)
    # The leaves hold every row once, so the largest can be the ELSE.
    *others, largest = sorted(tree.flat_rules, key=lambda leaf: tree.part_rows[leaf.number] or 0)
    rules = [Node(leaf.condition, leaf.label) for leaf in reversed(others) if leaf.label != largest.label]
    leaves = RuleFamily.of(dataset.attributes, dataset.target, [*rules, Node((), largest.label)])

    def score(family: RuleFamily) -> float:
        weights = dataset.class_weights[dataset.labels]
        errors = float(np.sum(weights * (predict(family, dataset) != dataset.labels)) / weights.mean())
        return errors + options.simplicity * tuning.ERRORS_PER_CONDITION * (family.conditions or 0)

    return min(annealed, leaves, key=score)
