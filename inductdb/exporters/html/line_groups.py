"""A scorecard's lines, gathered by the columns that they read."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from inductdb.exporters.html.charts import Frame, Point, Scale
from inductdb.models import Domain, Line, Scorecard, Test

_HEIGHT = 70
_MARGIN = 0.15  # of the distance between the outermost thresholds, shown beyond them if no rows lie there
_REACH = 2  # such distances beyond them that rows are followed to, lest an outlier flatten the rest
_LEVELS = 10  # and whole numbers, at the least

Ranges = Mapping[str, tuple[float, float]]


class Group(NamedTuple):
    columns: tuple[str, ...]
    lines: dict[int, Line]  # by number
    curve: list[Point]  # the sum of the lines along their one column of numbers, if that tells more than they do
    frame: Frame | None


def by_column(card: Scorecard, ranges: Ranges) -> list[Group]:
    """START, and then the weightiest first. All curves have one scale of points."""
    groups: dict[frozenset[str], dict[int, Line]] = defaultdict(dict)
    for number, line in enumerate(card.lines):
        groups[frozenset(line.columns)][number] = line
    ordered = sorted(groups.values(), key=lambda lines: (0 not in lines, -sum(abs(e.most) for e in lines.values())))
    curves = [_curve(card, list(lines.values()), ranges) for lines in ordered]
    up = Scale.around([0, *(points for curve in curves for _, points in curve)])

    def group(lines: dict[int, Line], curve: list[Point]) -> Group:
        columns = next(iter(lines.values())).columns
        if not curve:
            return Group(columns, lines, curve, None)
        across = Scale(curve[0][0], curve[-1][0], is_whole=card.inputs[columns[0]].domain is Domain.INTEGER)
        return Group(columns, lines, curve, Frame(across, up, _HEIGHT))

    return list(map(group, ordered, curves))


def _curve(card: Scorecard, lines: Sequence[Line], ranges: Ranges) -> list[Point]:
    columns, tests = lines[0].columns, [test for line in lines for test in line.condition]
    if len(columns) != 1 or not card.inputs[columns[0]].domain.numeric:
        return []
    # Single values have no width.
    if any(test.term.weights or test.is_exact or test.operator in ("=", "<>", "IN", "NOT IN") for test in tests):
        return []
    is_whole = card.inputs[columns[0]].domain is Domain.INTEGER
    ends = {end for test in tests for end in _steps(test, is_whole)}
    ends |= {end for line in lines if line.slope for end in (line.slope.low, line.slope.high)}
    edges = sorted(end for end in ends if abs(end) < 1e150)
    if len(edges) < 2 or len(lines) < 2:
        return []
    first, last = edges[0], edges[-1]
    margin = max(_MARGIN * (last - first), float(is_whole))
    left, right = first - margin, last + margin
    if columns[0] in ranges:
        (least, greatest), reach = ranges[columns[0]], max(_REACH * (last - first), _LEVELS * is_whole)
        least, greatest = least - is_whole / 2, greatest + is_whole / 2
        left = max(least, first - reach) if least < first else left
        right = min(greatest, last + reach) if greatest > last else right
    curve = []
    for low, high in pairwise([left, *edges, right]):
        within = round((low + high) / 2) if is_whole else (low + high) / 2
        curve += [(x, sum(_added(line, x, within) for line in lines)) for x in (low, high)]
    return curve


def _steps(test: Test, is_whole: bool) -> Iterator[float]:
    """Where a test's truth changes. For whole numbers that is halfway between two, so that each lies on its level."""
    for place, end in enumerate(float(str(each)) for each in test.operands):
        if not is_whole or math.isinf(end):
            yield end
        elif test.operator in ("<", ">=") or (test.operator, place) == ("BETWEEN", 0):
            yield math.ceil(end) - 0.5
        else:
            yield math.floor(end) + 0.5


def _added(line: Line, x: float, within: float) -> float:
    """What a line adds as x is neared from within a stretch between thresholds."""
    if line.slope:
        return line.points * (min(max(x, line.slope.low), line.slope.high) - line.slope.low)
    return line.points * all(test.accepts(within, test.operands) for test in line.condition)
