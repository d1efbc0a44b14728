"""The most promising test and slope of each attribute among some rows, from sums by code.

These gains only choose what enters the pool, so they may be rough: other lines are not refitted, and many rows
are sampled.
"""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.jit import ONE, by_reference, inlined, kernel, lowest_bit, unsigned
from inductdb.learners.points.coding import MAX_CODES, Columns
from inductdb.learners.points.gram import Quadratic

GRADIENT, CURVATURE, ROWS = range(3)


@by_reference
class Scan(NamedTuple):
    sums: Floats  # by attribute and code
    totals: Floats  # over the rows scanned
    gains: Floats  # by attribute, of its best
    codes: Ints  # that its best test passes
    ends: Ints  # of its best slope
    order: Ints  # room to sort codes in


@by_reference
class Terms(NamedTuple):
    """How a test is judged: against all rows, or against the scanned ones if those have a line of their own."""

    gradient: float
    curvature: float
    ridge: float
    min_rows_needed: float
    nat_price: float
    value_price: float


def new_scan(attributes: int) -> Scan:
    whole = np.zeros((attributes, 2), dtype=np.int64)
    sums, order = np.zeros((attributes, MAX_CODES + 1, 3)), np.zeros(MAX_CODES + 1, dtype=np.int64)
    return Scan(sums, np.zeros(3), np.zeros(attributes), whole[:, 0].copy(), whole, order)


@kernel
def sum_by_code(
    columns: Columns, quadratic: Quadratic, cover: Words, freed: Floats, first: int, stride: int, sums: Floats
) -> None:
    """Add up every stride-th word's rows, as if their margins were less by what is `freed`."""
    for word in range(first, len(cover), stride):
        bits, weight = cover[word], quadratic.weights[word] * stride
        while bits:
            at = unsigned(64 * word + lowest_bit(bits))
            bits &= bits - ONE
            row = unsigned(quadratic.order[at])
            gradient, rows = quadratic.gradients[at] * stride + weight * freed[row], quadratic.stands_for[at] * stride
            codes = columns.codes[row]
            for attribute in range(len(codes)):
                code = codes[attribute]
                sums[attribute, code, GRADIENT] += gradient
                sums[attribute, code, CURVATURE] += weight
                sums[attribute, code, ROWS] += rows


@kernel
def scan_tests(columns: Columns, scan: Scan, terms: Terms) -> None:
    for attribute in range(len(columns.sizes)):
        scan.gains[attribute] = -np.inf
        if columns.nominal[attribute]:
            _scan_sets(columns, scan, terms, attribute)
        else:
            _scan_bounds(columns, scan, terms, attribute)


@inlined
def _gain(terms: Terms, gradient: float, curvature: float, rows: float) -> float:
    share = curvature / terms.curvature
    gain = (gradient - share * terms.gradient) ** 2 / (2 * (curvature * abs(1 - share) + terms.ridge))
    return gain if rows >= terms.min_rows_needed else -np.inf


@inlined
def _scan_bounds(columns: Columns, scan: Scan, terms: Terms, attribute: int) -> None:
    size, sums, listed, totals = columns.sizes[attribute], scan.sums[attribute], columns.listed[attribute], scan.totals
    price = terms.nat_price * columns.choice_nats[attribute]
    for missing in range(2 if sums[size, ROWS] else 1):
        gradient, curvature, rows = missing * sums[size, 0], missing * sums[size, 1], missing * sums[size, 2]
        for bound in range(1, size + 1 - missing if sums[size, ROWS] else size):
            gradient, curvature, rows = (
                gradient + sums[bound - 1, 0],
                curvature + sums[bound - 1, 1],
                rows + sums[bound - 1, 2],
            )
            codes = (1 << bound) - 1 | missing << size
            below = _gain(terms, gradient, curvature, rows) - price
            if below > scan.gains[attribute] and listed[bound] <= columns.max_values:
                scan.gains[attribute], scan.codes[attribute] = below, codes
            above = _gain(terms, totals[0] - gradient, totals[1] - curvature, totals[2] - rows) - price
            if above > scan.gains[attribute] and listed[size] - listed[bound] <= columns.max_values:
                scan.gains[attribute], scan.codes[attribute] = above, ~codes


