"""Whether a scorecard's points follow its columns' trends."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.conditions import Test
from inductdb.models.lines import Line
from inductdb.models.ranks import accepted_ranks
from inductdb.models.spelling import Value


def follows_trend(lines: Sequence[Line], attribute: Attribute) -> bool:
    """Lines that differ only in their tests of the column are judged together, so bands of it may stand apart."""
    own = [line for line in lines if attribute.name in line.columns]
    groups: dict[frozenset[Test], list[Line]] = defaultdict(list)
    for line in own:
        if any(test.term.weights and attribute.name in test.term.columns for test in line.condition):
            if not _sum_follows(line, attribute):
                return False
        elif not line.slope:
            groups[frozenset(test for test in line.condition if test.term.column != attribute.name)].append(line)
    changes = [change for group in groups.values() for change in _steps(group, attribute)]
    return all(change * attribute.trend >= 0 for change in (*changes, *_gradients(own)))


def _sum_follows(line: Line, attribute: Attribute) -> bool:
    """Whether each test on the column can only switch the line in the direction that its points call for."""
    for test in line.condition:
        weights = zip(test.term.columns, test.term.weights or (1.0,), strict=True)
        direction = attribute.trend * line.points * sum(weight for name, weight in weights if name == attribute.name)
        allowed = (">", ">=") if direction > 0 else ("<", "<=")
        if direction and test.operator not in (*allowed, "IS NULL", "IS NOT NULL"):
            return False
    return True


def _steps(lines: Sequence[Line], attribute: Attribute) -> Iterator[Fraction]:
    """How the points of some lines change from each stretch of a column to the next."""
    own = [tuple(test for test in line.condition if test.term.column == attribute.name) for line in lines]
    if attribute.declared_order:
        accepted = [accepted_ranks(tests, attribute) for tests in own]
        verdicts = [[value in each for each in accepted] for value in attribute.declared_order]
    else:
        bounds: list[Value] = sorted({operand for tests in own for test in tests for operand in test.operands})
        ranks = {bound: rank for rank, bound in enumerate(bounds)}
        verdicts = [
            [all(test.accepts(probe, tuple(map(ranks.get, test.operands))) for test in tests) for tests in own]
            for probe in _probes(bounds, attribute)
        ]
    totals = [sum(_exact(line) for line, applies in zip(lines, each, strict=True) if applies) for each in verdicts]
    return (Fraction(after - before) for before, after in pairwise(totals))


def _probes(bounds: list[Value], attribute: Attribute) -> Iterator[float]:
    """The rank of each bound, and one for each gap that holds a value."""
    yield -0.5
    for rank, bound in enumerate(bounds):
        yield rank
        is_countable = attribute.domain in (Domain.INTEGER, Domain.DATE) and rank + 1 < len(bounds)
        if not is_countable or attribute.position(bounds[rank + 1]) > attribute.position(bound) // 1 + 1:
            yield rank + 0.5


def _gradients(lines: Sequence[Line]) -> Iterator[Fraction]:
    """The points for a unit, between each two ends of the slopes."""
    slopes = [(line.slope, _exact(line)) for line in lines if line.slope]
    for end in {end for slope, _ in slopes for end in (slope.low, slope.high)}:
        yield Fraction(sum(points for slope, points in slopes if slope.low <= end < slope.high))


def _exact(line: Line) -> Fraction:
    return Fraction(repr(line.points))
