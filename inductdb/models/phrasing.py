"""Bounds as people write them, where that selects the same values."""

from collections.abc import Collection, Mapping

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.conditions import Condition, Test, terms_of

_COUNTABLE = (Domain.INTEGER, Domain.DATE)


def plainer(condition: Condition, attributes: Mapping[str, Attribute], flags: Collection[str]) -> Condition:
    tests: list[Test] = []
    for term in terms_of(condition):
        own = tuple(test for test in condition if test.term == term)
        tests += _plainer(own, attributes[term.column], term.column in flags) if term.column else own
    return tuple(tests)


def _plainer(tests: Condition, attribute: Attribute, is_flag: bool) -> Condition:
    """An equality for a column of 0 and 1, and BETWEEN for a band of whole numbers or days."""
    if attribute.trend or any(test.is_exact for test in tests):  # an equality follows no trend
        return tests
    match tests:
        case [Test(term, "<=" | ">" as operator, (0,), or_null)] if is_flag:
            return (Test(term, "=", (0 if operator == "<=" else 1,), or_null),)
        case [Test(term, ">", (below,), or_null), Test(_, "<=", (high,))] if attribute.domain in _COUNTABLE:
            low = attribute.value_at(attribute.position(below) + 1)
            return (Test(term, "=", (high,), or_null) if low == high else Test(term, "BETWEEN", (low, high), or_null),)
    return tests
