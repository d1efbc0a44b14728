"""The least-squares approximation of the loss near the current card, and its normal equations for a pool of features.

As in iteratively reweighted least squares, each row has its hessian as its weight, and the working target
z = raw prediction + residual / hessian. Choosing among features then needs only X'WX, the Gram matrix, and X'Wz.

X'WX is the costly part. To speed it up, the rows are sorted by hessian and indexed again, and the 64 rows of each word
of a bitmap all get their mean hessian. The entry of two conjunctions is then a weighted sum of population counts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.bitmaps import Bitmaps, bitmaps_in_layout
from inductdb.jit import ONE, by_reference, inlined, kernel, lowest_bit, popcount, unsigned
from inductdb.learners.points.features import Ramp
from inductdb.learners.points.space import FeatureSpace
from inductdb.search.binned_tests import Conjunction, covers

# Each feature is multiplied with these columns: Wz, the source rows, and from _RAMPS on, W times each ramp.
_TARGET, _SOURCE_ROWS, _RAMPS = range(3)


@by_reference
class LeastSquares(NamedTuple):
    bitmaps: Bitmaps  # of the rows in the order of their hessians
    row_of_bit: Ints  # (n_rows,)
    word_hessians: Floats  # (n_words,): the hessian of each row of a word
    residuals: Floats  # (n_rows,), by bit
    raw: Floats  # (n_rows,), by bit: the current card's raw predictions
    source_rows: Floats  # (n_rows,), by bit
    hessians: Floats  # (n_rows,), by row: the hessian of the row's word


class NormalEquations(NamedTuple):
    """The normal equations of a pool in which the conjunctions come before the ramps."""

    gram: Floats  # (n_features, n_features): X'WX
    Xty: Floats  # (n_features,): X'Wz
    source_rows: Floats  # (n_features,): the rows of the source that each covers, or for a ramp their sum over it


def least_squares_at(space: FeatureSpace, raw: Floats, residuals: Floats, hessians: Floats) -> LeastSquares:
    """Return the approximation at some raw predictions, given the derivatives of the loss there."""
    # Equal rows are neighbours in a data set. They are shuffled, so that a probe's sample of words is one of rows.
    row_of_bit = space.shuffled_rows[hessians[space.shuffled_rows].argsort(kind="stable")]
    bit_of_row = np.empty_like(row_of_bit)
    bit_of_row[row_of_bit] = np.arange(len(raw))
    word_starts = np.arange(0, len(raw), 64)
    word_hessians = np.add.reduceat(hessians[row_of_bit], word_starts) / np.diff(word_starts, append=len(raw))
    return LeastSquares(
        bitmaps=bitmaps_in_layout(space.ees.binned, space.ees.n_bins, bit_of_row, np.array([0, len(word_starts)])),
        row_of_bit=row_of_bit,
        word_hessians=word_hessians,
        residuals=residuals[row_of_bit],
        raw=raw[row_of_bit],
        source_rows=space.dataset.source_rows[row_of_bit],
        hessians=word_hessians[bit_of_row // 64],
    )


def normal_equations(
    space: FeatureSpace, problem: LeastSquares, conjunctions: Sequence[Conjunction], ramps: Sequence[Ramp]
) -> NormalEquations:
    first_ramp, n_features = len(conjunctions), len(conjunctions) + len(ramps)
    covered = np.ascontiguousarray(covers(problem.bitmaps, conjunctions).T)
    gram = np.zeros((n_features, n_features))
    _multiply_conjunctions(covered, problem.word_hessians, gram)

    ramp_attributes = np.array([ramp.attribute for ramp in ramps], dtype=np.int64)
    ramp_ends = np.array([space.slope(ramp)[1:3] for ramp in ramps], dtype=np.float64).reshape(-1, 2)
    products, block = np.zeros((n_features, _RAMPS + len(ramps))), np.empty((64, _RAMPS + len(ramps)))
    _multiply_with_columns(problem, covered, space.dataset.X, ramp_attributes, ramp_ends, block, products)

    gram[first_ramp:, :first_ramp] = products[:first_ramp, _RAMPS:].T
    gram[first_ramp:, first_ramp:] = products[first_ramp:, _RAMPS:]
    gram += np.tril(gram, -1).T
    return NormalEquations(gram, products[:, _TARGET].copy(), products[:, _SOURCE_ROWS])


@kernel
def _multiply_conjunctions(covered: Words, word_hessians: Floats, gram: Floats) -> None:
    """Fill the lower triangle of the conjunctions' part of `gram`. `covered` has shape (n_words, n_conjunctions)."""
    for first in range(covered.shape[1]):
        products = gram[first]
        for word in range(len(covered)):
            all_covers, first_cover, hessian = covered[word], covered[word, first], word_hessians[word]
            if first_cover:
                for second in range(first + 1):
                    products[second] += hessian * popcount(first_cover & all_covers[second])


@kernel
def _multiply_with_columns(
    problem: LeastSquares,
    covered: Words,
    X: Floats,
    ramp_attributes: Ints,
    ramp_ends: Floats,
    block: Floats,
    products: Floats,
) -> None:
    """Add to `products`, of shape (n_features, n_columns), the product of each feature with each column.

    The columns are computed for 64 rows at a time in `block`, of shape (64, n_columns), so that they stay in the cache.
    `covered` has shape (n_words, n_conjunctions), and `ramp_ends` (n_ramps, 2). Of the products of two ramps, only the
    lower triangle is filled.
    """
    n_conjunctions, n_ramps = covered.shape[1], len(ramp_ends)
    for word in range(len(covered)):
        hessian = problem.word_hessians[word]
        for position in range(min(64, len(problem.row_of_bit) - 64 * word)):
            bit, columns = 64 * word + position, block[position]
            columns[_TARGET] = problem.residuals[bit] + hessian * problem.raw[bit]
            columns[_SOURCE_ROWS] = problem.source_rows[bit]
            for ramp in range(n_ramps):
                value, low, high = (
                    X[ramp_attributes[ramp], problem.row_of_bit[bit]],
                    ramp_ends[ramp, 0],
                    ramp_ends[ramp, 1],
                )
                if value > low:
                    ramp_value = (min(value, high) - low) / (high - low)
                    columns[_RAMPS + ramp] = hessian * ramp_value
                    _add_multiple(products[n_conjunctions + ramp], columns, ramp_value, _RAMPS + ramp + 1)
                else:
                    columns[_RAMPS + ramp] = 0.0
        for conjunction in range(n_conjunctions):
            remaining, totals = covered[word, conjunction], products[conjunction]
            target = source_rows = 0.0
            while remaining:
                columns = block[unsigned(lowest_bit(remaining))]
                remaining &= remaining - ONE
                target += columns[_TARGET]
                source_rows += columns[_SOURCE_ROWS]
                if n_ramps:
                    _add_multiple(totals[_RAMPS:], columns[_RAMPS:], 1.0, n_ramps)
            totals[_TARGET] += target
            totals[_SOURCE_ROWS] += source_rows


@inlined
def _add_multiple(totals: Floats, columns: Floats, factor: float, n_columns: int) -> None:
    for column in range(n_columns):
        totals[column] += factor * columns[column]
