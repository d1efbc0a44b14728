"""Columns that ORDERED ranks. SQL compares text in the same order, but not an ENUM that is read as text."""

from collections.abc import Mapping
from dataclasses import replace

from inductdb.models.attributes import Attribute
from inductdb.models.conditions import RANGE_OPERATORS, Condition, Test, membership, terms_of
from inductdb.models.spelling import Value


def as_stored(attribute: Attribute) -> Attribute:
    """A ranked ENUM is nominal again, and ranked text needs no list of values."""
    if not attribute.is_ranked:
        return attribute
    return replace(attribute, nominal=bool(attribute.declared_order), values=tuple(sorted(attribute.declared_order)))


def with_listed_ranks(condition: Condition, ranked: Mapping[str, Attribute]) -> Condition:
    """A condition with each range of declared values as the list of them."""
    tests: list[Test] = []
    for term in terms_of(condition):
        own = tuple(test for test in condition if test.term == term)
        attribute = ranked.get(term.column or "")
        if attribute and attribute.declared_order and any(test.operator in RANGE_OPERATORS for test in own):
            or_null = all(test.accepts_missing for test in own)
            own = membership(term, accepted_ranks(own, attribute), negated=False, or_null=or_null)
        tests += own
    return tuple(tests)


def accepted_ranks(tests: Condition, attribute: Attribute) -> tuple[Value, ...]:
    """The declared values that pass some tests."""
    ranks = {value: rank for rank, value in enumerate(attribute.declared_order)}
    bounds = [(test, tuple(ranks.get(operand, -1) for operand in test.operands)) for test in tests]
    return tuple(value for value, rank in ranks.items() if all(test.accepts(rank, each) for test, each in bounds))
