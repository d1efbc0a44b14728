"""Writing a subgroup as a condition that selects the same rows in a rule and in a plain WHERE clause."""

import math
from dataclasses import replace
from itertools import groupby

from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.space import SearchSpace
from inductdb.models import Attribute, Condition, Test
from inductdb.models.conditions import RANGE_OPERATORS, membership
from inductdb.models.ranks import accepted_values
from inductdb.search.binned_tests import BinnedTest, Conjunction, to_condition


def pattern_condition(conjunction: Conjunction, space: SearchSpace) -> Condition:
    condition: list[Test] = []
    for index, group in groupby(conjunction, key=lambda test: test.attribute):
        attribute, (first, *second) = space.dataset.attributes[index], group
        if second:  # a lower and an upper bound
            tests = to_condition(space.ees, BinnedTest(index, first.bins & second[0].bins))
        else:
            tests = to_condition(space.ees, first, negated=bool(space.form(first).negated))
        if attribute.declared_order and tests[0].operator in RANGE_OPERATORS:
            tests = _as_list(tests, attribute)
        if attribute.name in space.with_nan and len(tests) == 1:  # of two bounds, the upper one excludes NaN
            tests = (_safe_for_nan(tests[0]),)
        condition += tests
    return tuple(condition)


def _as_list(bounds: Condition, attribute: Attribute) -> Condition:
    """Write a range of an ENUM as the list of the values inside it, or of those outside if that is much shorter."""
    inside = accepted_values(bounds, attribute)
    outside = tuple(value for value in attribute.declared_order if value not in inside)
    negated = len(inside) > max(len(outside), tuning.MAX_VALUES)
    return membership(bounds[0].term, outside if negated else inside, negated=negated, or_null=bounds[0].or_null)


def _safe_for_nan(test: Test) -> Test:
    """To a rule NaN is missing, and to SQL it is a number above infinity. Return a form that both read alike."""
    match test:
        case Test(operator=">", or_null=False):
            return replace(test, operator="BETWEEN", operands=(*test.operands, math.inf))
        case Test(operator="IS NULL"):
            return Test(test.term, ">", (math.inf,), or_null=True)
        case Test(operator="IS NOT NULL"):
            return Test(test.term, "<=", (math.inf,))
    return test
