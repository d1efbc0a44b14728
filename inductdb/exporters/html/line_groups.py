"""Groups a scorecard's bins by the columns that they read, and plots each group's points against its column."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from inductdb.exporters.html.charts import Axes, Point, Scale
from inductdb.exporters.html.evidence import Sample
from inductdb.models import Domain, Line, Scorecard, Test
from inductdb.models.card_bins import Bin

_CURVE_HEIGHT = 70
_SINGLE_VALUE_OPERATORS = ("=", "<>", "IN", "NOT IN")
# A curve extends beyond its outermost thresholds. These two are multiples of the distance between those.
_MARGIN = 0.15  # on a side where no rows lie
_MAX_REACH = 2  # on a side where rows lie; it is limited so that an outlier cannot squeeze the rest
_MIN_WHOLE_REACH = 10  # for whole numbers, the limit is at least this many units

Ranges = Mapping[str, tuple[float, float]]  # the low and high end of the rows' values, by column


class LineGroup(NamedTuple):
    columns: tuple[str, ...]
    bins: dict[int, Bin]  # by their indexes among the card's bins
    share: float  # its part of what all the groups contribute
    curve: list[Point]  # the sum of the lines at each value of their column; empty if there is nothing to plot
    frame: Axes | None
    codes: list[float]  # the column's special codes, which the curve leaves out


def special_codes(card: Scorecard, column: str) -> list[float]:
    """Return the numbers of a column that are no amounts: those under SPECIAL, and those that a slope excepts."""
    attribute = card.inputs[column]
    slopes = [line.slope for line in card.lines if line.slope and line.slope.column == column]
    return sorted({*map(attribute.position, attribute.special), *(code for each in slopes for code in each.excluded)})


def bin_effect(bin_: Bin | Line, card: Scorecard) -> float:
    """Return the most that a bin or a line adds, in points as they are drawn."""
    points = card.form.additive(bin_.points) if card.form.multiplies else bin_.points
    return Line(points, slope=bin_.slope).max_effect


def plotted_lines(card: Scorecard) -> Sequence[Line]:
    """Return the lines with points as they are drawn: a factor as its logarithm, and any others as they are printed."""
    return card.additive_lines if card.form.multiplies else card.lines


def lines_by_columns(card: Scorecard) -> dict[tuple[str, ...], list[int]]:
    """Return the numbers of the lines after START, by the sorted names of the columns that they read."""
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, line in enumerate(card.lines[1:], 1):
        groups[tuple(sorted(line.columns))].append(number)
    return groups


def group_lines(card: Scorecard, sample: Sample) -> list[LineGroup]:
    """Return the groups, the one that contributes most to the rows first. All curves share one vertical scale."""
    numbers, plotted = lines_by_columns(card), plotted_lines(card)
    contributions = sample.contributions or {key: _contribution_by_counts(card, each) for key, each in numbers.items()}
    total = sum(contributions.values()) or 1
    ordered = sorted(numbers, key=lambda key: -contributions[key])
    curves = [_curve(card, [plotted[number] for number in numbers[key]], sample.ranges) for key in ordered]
    y_scale = Scale.around([0, *(points for curve in curves for _, points in curve)])
    y_scale = y_scale._replace(is_logarithmic=card.form.multiplies)

    groups = []
    for key, curve in zip(ordered, curves, strict=True):
        columns, frame = card.lines[numbers[key][0]].columns, None
        if curve:
            x_scale = Scale(curve[0][0], curve[-1][0], is_whole=card.inputs[columns[0]].domain is Domain.INTEGER)
            frame = Axes(x_scale, y_scale, _CURVE_HEIGHT)
        bins = {index: each for index, each in enumerate(card.bins) if tuple(sorted(each.columns)) == key}
        codes = special_codes(card, columns[0]) if curve else []
        groups.append(LineGroup(columns, bins, contributions[key] / total, curve, frame, codes))
    return groups


def _contribution_by_counts(card: Scorecard, numbers: Sequence[int]) -> float:
    """Estimate the standard deviation of some lines' points from their stored counts, for a card without its rows.

    The lines are taken to be independent, and the rows to be spread evenly along a slope.
    """
    plotted, part_rows, variance = plotted_lines(card), card.part_rows, 0.0
    for number in numbers:
        share = min((part_rows[number] or 0) / (part_rows[0] or 1), 1.0)
        variance += plotted[number].max_effect ** 2 * (1 / 12 if plotted[number].slope else share * (1 - share))
    return math.sqrt(variance)


def _curve(card: Scorecard, lines: Sequence[Line], ranges: Ranges) -> list[Point]:
    """Return the vertices of a group's curve. It has one only if several lines set thresholds on one numeric column."""
    columns, tests = lines[0].columns, [test for line in lines for test in line.condition]
    if len(columns) != 1 or not card.inputs[columns[0]].domain.numeric:
        return []
    codes = special_codes(card, columns[0])

    def is_drawable(test: Test) -> bool:
        """A test for single values would have no width in the plot. Special codes are not plotted anyway."""
        picks_amounts = test.operator in _SINGLE_VALUE_OPERATORS and any(value not in codes for value in test.operands)
        return not (test.term.weights or test.is_exact or picks_amounts)

    if not all(map(is_drawable, tests)):
        return []
    is_whole = card.inputs[columns[0]].domain is Domain.INTEGER
    breakpoints = {
        (operand, x)
        for test in tests
        if test.operator not in _SINGLE_VALUE_OPERATORS
        for operand, x in zip(test.operands, _breakpoints(test, is_whole), strict=True)
    }
    slope_ends = {x for line in lines if line.slope for x in (line.slope.low, line.slope.high)}
    edges = sorted(x for x in slope_ends | {x for value, x in breakpoints if value not in codes} if abs(x) < 1e150)
    if len(edges) < 2 or len(lines) < 2:
        return []
    left, right = _x_range(edges[0], edges[-1], ranges.get(columns[0]), is_whole)
    # A threshold at a special code does not widen the curve, but it is a step if the curve passes it.
    edges = sorted({*edges, *(x for _, x in breakpoints if left < x < right)})
    curve = []
    for low, high in pairwise([left, *edges, right]):
        middle = round((low + high) / 2) if is_whole else (low + high) / 2
        curve += [(x, sum(_points_at(line, x, middle) for line in lines)) for x in (low, high)]
    return curve


