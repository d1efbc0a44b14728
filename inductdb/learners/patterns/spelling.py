"""From tests in codes to a condition that selects the same rows in rules and in plain SQL."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby

import numpy as np

from inductdb.ees.binning import Bins
from inductdb.ees.index import Ees
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.space import Choice, Description
from inductdb.models import Attribute, Condition, Term, Test
from inductdb.models.conditions import RANGE_OPERATORS, membership
from inductdb.models.ranks import accepted_ranks


def condition_of(description: Description, ees: Ees, with_nan: Collection[str]) -> Condition:
    condition: list[Test] = []
    for place, group in groupby(description, key=lambda choice: choice.attribute):
        attribute, choices = ees.dataset.attributes[place], list(group)[::-1]  # a lower bound comes first
        or_null = all(choice.missing for choice in choices)
        tests = tuple(test for each in choices for test in _tests(each, attribute, ees.bins[place], or_null))
        if attribute.declared_order and any(test.operator in RANGE_OPERATORS for test in tests):
            tests = _listed_ranks(tests, attribute, or_null)
        if attribute.name in with_nan and len(tests) == 1:  # of two, the upper bound turns NaN away
            tests = (_proof_against_nan(tests[0]),)
        condition += tests
    return tuple(condition)


def _tests(choice: Choice, attribute: Attribute, coding: Bins, or_null: bool) -> Condition:
    term = Term.of(attribute.name)
    if coding.thresholds is not None and choice.named:
        bound = attribute.value_at(coding.thresholds[choice.named - 1])
        return (Test(term, ">" if choice.negated else "<=", (bound,), or_null),)
    values = tuple(attribute.values[np.flatnonzero(coding.category_bins == code)[0]] for code in choice.listed)
    return membership(term, values, negated=bool(choice.negated), or_null=or_null)


def _listed_ranks(tests: Condition, attribute: Attribute, or_null: bool) -> Condition:
    """A range of declared values as the list of those inside it, or of those outside if that is shorter."""
    inside = accepted_ranks(tests, attribute)
    outside = tuple(value for value in attribute.declared_order if value not in inside)
    negated = len(inside) > max(len(outside), tuning.MAX_VALUES)
    return membership(tests[0].term, outside if negated else inside, negated=negated, or_null=or_null)


def _proof_against_nan(test: Test) -> Test:
    """To rules NaN is missing, and to SQL it is a number above infinity. These spellings suit both."""
    match test:
        case Test(operator=">", or_null=False):
            return replace(test, operator="BETWEEN", operands=(*test.operands, math.inf))
        case Test(operator="IS NULL"):
            return Test(test.term, ">", (math.inf,), or_null=True)
        case Test(operator="IS NOT NULL"):
            return Test(test.term, "<=", (math.inf,))
    return test
