"""Checking that a scorecard is monotone in a column: that its points only move in the direction of the trend."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.conditions import Condition, Test
from inductdb.models.lines import Line
from inductdb.models.ranks import accepted_values
from inductdb.sql_text import Value


def follows_trend(lines: Sequence[Line], attribute: Attribute) -> bool:
    """Return whether the total of points is sure to follow the attribute's trend. The lines must be additive.

    Lines that differ only in their tests of the column are checked as a group, so each may cover a separate range of
    it. All the slopes form another group. A line that tests the column within a sum must follow the trend by itself.
    """
    name = attribute.name
    relevant = [line for line in lines if name in line.columns]
    slopes = [line.slope for line in relevant if line.slope and line.points]
    if any(value > slope.low and value not in attribute.special for slope in slopes for value in slope.excluded):
        return False  # EXCEPT makes a hole in the slope at a value that is an amount
    groups: dict[frozenset[Test], list[Line]] = defaultdict(list)  # by their tests of other terms
    for line in relevant:
        if any(test.term.is_computed and name in test.term.columns for test in line.condition):
            if not _follows_trend_alone(line, attribute):
                return False
        elif not line.slope:
            groups[frozenset(test for test in line.condition if test.term.column != name)].append(line)
    steps = [step for group in groups.values() for step in _steps(group, attribute)]
    return all(change * attribute.trend >= 0 for change in (*steps, *_gradients(relevant)))


def _follows_trend_alone(line: Line, attribute: Attribute) -> bool:
    """Return whether each test can only switch the line on or off in the direction that its points call for."""
    for test in line.condition:
        direction = attribute.trend * line.points * test.term.weight_of(attribute.name)
        allowed = (">", ">=") if direction > 0 else ("<", "<=")
        if direction and test.operator not in (*allowed, "IS NULL", "IS NOT NULL"):
            return False
    return True


def _steps(lines: Sequence[Line], attribute: Attribute) -> Iterator[Fraction]:
    """Yield the change in the lines' total from each stretch of the column to the next."""
    conditions = [tuple(test for test in line.condition if test.term.column == attribute.name) for line in lines]
    totals = [
        sum(_exact_points(line) for line, holds in zip(lines, conditions_hold, strict=True) if holds)
        for conditions_hold in _evaluate_along(conditions, attribute)
    ]
    return (Fraction(after - before) for before, after in pairwise(totals))


def _evaluate_along(conditions: Sequence[Condition], attribute: Attribute) -> list[list[bool]]:
    """Return, for each stretch of a column from low to high, whether each condition on that column holds there."""
    if attribute.declared_order:
        accepted = [accepted_values(condition, attribute) for condition in conditions]
        return [[value in values for values in accepted] for value in attribute.declared_order]
    bounds: list[Value] = sorted({operand for tests in conditions for test in tests for operand in test.operands})
    ranks = {bound: rank for rank, bound in enumerate(bounds)}

    def holds(condition: Condition, rank: float) -> bool:
        return all(test.accepts(rank, tuple(map(ranks.get, test.operands))) for test in condition)

    return [[holds(condition, rank) for condition in conditions] for rank in _ranks_to_try(bounds, attribute)]


def _ranks_to_try(bounds: list[Value], attribute: Attribute) -> Iterator[float]:
    """Yield the rank of each bound, and a rank halfway for each gap beside one that can hold a value."""
    is_discrete = attribute.domain in (Domain.INTEGER, Domain.DATE)
    yield -0.5
    for rank, bound in enumerate(bounds):
        if bound not in attribute.special:
            yield rank
        if is_discrete and rank + 1 < len(bounds):
            next_whole_value = attribute.position(bound) // 1 + 1
            gap_holds_a_value = attribute.position(bounds[rank + 1]) > next_whole_value
            if not gap_holds_a_value:
                continue
        yield rank + 0.5


def _gradients(lines: Sequence[Line]) -> Iterator[Fraction]:
    """Yield the slopes' total points per unit, just above each value at which a slope begins or ends."""
    slopes = [(line.slope, _exact_points(line)) for line in lines if line.slope]
    for end in {end for slope, _ in slopes for end in (slope.low, slope.high)}:
        yield Fraction(sum(points for slope, points in slopes if slope.low <= end < slope.high))


def _exact_points(line: Line) -> Fraction:
    """Return the points as they are printed, so that 0.1 + 0.2 equals 0.3."""
    return Fraction(repr(line.points))
