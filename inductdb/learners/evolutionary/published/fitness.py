"""The rows that an individual covers, and the two papers' fitness functions.

A test only ever removes rows that have a value, so a missing value passes it. A bound outside (0, 1) is no test.
"""

import math

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.bitmaps import count_class, cover
from inductdb.jit import ZERO, as_int64, bit, inlined, subroutine
from inductdb.learners.evolutionary.published.population import PublishedPopulation, bisect_right
from inductdb.learners.evolutionary.published.space import ScaledData


@subroutine
def evaluate(data: ScaledData, rc: float, population: PublishedPopulation, individual: int) -> None:
    """Set an individual's fitness, and leave its rows in `data.covered`."""
    for word in range(len(data.covered)):
        data.covered[word] = data.bitmaps.all_rows[word]
    n_spans = _exclude_nominal_values(data, population, individual)
    for axis in range(data.n_rotated, len(data.ordered_attributes)):
        low, high = population.low[individual, axis], population.high[individual, axis]
        n_spans = _exclude_outside(data, axis, low, high, n_spans)
    if cover(data.bitmaps, data.spans[:n_spans], data.covered, data.covered) and data.n_rotated:
        _apply_rotated_box(data, population, individual)
    goals = errors = 0.0
    for label in range(len(data.class_weights)):
        weight = data.class_weights[label] * count_class(data.bitmaps, data.covered, label)
        if label == population.label[individual]:
            goals = weight
        else:
            errors += weight
    if errors <= rc * goals:
        errors = 0.0
    coverage = _coverage(data, population, individual)
    if data.is_dq:
        population.fitness[individual] = coverage / data.total_weight + goals / (1 + errors)
    elif goals > 0:
        population.fitness[individual] = 2 * (data.total_weight - errors) + goals + coverage
    else:  # an empty rule makes no error, so it would always win where rows contradict each other
        population.fitness[individual] = 0.0


@inlined
def _coverage(data: ScaledData, population: PublishedPopulation, individual: int) -> float:
    """Return the side of a cube with the rule's volume. A set of nominal values counts as its share of the values."""
    volume = 1.0
    for axis in range(len(data.ordered_attributes)):
        low, high = max(population.low[individual, axis], 0.0), min(population.high[individual, axis], 1.0)
        volume *= max(high - low, 0.0)
    for gene in range(len(data.nominal_attributes)):
        n_accepted, start, stop = 0, data.first_bit[gene], data.first_bit[gene + 1]
        for value in range(start, stop):
            n_accepted += int(population.bits[individual, value])
        if n_accepted < stop - start:
            volume *= n_accepted / (stop - start)
    return math.pow(volume, 1 / len(data.binned))


@inlined
def _exclude_nominal_values(data: ScaledData, population: PublishedPopulation, individual: int) -> int:
    """Start `data.spans` with one that removes each nominal value whose bit is off. Return the number of spans."""
    n_spans = as_int64(0)
    for gene in range(len(data.nominal_attributes)):
        offset = data.bitmaps.offsets[data.nominal_attributes[gene]] - data.first_bit[gene]
        for value in range(data.first_bit[gene], data.first_bit[gene + 1]):
            if not population.bits[individual, value]:
                n_spans = _exclude_bins(data, offset + value, offset + value + 1, n_spans)
    return n_spans


@inlined
def _exclude_outside(data: ScaledData, axis: int, low: float, high: float, n_spans: int) -> int:
    """Remove the rows outside (low, high] on an axis, and return the new number of spans.

    Spans remove the whole bins. A bound may lie inside a bin, whose rows beyond it are then cleared one by one.
    """
    attribute = data.ordered_attributes[axis]
    offset, n_bins = data.bitmaps.offsets[attribute], data.bitmaps.n_bins[attribute]
    coordinates, bins = data.sorted_coordinates[axis], data.sorted_bins[axis]
    if low > 0:
        first_inside = bisect_right(coordinates, low)
        n_spans = _exclude_bins(data, offset, offset + bins[first_inside], n_spans)
        _clear_rest_of_bin(data, axis, first_inside, as_int64(-1))
    if high < 1:
        last_inside = bisect_right(coordinates, high) - 1
        n_spans = _exclude_bins(data, offset + bins[last_inside] + 1, offset + n_bins, n_spans)
        _clear_rest_of_bin(data, axis, last_inside, as_int64(1))
    return n_spans


@inlined
def _exclude_bins(data: ScaledData, start: int, stop: int, n_spans: int) -> int:
    """Append a span (see ees/bitmaps.py) that removes a range unless it is empty. Return the new number of spans."""
    data.spans[n_spans, 0], data.spans[n_spans, 1] = stop, start
    return n_spans + 1 if start < stop else n_spans


@inlined
def _clear_rest_of_bin(data: ScaledData, axis: int, position: int, direction: int) -> None:
    """Clear the rows that share the bin of the row at a sorted position, and lie before it (-1) or after it (1)."""
    while data.sorted_bins[axis, position + direction] == data.sorted_bins[axis, position]:
        position += direction
        row_bit = data.sorted_bits[axis, position]
        data.covered[row_bit >> 6] &= ~bit(row_bit & 63)


@inlined
def _apply_rotated_box(data: ScaledData, population: PublishedPopulation, individual: int) -> None:
    """Clear the rows outside the rotated box from `data.covered`.

    The rows are rotated back about the box's centre, from the last plane to the first. After each plane, the
    coordinate along its later axis is final and is tested. The other coordinate is carried on to the next plane.
    """
    carried, last_axis = data.carried, data.n_rotated - 1
    coordinates, last_centre = data.coordinates[last_axis], _centre(population, individual, last_axis)
    for row in range(len(carried)):
        carried[row] = coordinates[row] - last_centre
    for axis in range(last_axis, -1, -1):
        if axis > 0:
            previous, angle = axis - 1, population.angle[individual, axis - 1]
        else:  # no plane is left, and a rotation by 0 just tests the carried coordinate
            previous, angle = axis, 0.0
        low, high = population.low[individual, axis], population.high[individual, axis]
        centre, previous_centre = _centre(population, individual, axis), _centre(population, individual, previous)
        low_limit = low - centre if low > 0 else -math.inf
        high_limit = high - centre if high < 1 else math.inf
        cosine_and_sine, limits = (math.cos(angle), math.sin(angle)), (low_limit, high_limit)
        for word in range(len(data.covered)):
            if data.covered[word] != ZERO:
                start = 64 * word
                coordinates = data.coordinates[previous, start:]
                data.covered[word] &= ~_rotate_word(
                    coordinates, previous_centre, carried[start:], cosine_and_sine, limits
                )


@inlined
def _rotate_word(
    coordinates: Floats,
    centre: float,
    carried: Floats,
    cosine_and_sine: tuple[float, float],
    limits: tuple[float, float],
) -> np.uint64:
    """Rotate one word's rows in a plane, update `carried`, and return the bits of the rows outside the limits.

    The rows are the first 64 elements of both arrays. The loop has no branch, so it can be vectorised.
    """
    (cosine, sine), (low, high) = cosine_and_sine, limits
    outside = ZERO
    for row in range(64):
        x, y = coordinates[row] - centre, carried[row]
        carried[row], final = cosine * x + sine * y, cosine * y - sine * x
        outside |= np.uint64((final <= low) | (final > high)) << np.uint64(row)
    return outside


@inlined
def _centre(population: PublishedPopulation, individual: int, axis: int) -> float:
    return float(population.low[individual, axis] + population.high[individual, axis]) / 2
