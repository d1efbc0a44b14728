"""The rows that an individual covers, and the papers' two measures of them.

Each test only turns rows away, so a missing value passes it. A bound at the edge of the range is no test.
"""

import math

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.bitmaps import count_class, cover
from inductdb.jit import ZERO, as_int64, bit, inlined, subroutine
from inductdb.learners.evolutionary.published.individuals import Population, bisect
from inductdb.learners.evolutionary.published.space import Rows


@subroutine
def evaluate(rows: Rows, rc: float, rules: Population, rule: int) -> None:
    """Set an individual's fitness, and leave its rows in `rows.covered`."""
    for word in range(len(rows.covered)):
        rows.covered[word] = rows.bitmaps.all_rows[word]
    spans = _refuse_values(rows, rules, rule)
    for axis in range(rows.turned, len(rows.ordered)):
        spans = _refuse_outside(rows, axis, rules.low[rule, axis], rules.high[rule, axis], spans)
    if cover(rows.bitmaps, rows.spans[:spans], rows.covered, rows.covered) and rows.turned:
        _keep_inside_box(rows, rules, rule)
    goals = errors = 0.0
    for label in range(len(rows.weights)):
        weight = rows.weights[label] * count_class(rows.bitmaps, rows.covered, label)
        if label == rules.label[rule]:
            goals = weight
        else:
            errors += weight
    if errors <= rc * goals:
        errors = 0.0
    coverage = _coverage(rows, rules, rule)
    if rows.is_dq:
        rules.fitness[rule] = coverage / rows.total + goals / (1 + errors)
    else:
        # An empty rule makes no error, and would win for ever where rows contradict each other.
        rules.fitness[rule] = 2 * (rows.total - errors) + goals + coverage if goals > 0 else 0.0


@inlined
def _coverage(rows: Rows, rules: Population, rule: int) -> float:
    """The side of the cube that has the rule's volume."""
    volume = 1.0
    for axis in range(len(rows.ordered)):
        volume *= max(min(rules.high[rule, axis], 1.0) - max(rules.low[rule, axis], 0.0), 0.0)
    for gene in range(len(rows.nominal)):
        accepted, start, stop = 0, rows.first_bit[gene], rows.first_bit[gene + 1]
        for value in range(start, stop):
            accepted += rules.bits[rule, value]
        if accepted < stop - start:
            volume *= accepted / (stop - start)
    return math.pow(volume, 1 / len(rows.codes))


@inlined
def _refuse_values(rows: Rows, rules: Population, rule: int) -> int:
    """Write a hole for each nominal value whose bit is off. Returns the number of spans."""
    spans = as_int64(0)
    for gene in range(len(rows.nominal)):
        first = rows.bitmaps.offsets[rows.nominal[gene]] - rows.first_bit[gene]
        for value in range(rows.first_bit[gene], rows.first_bit[gene + 1]):
            if not rules.bits[rule, value]:
                spans = _hole(rows, first + value, first + value + 1, spans)
    return spans


@inlined
def _refuse_outside(rows: Rows, axis: int, low: float, high: float, spans: int) -> int:
    """Append holes for the codes outside (low, high]. Where a bound parts a code, its rows are cleared one by one."""
    first, size = rows.bitmaps.offsets[rows.ordered[axis]], rows.bitmaps.n_bins[rows.ordered[axis]]
    coordinates, codes = rows.sorted_coordinates[axis], rows.sorted_codes[axis]
    if low > 0:
        rank = bisect(coordinates, low)
        spans = _hole(rows, first, first + codes[rank], spans)
        _clear_rest_of_code(rows, axis, rank, as_int64(-1))
    if high < 1:
        rank = bisect(coordinates, high) - 1
        spans = _hole(rows, first + codes[rank] + 1, first + size, spans)
        _clear_rest_of_code(rows, axis, rank, as_int64(1))
    return spans


@inlined
def _hole(rows: Rows, start: int, stop: int, spans: int) -> int:
    rows.spans[spans, 0], rows.spans[spans, 1] = stop, start
    return spans + (start < stop)


@inlined
def _clear_rest_of_code(rows: Rows, axis: int, rank: int, direction: int) -> None:
    while rows.sorted_codes[axis, rank + direction] == rows.sorted_codes[axis, rank]:
        rank += direction
        row = rows.sorted_bits[axis, rank]
        rows.covered[row >> 6] &= ~bit(row & 63)


@inlined
def _keep_inside_box(rows: Rows, rules: Population, rule: int) -> None:
    """Turn the rows back about the box's centre, from the last plane to the first. Each settles its later axis."""
    turning, last = rows.turning, rows.turned - 1
    coordinates, centre = rows.coordinates[last], _centre(rules, rule, last)
    for row in range(len(turning)):
        turning[row] = coordinates[row] - centre
    for axis in range(last, -1, -1):
        # The first axis has no plane before it, and is what the other turns have left.
        before, angle = (axis - 1, rules.angle[rule, axis - 1]) if axis else (axis, 0.0)
        low, high, centre = rules.low[rule, axis], rules.high[rule, axis], _centre(rules, rule, axis)
        limits = low - centre if low > 0 else -math.inf, high - centre if high < 1 else math.inf
        turn, centre = (math.cos(angle), math.sin(angle)), _centre(rules, rule, before)
        for word in range(len(rows.covered)):
            if rows.covered[word] != ZERO:
                start = 64 * word
                rows.covered[word] &= ~_outside(rows.coordinates[before, start:], centre, turning[start:], turn, limits)


@inlined
def _outside(
    coordinates: Floats, centre: float, turning: Floats, turn: tuple[float, float], limits: tuple[float, float]
) -> np.uint64:
    """Turn one word's rows in a plane, and tell which lie outside. The loop has no branch, so it can be vectorised."""
    (cosine, sine), (low, high), outside = turn, limits, ZERO
    for row in range(64):
        one, other = coordinates[row] - centre, turning[row]
        turning[row], settled = cosine * one + sine * other, cosine * other - sine * one
        outside |= np.uint64((settled <= low) | (settled > high)) << np.uint64(row)
    return outside


@inlined
def _centre(rules: Population, rule: int, axis: int) -> float:
    return float(rules.low[rule, axis] + rules.high[rule, axis]) / 2
