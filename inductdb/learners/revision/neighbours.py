"""The conditions that the search tries: edits of a given condition, and new ones that are grown from residuals."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.evaluate import matches, term_attribute
from inductdb.learners.revision import tuning
from inductdb.learners.revision.best_test import BestTests
from inductdb.models import Attribute, Condition, Test, terms_of
from inductdb.models.conditions import RANGE_OPERATORS, membership
from inductdb.models.ranks import accepted_values

_COMPARISONS = ("<", "<=", ">", ">=")


def with_bare_ranges(condition: Condition, finder: BestTests) -> Condition:
    """Return a condition without the tests that only keep special codes out of a range. They go where it goes."""
    with_ranges = {test.term for test in condition if test.operator in RANGE_OPERATORS}
    return tuple(
        test
        for test in condition
        if not (test.term in with_ranges and test.operator in ("<>", "NOT IN") and _names_only_codes(test, finder))
    )


def _names_only_codes(test: Test, finder: BestTests) -> bool:
    return set(test.operands) <= set(term_attribute(test.term, finder.dataset).special)


def edits_of(condition: Condition, rows: Ints, gains: Floats, finder: BestTests) -> Iterator[tuple[int, Condition]]:
    """Yield the index of a test and the tests to put in its place. The index after the last test adds tests.

    `gains` has what each of the `rows` gains if the condition covers it.
    """
    passed = [matches(finder.without_codes((test,)), finder.dataset, rows) for test in condition]
    n_failed = sum((~passes_test for passes_test in passed), np.zeros(len(rows), dtype=np.int16))
    covered = n_failed == 0
    for index, (test, passes_test) in enumerate(zip(condition, passed, strict=True)):
        passes_others = n_failed == np.where(passes_test, 0, 1)  # no test fails but, possibly, this one
        deciding_rows, deciding_gains = rows[passes_others], gains[passes_others]
        other_terms = terms_of(condition[:index] + condition[index + 1 :])
        # Of equally good edits the first wins, so those that keep the test's own operator come first.
        for adjusted in _adjustments(test, deciding_rows, deciding_gains, finder):
            yield index, adjusted
        yield index, ()
        yield index, finder.best_test(deciding_rows, deciding_gains, other_terms)
        if test.operator in _COMPARISONS and test.term not in other_terms:  # add a bound on the other side
            opposite = replace(test, operator=">" if "<" in test.operator else "<=")
            yield index, (test, *finder.best_bound(opposite, rows[covered], gains[covered]))
    yield len(condition), finder.best_test(rows[covered], gains[covered], terms_of(condition))


def grow_conditions(residuals: Floats, finder: BestTests) -> Iterator[Condition]:
    """Yield ever narrower conditions. Each further test seeks the remaining rows with residuals above their mean."""
    condition: Condition = ()
    rows = np.arange(len(residuals))
    for _ in range(tuning.GROWN_TESTS):
        tests = finder.best_test(rows, residuals[rows] - residuals[rows].mean(), terms_of(condition))
        rows = rows[matches(tests, finder.dataset, rows)]
        if not tests or not len(rows):
            return
        condition += tests
        yield condition


def _adjustments(test: Test, rows: Ints, gains: Floats, finder: BestTests) -> Iterator[Condition]:
    """Yield a test with OR IS NULL toggled, with other values listed, or with one bound dropped or moved."""
    if not test.operands:
        return
    attribute = term_attribute(test.term, finder.dataset)
    yield (replace(test, or_null=not test.or_null),)
    if attribute.nominal:
        yield from _other_lists(test, attribute, finder.value_gains(test.term, rows, gains), finder.max_values)
        return
    if test.operator not in RANGE_OPERATORS and _names_only_codes(test, finder):
        return
    bounds = _as_comparisons(test, attribute)
    for index, bound in enumerate(bounds):
        other_bound = bounds[:index] + bounds[index + 1 :]
        yield other_bound
        within = matches(other_bound, finder.dataset, rows)
        if moved := finder.best_bound(bound, rows[within], gains[within]):
            yield _as_one_test(bounds[:index] + moved + bounds[index + 1 :])


def _other_lists(test: Test, attribute: Attribute, value_gains: Floats, max_values: int | None) -> Iterator[Condition]:
    """Yield a nominal test with some values on the other side.

    Those are the one value that gains most, then all that gain more than their cost, and then the least useful of any
    that exceed `max_values`.
    """
    negated, listed = test.operator in ("<>", "NOT IN"), set(test.operands)
    passes_now = np.array([(value in listed) != negated for value in attribute.values], dtype=np.bool_)
    gains = np.where(passes_now, -value_gains, value_gains)
    best_first = np.argsort(-gains, kind="stable")
    n_too_many = max(len(listed) - max_values, 0) if max_values else 0
    least_useful = [index for index in best_first if attribute.values[index] in listed][:n_too_many]
    for toggled in (best_first[:1], best_first[gains[best_first] > tuning.VALUE_COST], least_useful):
        values = listed ^ {attribute.values[index] for index in toggled}
        staying = tuple(value for value in test.operands if value in values)
        if list(staying) == sorted(staying):
            operands = tuple(sorted(values))
        else:  # a person wrote them in this order
            operands = staying + tuple(value for value in attribute.values if value in values and value not in listed)
        yield membership(test.term, operands, negated=negated, or_null=test.or_null)


def _as_comparisons(test: Test, attribute: Attribute) -> Condition:
    """Return a test of an ordered term as one comparison or two, or nothing if it is no range."""
    if test.operator in _COMPARISONS:
        return (test,)
    if attribute.declared_order:
        accepted = accepted_values((test,), attribute)
    else:
        accepted = test.operands if test.operator in ("=", "BETWEEN") else ()
    if not accepted:
        return ()
    return replace(test, operator=">=", operands=accepted[:1]), replace(test, operator="<=", operands=accepted[-1:])


def _as_one_test(comparisons: Condition) -> Condition:
    if len(comparisons) == 1:
        return comparisons
    low, high = (comparison.operands[0] for comparison in comparisons)
    if low == high:
        return (replace(comparisons[0], operator="=", operands=(low,)),)
    return (replace(comparisons[0], operator="BETWEEN", operands=(low, high)),)
