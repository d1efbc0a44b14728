"""A scorecard's lines, gathered by the columns that they read."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from inductdb.exporters.html.charts import Frame, Point, Scale
from inductdb.models import Line, Scorecard

_HEIGHT = 70
_MARGIN = 0.15  # of the distance between the outermost thresholds, shown beyond them


class Group(NamedTuple):
    columns: tuple[str, ...]
    lines: dict[int, Line]  # by number
    curve: list[Point]  # the sum of the lines along their one column of numbers, if that tells more than they do
    frame: Frame | None


def by_column(card: Scorecard) -> list[Group]:
    """START, and then the weightiest first. All curves have one scale of points."""
    groups: dict[frozenset[str], dict[int, Line]] = defaultdict(dict)
    for number, line in enumerate(card.lines):
        groups[frozenset(line.columns)][number] = line
    ordered = sorted(groups.values(), key=lambda lines: (0 not in lines, -sum(abs(e.most) for e in lines.values())))
    curves = [_curve(card, list(lines.values())) for lines in ordered]
    up = Scale.around([0, *(points for curve in curves for _, points in curve)])
    frames = [Frame(Scale(curve[0][0], curve[-1][0]), up, _HEIGHT) if curve else None for curve in curves]
    return [
        Group(next(iter(lines.values())).columns, lines, curve, frame)
        for lines, curve, frame in zip(ordered, curves, frames, strict=True)
    ]


def _curve(card: Scorecard, lines: Sequence[Line]) -> list[Point]:
    columns, tests = lines[0].columns, [test for line in lines for test in line.condition]
    if len(columns) != 1 or not card.used[columns[0]].domain.numeric:
        return []
    # Single values have no width.
    if any(test.term.weights or test.is_exact or test.operator in ("=", "<>", "IN", "NOT IN") for test in tests):
        return []
    ends = {float(str(each)) for test in tests for each in test.operands}
    ends |= {end for line in lines if line.slope for end in (line.slope.low, line.slope.high)}
    edges = sorted(end for end in ends if abs(end) < 1e150)
    if len(edges) < 2 or len(lines) < 2:
        return []
    margin = _MARGIN * (edges[-1] - edges[0])
    stretches = pairwise([edges[0] - margin, *edges, edges[-1] + margin])
    return [
        (x, sum(_added(line, x, (low + high) / 2) for line in lines)) for low, high in stretches for x in (low, high)
    ]


def _added(line: Line, x: float, within: float) -> float:
    """What a line adds as x is neared from within a stretch between thresholds."""
    if line.slope:
        return line.points * (min(max(x, line.slope.low), line.slope.high) - line.slope.low)
    return line.points * all(test.accepts(within, test.operands) for test in line.condition)