def _x_range(first: float, last: float, data_range: tuple[float, float] | None, is_whole: bool) -> tuple[float, float]:
    """Return where a curve starts and ends, given its first and last threshold and the range of the rows."""
    margin, reach = _MARGIN * (last - first), _MAX_REACH * (last - first)
    if is_whole:
        margin, reach = max(margin, 1.0), max(reach, _MIN_WHOLE_REACH)
    left, right = first - margin, last + margin
    if data_range is not None:
        min_value, max_value = data_range
        if is_whole:  # the step of a whole number extends by a half on either side
            min_value, max_value = min_value - 0.5, max_value + 0.5
        if min_value < first:
            left = max(min_value, first - reach)
        if max_value > last:
            right = min(max_value, last + reach)
    return left, right


def _breakpoints(test: Test, is_whole: bool) -> Iterator[float]:
    """Yield where a test's result changes. For whole numbers that is halfway between two, so none lies on an edge."""
    for index, operand in enumerate(test.operands):
        threshold = float(str(operand))
        if not is_whole or math.isinf(threshold):
            yield threshold
        elif test.operator in ("<", ">=") or (test.operator == "BETWEEN" and index == 0):
            yield math.ceil(threshold) - 0.5
        else:
            yield math.floor(threshold) + 0.5


def _points_at(line: Line, x: float, middle: float) -> float:
    """Return what a line adds at x, one end of a stretch between thresholds. Tests are evaluated at its `middle`."""
    if line.slope:
        return line.points * (min(max(x, line.slope.low), line.slope.high) - line.slope.low)
    return line.points if all(_accepts_amount(test, middle) for test in line.condition) else 0.0


def _accepts_amount(test: Test, x: float) -> bool:
    """A curve's tests for single values name only special codes, and an amount equals none of those."""
    if test.operator in _SINGLE_VALUE_OPERATORS:
        return test.operator in ("<>", "NOT IN")
    return bool(test.accepts(x, test.operands))
