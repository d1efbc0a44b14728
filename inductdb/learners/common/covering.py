"""Sequential covering: find the best rule, remove the rows that it covers, and repeat on the rest."""

from collections.abc import Callable

import numpy as np

from inductdb import limits
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.learners.common.rule_lists import class_totals, majority_class, with_last_rule
from inductdb.learners.options import RuleOptions
from inductdb.models import Node, RuleFamily
from inductdb.search.selectors import Selector, plainest_condition
from inductdb.work import Work

# Takes the rows that are still uncovered, and returns the selectors of the best rule. An empty list ends the covering.
RuleSearch = Callable[[Dataset], list[Selector]]


def sequential_covering(
    dataset: Dataset, options: RuleOptions, cuts: Cuts, find_rule: RuleSearch, negligible_share: float, work: Work
) -> RuleFamily:
    """Add rules until the uncovered rows have only one class, or are a negligible share of all rows."""
    rules: list[Node] = []
    uncovered = np.ones(len(dataset), dtype=np.bool_)
    n_predicted = dataset.n_predicted_classes
    initial_weight = len(dataset) - class_totals(dataset, uncovered)[n_predicted:].sum()
    while len(rules) < (options.max_rules or limits.RULES) - 1:  # the last rule needs room too
        totals = class_totals(dataset, uncovered)
        uncovered_weight = totals[:n_predicted].sum()
        work.advance(1 - uncovered_weight / initial_weight)
        if np.count_nonzero(totals) < 2 or uncovered_weight <= negligible_share * initial_weight:
            break
        remaining = dataset.take(uncovered)
        condition = plainest_condition(find_rule(remaining), remaining, cuts)
        covered = uncovered & matches(condition, dataset)
        if not condition or not covered.any():
            break
        rules.append(Node(condition, majority_class(dataset, covered)))
        uncovered &= ~covered
    return with_last_rule(rules, dataset, uncovered, options, cuts)
