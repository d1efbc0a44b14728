"""Columns that are ordered only because ORDERED says so, which are called ranked.

SQL compares text in the order that learners use, so a range of text can be stored as it is. But a model reads an ENUM
as text, which loses its declared order. So a range of an ENUM or a boolean is stored as the list of its values.
"""

from collections.abc import Mapping
from dataclasses import replace

from inductdb.models.attributes import Attribute
from inductdb.models.conditions import RANGE_OPERATORS, Condition, Test, membership, terms_of
from inductdb.sql_text import Value


def as_stored(attribute: Attribute) -> Attribute:
    """Return an attribute as a model stores it: a ranked ENUM is nominal again, and ranked text lists no values."""
    if not attribute.is_ranked:
        return attribute
    return replace(attribute, nominal=bool(attribute.declared_order), values=tuple(sorted(attribute.declared_order)))


def with_listed_ranks(condition: Condition, ranked: Mapping[str, Attribute]) -> Condition:
    """Return a condition in which each range of declared values is replaced by the list of them."""
    result: list[Test] = []
    for term in terms_of(condition):
        tests = tuple(test for test in condition if test.term == term)
        attribute = ranked.get(term.column or "")
        if attribute and attribute.declared_order and any(test.operator in RANGE_OPERATORS for test in tests):
            or_null = all(test.accepts_missing for test in tests)
            tests = membership(term, accepted_values(tests, attribute), negated=False, or_null=or_null)
        result += tests
    return tuple(result)


def accepted_values(tests: Condition, attribute: Attribute) -> tuple[Value, ...]:
    """Return the declared values that pass some tests, when values are compared in their declared order."""
    ranks = {value: rank for rank, value in enumerate(attribute.declared_order)}
    ranked_tests = [(test, tuple(ranks.get(operand, -1) for operand in test.operands)) for test in tests]
    return tuple(
        value for value, rank in ranks.items() if all(test.accepts(rank, operands) for test, operands in ranked_tests)
    )
