"""With very many classes, the leaves of a decision tree compete with the annealed list.

Each class then has so few rows that a rule for it hardly outweighs its penalty, and its bounds are uncertain. A tree
chooses each threshold for many classes at once.
"""

import numpy as np

from inductdb import limits
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import predict, stops
from inductdb.learners import c45
from inductdb.learners.anneal import tuning
from inductdb.learners.options import AnnealOptions, C45Options
from inductdb.models import Node, RuleFamily
from inductdb.work import Work


def better_of_list_and_tree(annealed: RuleFamily, dataset: Dataset, options: AnnealOptions, work: Work) -> RuleFamily:
    """Return a rule for each leaf of a C4.5 tree if that is the better list, and otherwise the annealed one."""
    # The tree knows nothing of these options, nor of special codes.
    is_constrained = any(
        [options.cuts, options.max_conditions, options.min_rows, options.max_values, dataset.missing_fails_all_tests]
    )
    if is_constrained or options.otherwise != "majority":
        return annealed
    tree = c45.fit(dataset, C45Options(max_leaves=min(options.max_rules or limits.RULES, limits.LEAVES)), work)
    # The leaves hold every row once, so the largest can be the ELSE.
    sizes = {node.number: len(rows) for node, rows in stops(tree, dataset)}
    *others, largest = sorted(
        (leaf for leaf in tree.flat_rules if sizes.get(leaf.number)), key=lambda leaf: sizes[leaf.number]
    )
    rules = [Node(leaf.condition, leaf.label) for leaf in reversed(others) if leaf.label != largest.label]
    leaves = RuleFamily.of(dataset.attributes, dataset.target, [*rules, Node((), largest.label)])

    def score(family: RuleFamily) -> float:
        weights = dataset.class_weights[dataset.labels]
        errors = float(np.sum(weights * (predict(family, dataset) != dataset.labels)) / weights.mean())
        return errors + options.simplicity * tuning.ERRORS_PER_CONDITION * (family.conditions or 0)

    return min(annealed, leaves, key=score)
