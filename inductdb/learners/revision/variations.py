"""Conditions near a given one, and new ones, for rows that each gain or lose by being covered."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.evaluate import matches, passes
from inductdb.learners.revision import tuning
from inductdb.learners.revision.scanning import Scanner
from inductdb.models import Attribute, Condition, Test, terms_of
from inductdb.models.conditions import RANGE_OPERATORS, membership
from inductdb.models.ranks import accepted_ranks


def variations(condition: Condition, rows: Ints, gains: Floats, scanner: Scanner) -> Iterator[tuple[int, Condition]]:
    """Each says which test to replace, and by what. The place past the last adds a test."""
    verdicts = [passes(test, scanner.dataset, rows) for test in condition]
    failures = sum((~verdict for verdict in verdicts), np.zeros(len(rows), dtype=np.int16))
    covered = failures == 0
    for place, (test, verdict) in enumerate(zip(condition, verdicts, strict=True)):
        deciding = failures == ~verdict  # the rows that pass all the other tests
        own, own_gains = rows[deciding], gains[deciding]
        others = terms_of(condition[:place] + condition[place + 1 :])
        # Of equals the first wins, which keeps the test's own operator.
        yield from ((place, tests) for tests in _adjusted(test, own, own_gains, scanner))
        yield from ((place, tests) for tests in [(), scanner.best_test(own, own_gains, others)])
        if test.operator in ("<", "<=", ">", ">=") and test.term not in others:
            opposite = replace(test, operator=">" if "<" in test.operator else "<=")
            yield place, (test, *scanner.best_bound(opposite, rows[covered], gains[covered]))
    yield len(condition), scanner.best_test(rows[covered], gains[covered], terms_of(condition))


def grown(leanings: Floats, scanner: Scanner) -> Iterator[Condition]:
    """Ever narrower conditions, each test keeping the rows that lean more than the mean of those left."""
    condition: Condition = ()
    rows = np.arange(len(leanings))
    for _ in range(tuning.GROWN_TESTS):
        tests = scanner.best_test(rows, leanings[rows] - leanings[rows].mean(), terms_of(condition))
        rows = rows[matches(tests, scanner.dataset, rows)]
        if not tests or not len(rows):
            return
        yield (condition := condition + tests)


def _adjusted(test: Test, rows: Ints, gains: Floats, scanner: Scanner) -> Iterator[Condition]:
    if not test.operands:
        return
    attribute = scanner.attribute(test.term)
    yield (replace(test, or_null=not test.or_null),)
    if attribute.nominal:
        yield from _relisted(test, attribute, scanner.value_gains(test.term, rows, gains), scanner.max_values)
    elif bounds := _bounds(test, attribute):
        for side, bound in enumerate(bounds):
            other = bounds[:side] + bounds[side + 1 :]
            within = matches(other, scanner.dataset, rows)
            yield other
            if moved := scanner.best_bound(bound, rows[within], gains[within]):
                yield _joined(bounds[:side] + moved + bounds[side + 1 :])


def _relisted(test: Test, attribute: Attribute, gains: Floats, most: int | None) -> Iterator[Condition]:
    """With the one value that gains most by changing sides, and with all that pay for it."""
    negated, listed = test.operator in ("<>", "NOT IN"), set(test.operands)
    changes = gains * [-1 if (value in listed) != negated else 1 for value in attribute.values]
    ranking = np.argsort(-changes, kind="stable")
    worst_listed = [each for each in ranking if attribute.values[each] in listed]
    too_many = worst_listed[: max(len(listed) - (most or len(listed)), 0)]
    for toggled in (ranking[:1], ranking[changes[ranking] > tuning.VALUE_NATS], too_many):
        values = listed ^ {attribute.values[each] for each in toggled}
        staying = tuple(value for value in test.operands if value in values)
        added = tuple(value for value in attribute.values if value in values and value not in listed)
        is_sorted = list(staying) == sorted(staying)  # or else someone wrote them so
        spelt = tuple(sorted(values)) if is_sorted else staying + added
        yield membership(test.term, spelt, negated=negated, or_null=test.or_null)


def _bounds(test: Test, attribute: Attribute) -> Condition:
    """A test of an ordered term as one comparison or two, if it is a range."""
    if test.operator in RANGE_OPERATORS and test.operator != "BETWEEN":
        return (test,)
    if attribute.declared_order:
        ends = accepted_ranks((test,), attribute)
    else:
        ends = test.operands if test.operator in ("=", "BETWEEN") else ()
    return (replace(test, operator=">=", operands=ends[:1]), replace(test, operator="<=", operands=ends[-1:])) * bool(
        ends
    )


def _joined(bounds: Condition) -> Condition:
    if len(bounds) == 1:
        return bounds
    low, high = (bound.operands[0] for bound in bounds)
    return (replace(bounds[0], operator="=" if low == high else "BETWEEN", operands=tuple(dict.fromkeys([low, high]))),)