@inlined
def _scan_sets(columns: Columns, scan: Scan, terms: Terms, attribute: int) -> None:
    """List the values with the lowest gradients or the highest, to take them or to take all others."""
    sums, totals = scan.sums[attribute], scan.totals
    count = _sort_codes(sums, int(columns.pooled[attribute]), columns.sizes[attribute] + 1, totals, scan.order)
    for side in range(2):
        gradient, curvature, rows, codes = 0.0, 0.0, 0.0, 0
        for place in range(min(count, columns.max_values)):
            code = scan.order[count - 1 - place if side else place]
            gradient, curvature, rows = gradient + sums[code, 0], curvature + sums[code, 1], rows + sums[code, 2]
            codes |= 1 << code
            inside = _gain(terms, gradient, curvature, rows)
            outside = _gain(terms, totals[0] - gradient, totals[1] - curvature, totals[2] - rows)
            price = (place + 1) * terms.nat_price * columns.choice_nats[attribute] + place * terms.value_price
            if max(inside, outside) - price > scan.gains[attribute]:
                scan.gains[attribute] = max(inside, outside) - price
                scan.codes[attribute] = codes if inside >= outside else ~codes


@inlined
def _sort_codes(sums: Floats, first: int, stop: int, totals: Floats, order: Ints) -> int:
    """Order the codes that have rows by their mean gradient, shrunk so that rare ones stand in the middle."""
    count, mean, prior = 0, totals[GRADIENT] / totals[CURVATURE], totals[CURVATURE] / stop
    for code in range(first, stop):
        if sums[code, ROWS]:
            place, key = count, _key(sums[code], mean, prior)
            while place and _key(sums[order[place - 1]], mean, prior) > key:
                order[place] = order[place - 1]
                place -= 1
            order[place], count = code, count + 1
    return count


@inlined
def _key(sums: Floats, mean: float, prior: float) -> float:
    return float((sums[GRADIENT] - mean * sums[CURVATURE]) / (sums[CURVATURE] + prior))


@kernel
def scan_slopes(columns: Columns, scan: Scan) -> None:
    """Try all pairs of knots, with each code's rows in the middle of it."""
    all_gradient, all_curvature = scan.totals[GRADIENT], scan.totals[CURVATURE]
    for attribute in range(len(columns.sizes)):
        size, sums, knots = columns.sizes[attribute], scan.sums[attribute], columns.knots[attribute]
        scan.gains[attribute] = -np.inf
        from_low = all_gradient - sums[size, GRADIENT], all_curvature - sums[size, CURVATURE]
        for low in range(0 if np.isnan(knots[0]) else size):
            (gradient, curvature), pull, first, second = from_low, 0.0, 0.0, 0.0
            for code in range(low, size):
                width = knots[code + 1] - knots[low]
                height = (width + knots[code] - knots[low]) / 2
                gradient, curvature = gradient - sums[code, GRADIENT], curvature - sums[code, CURVATURE]
                pull += height * sums[code, GRADIENT]
                first += height * sums[code, CURVATURE]
                second += height**2 * sums[code, CURVATURE]
                mean = (first + width * curvature) / all_curvature
                variance = second + width**2 * curvature - mean**2 * all_curvature + 1e-4 * width**2 * all_curvature
                gain = (pull + width * gradient - mean * all_gradient) ** 2 / (2 * variance)
                if gain > scan.gains[attribute] and code > low:
                    scan.gains[attribute], scan.ends[attribute, 0], scan.ends[attribute, 1] = gain, low, code + 1
            from_low = from_low[0] - sums[low, GRADIENT], from_low[1] - sums[low, CURVATURE]
