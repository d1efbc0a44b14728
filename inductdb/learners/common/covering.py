"""Sequential covering: find the best rule, remove its rows, and go on with the rest."""

from collections.abc import Callable

import numpy as np

from inductdb import limits
from inductdb.ees.evaluate import matches
from inductdb.ees.examples import Examples
from inductdb.ees.index import Cuts
from inductdb.learners.common.rule_lists import class_totals, with_last_rule
from inductdb.learners.common.selectors import Selector, condition_of
from inductdb.learners.options import RuleOptions
from inductdb.models import Node, RuleFamily
from inductdb.work import Work

# Given the rows left, the best rule's selectors, or none to end the list.
RuleSearch = Callable[[Examples], list[Selector]]


def cover(
    examples: Examples, options: RuleOptions, cuts: Cuts, search: RuleSearch, negligible_share: float, work: Work
) -> RuleFamily:
    """Add rules until one class, or a negligible share of the rows, is left."""
    rules: list[Node] = []
    left = np.ones(len(examples), dtype=np.bool_)
    sought = examples.sought_classes
    at_first = len(examples) - class_totals(examples, left)[sought:].sum()
    while len(rules) < (options.max_rules or limits.RULES) - 1:
        totals = class_totals(examples, left)
        work.advance(1 - totals[:sought].sum() / at_first)
        if np.count_nonzero(totals) < 2 or totals[:sought].sum() <= negligible_share * at_first:
            break
        remaining = examples.take(left)
        condition = condition_of(search(remaining), remaining, cuts)
        covered = left & matches(condition, examples)
        label = class_totals(examples, covered).argmax()
        if not condition or not covered.any() or label >= sought:
            break
        rules.append(Node(condition, examples.target.values[label]))
        left &= ~covered
    return with_last_rule(rules, examples, left, options, cuts)
