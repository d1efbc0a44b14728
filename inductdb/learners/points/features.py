"""The features of a card's lines, in terms of bins."""

from collections.abc import Iterator
from typing import NamedTuple

from inductdb.search.binned_tests import BinnedTest, Conjunction


class Ramp(NamedTuple):
    """A feature that is 0 up to one knot of an attribute, 1 from another, and linear between. It prints as a slope."""

    attribute: int
    low: int  # both are indexes into the attribute's knots
    high: int


# A conjunction has at most one test of each attribute. The empty conjunction is the intercept, START.
Feature = Conjunction | Ramp


class Complexity(NamedTuple):
    """What a feature takes to write down."""

    n_conditions: int  # the attributes that it tests, which count against the budget
    description_length: float  # in nats
    n_extras: int  # the values, bounds and OR IS NULLs in its tests, apart from the first of each test
    required_sign: int  # the sign that MONOTONE requires of its coefficient, or 0


def with_test(conjunction: Conjunction, test: BinnedTest) -> Conjunction:
    """Return a conjunction with one more test. Two tests of one attribute become their intersection."""
    others = []
    for existing in conjunction:
        if existing.attribute == test.attribute:
            test = BinnedTest(test.attribute, test.bins & existing.bins)
        else:
            others.append(existing)
    return tuple(sorted([*others, test]))


def without_each_test(conjunction: Conjunction) -> Iterator[Conjunction]:
    """Yield the conjunction without its first test, then without its second, and so on."""
    return (conjunction[:index] + conjunction[index + 1 :] for index in range(len(conjunction)))


def is_conjunction(feature: Feature) -> bool:
    """Return whether a feature has several tests."""
    return not isinstance(feature, Ramp) and len(feature) > 1
