"""The loss near the present card, as least squares over a pool of features.

The rows are indexed in the order of their curvature, and the 64 of a word share theirs. So the weighted product
of two conjunctions is a population count for each word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.bitmaps import Bitmaps, bitmaps_in_layout
from inductdb.jit import ONE, ZERO, by_reference, inlined, kernel, lowest_bit, popcount, unsigned
from inductdb.learners.points.features import Conjunction, Ramp
from inductdb.learners.points.grid import Grid

_PULL, _ROWS, _RAMPS = range(3)  # the columns of a block


@by_reference
class Quadratic(NamedTuple):
    bitmaps: Bitmaps
    order: Ints  # the row of each bit
    weights: Floats  # the curvature of a row of each word
    gradients: Floats  # by bit, as are the next two
    margins: Floats
    stands_for: Floats
    curvatures: Floats  # by row


class Products(NamedTuple):
    """Of a pool in which the conjunctions come before the ramps."""

    gram: Floats
    pulls: Floats  # each feature's product with the working target
    rows: Floats  # of the source, that each conjunction covers


def quadratic_at(grid: Grid, margins: Floats, gradients: Floats, curvatures: Floats) -> Quadratic:
    order, index = curvatures.argsort(kind="stable"), grid.ees.bitmaps
    bits, starts = np.empty_like(order), np.arange(0, len(order), 64)
    bits[order] = np.arange(len(order))
    bitmaps = bitmaps_in_layout(grid.ees.binned, index.n_bins, bits, np.array([0, len(starts)]))
    weights = np.add.reduceat(curvatures[order], starts) / np.diff(starts, append=len(order))
    return Quadratic(
        bitmaps, order, weights, gradients[order], margins[order], grid.stands_for[order], weights[bits >> 6]
    )


def covers_of(quadratic: Quadratic, conjunctions: Sequence[Conjunction]) -> Words:
    tests = [(place, *test) for place, tests in enumerate(conjunctions) for test in tests]
    covers = np.tile(quadratic.bitmaps.all_rows, (len(conjunctions), 1))
    _cover(quadratic.bitmaps, np.array(tests, dtype=np.int64).reshape(-1, 3), np.empty_like(covers[0]), covers)
    return covers


def products_of(
    grid: Grid, quadratic: Quadratic, conjunctions: Sequence[Conjunction], ramps: Sequence[Ramp]
) -> Products:
    covers, steps = np.ascontiguousarray(covers_of(quadratic, conjunctions).T), len(conjunctions)
    gram, sums = np.zeros((steps + len(ramps),) * 2), np.zeros((steps + len(ramps), _RAMPS + len(ramps)))
    _count_pairs(covers, quadratic.weights, gram)
    attributes = np.array([ramp.attribute for ramp in ramps], dtype=np.int64)
    spans = np.array([grid.ends(ramp) for ramp in ramps]).reshape(-1, 2)
    _sum_blocks(quadratic, covers, grid.dataset.X, attributes, spans, np.empty((64, sums.shape[1])), sums)
    gram[steps:, :steps], gram[steps:, steps:] = sums[:steps, _RAMPS:].T, sums[steps:, _RAMPS:]
    gram += np.tril(gram, -1).T
    return Products(gram, sums[:, _PULL], sums[:steps, _ROWS])


@kernel
def _cover(index: Bitmaps, tests: Ints, passing: Words, covers: Words) -> None:
    """The nodes are cumulative, so a set of codes is the XOR of those at which it begins or ends."""
    for test in range(len(tests)):
        covered, codes = covers[tests[test, 0]], np.uint64(tests[test, 2])
        changes = codes ^ (codes << ONE)
        for word in range(len(passing)):
            passing[word] = ZERO
        while changes:
            node = index.cumulative[index.offsets[tests[test, 1]] + lowest_bit(changes)]
            changes &= changes - ONE
            for word in range(len(passing)):
                passing[word] ^= node[word]
        for word in range(len(passing)):
            covered[word] &= passing[word]


@kernel
def _count_pairs(covers: Words, weights: Floats, gram: Floats) -> None:
    """Fill the lower triangle. The covers are by word and conjunction."""
    for one in range(covers.shape[1]):
        products = gram[one]
        for word in range(len(covers)):
            others, own, weight = covers[word], covers[word, one], weights[word]
            if own:
                for other in range(one + 1):
                    products[other] += weight * popcount(own & others[other])


@kernel
def _sum_blocks(
    quadratic: Quadratic, covers: Words, values: Floats, attributes: Ints, spans: Floats, block: Floats, sums: Floats
) -> None:
    """Each feature's products with what is not a bitmap, a word of rows at a time so that they stay in the cache."""
    steps = covers.shape[1]
    for word in range(len(covers)):
        weight = quadratic.weights[word]
        for place in range(min(64, len(quadratic.order) - 64 * word)):
            at, line = 64 * word + place, block[place]
            line[_PULL] = quadratic.gradients[at] + weight * quadratic.margins[at]
            line[_ROWS] = quadratic.stands_for[at]
            for ramp in range(len(spans)):
                value, low, high = values[attributes[ramp], quadratic.order[at]], spans[ramp, 0], spans[ramp, 1]
                if value > low:
                    height = (min(value, high) - low) / (high - low)
                    line[_RAMPS + ramp] = weight * height
                    _add(sums[steps + ramp], line, height, _RAMPS + ramp + 1)
                else:
                    line[_RAMPS + ramp] = 0.0
        for step in range(steps):
            bits, own, pull, rows = covers[word, step], sums[step], 0.0, 0.0
            while bits:
                line = block[unsigned(lowest_bit(bits))]
                bits &= bits - ONE
                pull, rows = pull + line[_PULL], rows + line[_ROWS]
                if len(spans):
                    _add(own[_RAMPS:], line[_RAMPS:], 1.0, len(spans))
            own[_PULL] += pull
            own[_ROWS] += rows


@inlined
def _add(total: Floats, line: Floats, times: float, count: int) -> None:
    for column in range(count):
        total[column] += times * line[column]
