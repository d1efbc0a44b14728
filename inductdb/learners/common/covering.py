"""Sequential covering: find the best rule, remove its rows, and go on with the rest."""

from collections.abc import Callable

import numpy as np

from inductdb import limits
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.learners.common.rule_lists import class_totals, with_last_rule
from inductdb.learners.options import RuleOptions
from inductdb.models import Node, RuleFamily
from inductdb.search.selectors import Selector, plainest_condition
from inductdb.work import Work

# Given the rows left, the best rule's selectors, or none to end the list.
RuleSearch = Callable[[Dataset], list[Selector]]


def cover(
    dataset: Dataset, options: RuleOptions, cuts: Cuts, search: RuleSearch, negligible_share: float, work: Work
) -> RuleFamily:
    """Add rules until one class, or a negligible share of the rows, is left."""
    rules: list[Node] = []
    left = np.ones(len(dataset), dtype=np.bool_)
    sought = dataset.n_predicted_classes
    at_first = len(dataset) - class_totals(dataset, left)[sought:].sum()
    while len(rules) < (options.max_rules or limits.RULES) - 1:
        totals = class_totals(dataset, left)
        work.advance(1 - totals[:sought].sum() / at_first)
        if np.count_nonzero(totals) < 2 or totals[:sought].sum() <= negligible_share * at_first:
            break
        remaining = dataset.take(left)
        condition = plainest_condition(search(remaining), remaining, cuts)
        covered = left & matches(condition, dataset)
        if not condition or not covered.any():
            break
        rules.append(Node(condition, dataset.target.values[class_totals(dataset, covered).argmax()]))
        left &= ~covered
    return with_last_rule(rules, dataset, left, options, cuts)
