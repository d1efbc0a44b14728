"""The best split of an attribute, found from its histogram.

A split picks out some bins, as a printed test names a threshold or lists values. They are called its *named* bins.
For an ordered attribute these are the lowest `count` bins, and for a nominal attribute any
`count` bins. It passes the named bins or, if it is *negated*, all the others, and it passes missing values or not:

    count   not negated          negated
    0       x IS NULL            x IS NOT NULL
    k       x <= t, x IN (...)   x > t, x NOT IN (...)

The best split has the highest gain less penalty. A learner chooses the gain with a `Criterion`, and gives a table of
penalties in which infinity forbids a split. Every threshold is tried. A set of values is grown greedily, one value at
a time.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.index import Ees
from inductdb.jit import as_int64, by_reference, inlined, subroutine
from inductdb.search.binned_tests import BinnedTest
from inductdb.search.histograms import HESSIAN, RESIDUAL, ROWS, Histograms, build_histograms, histogram_offsets

# The kinds of gain. G and H are the sums of the residuals and of the hessians of the rows that pass.
TWO_SIDED = 0  # the fall in the loss if those rows get a prediction of their own: about G² / 2H
ONE_SIDED = 1  # the same with the sign of G, so that only rows with high residuals are sought
ADDITIVE = 2  # G itself, where each row's "residual" is already what it gains by passing

_NEVER, _UNNAMED = -1, 0  # the ranks of the bin of rare values, and of any other bin that is not named


@by_reference
class Criterion(NamedTuple):
    """How a split is scored."""

    kind: int
    ridge: float = 0.0  # added to H, so that a few rows cannot gain much
    min_rows: float = 0.0  # the fewest source rows that must pass
    # If this is 0, a two-sided gain compares the rows that pass with the other rows of the histogram, as in a tree.
    # Otherwise it is the total hessian T of a fitted model, and the gain is that of adding a line to the model and
    # refitting its intercept: G² / (2 (H - H² / T + ridge)).
    model_hessian: float = 0.0


@by_reference
class Splitter(NamedTuple):
    """What may be chosen, and the best split found so far for each attribute, not negated [0] and negated [1]."""

    nominal: Mask  # (n_attributes,)
    has_rare_bin: Mask  # (n_attributes,): if so, bin 0 is never named
    penalties: Floats  # (2, 2, total number of bins): indexed by negated, passes_missing and offsets[attribute] + count
    gains: Floats  # (n_attributes, 2): less the penalty, and -inf if no split is allowed
    counts: Ints  # (n_attributes, 2)
    passes_missing: Mask  # (n_attributes, 2)
    named: Ints  # (2, total number of bins): a nominal attribute's named bins are listed from its offset on
    ranks: Ints  # (total number of bins,): while a set is grown, the step at which each bin was named, from 1


def new_splitter(ees: Ees, penalties_of: Callable[[int], Floats]) -> Splitter:
    """`penalties_of(attribute)` has shape (2, 2, n): by negated, passes_missing and count. Higher counts are forbidden.

    A split may pass missing values only if the attribute has some.
    """
    offsets, n_attributes = histogram_offsets(ees), len(ees.bins)
    penalties = np.full((2, 2, offsets[-1]), np.inf)
    for attribute, (offset, n_bins) in enumerate(zip(offsets.tolist(), ees.n_bins.tolist(), strict=False)):
        # Naming every bin of an ordered attribute would be the same as naming none and negating.
        allowed = penalties_of(attribute)[:, :, : n_bins + 1 if ees.nominal[attribute] else n_bins]
        penalties[:, :, offset : offset + allowed.shape[2]] = allowed
    penalties[:, 1, ~np.repeat(ees.has_missing, ees.n_bins + 1)] = np.inf
    # With no bin named, the splits that pass no row or every row are useless.
    penalties[0, 0, offsets[:-1]] = penalties[1, 1, offsets[:-1]] = np.inf
    penalties[1, 0, offsets[:-1][~ees.has_missing]] = np.inf
    return Splitter(
        nominal=ees.nominal,
        has_rare_bin=ees.has_rare_bin,
        penalties=penalties,
        gains=np.empty((n_attributes, 2)),
        counts=np.zeros((n_attributes, 2), dtype=np.int64),
        passes_missing=np.zeros((n_attributes, 2), dtype=np.bool_),
        named=np.zeros((2, offsets[-1]), dtype=np.int64),
        ranks=np.zeros(offsets[-1], dtype=np.int64),
    )


def found_tests(histograms: Histograms, splitter: Splitter, attributes: Ints, negated: Ints) -> list[BinnedTest]:
    """Return, as tests, the splits that were last found for some pairs of an attribute and 0 or 1 for `negated`."""
    splits = zip(
        attributes.tolist(),
        negated.tolist(),
        splitter.nominal[attributes].tolist(),
        splitter.counts[attributes, negated].tolist(),
        splitter.passes_missing[attributes, negated].tolist(),
        strict=True,
    )
    offsets, tests = histograms.offsets.tolist(), []
    for attribute, side, is_nominal, count, passes_missing in splits:
        start = offsets[attribute]
        missing_bit = 1 << (offsets[attribute + 1] - start - 1)
        if is_nominal:
            bins = 0
            for index in range(start, start + count):
                bins |= 1 << splitter.named.item(side, index)
        else:
            bins = (1 << count) - 1
        if side:
            bins ^= missing_bit - 1
        tests.append(BinnedTest(attribute, bins | missing_bit if passes_missing else bins))
    return tests


@inlined
def write_passing_bins(histograms: Histograms, splitter: Splitter, attribute: int, negated: int, passes: Mask) -> None:
    """The same as `found_tests`, for kernels: write to `passes` whether each bin passes, with missing values last."""
    start = histograms.offsets[attribute]
    n_bins = histograms.offsets[attribute + 1] - start - 1
    for bin_index in range(n_bins):
        passes[bin_index] = negated == 1
    for index in range(splitter.counts[attribute, negated]):
        passes[splitter.named[negated, start + index] if splitter.nominal[attribute] else index] = negated == 0
    passes[n_bins] = splitter.passes_missing[attribute, negated]


@subroutine
def find_splits(
    histograms: Histograms, splitter: Splitter, criterion: Criterion, n_listed: int, attributes: Ints
) -> None:
    """Build the histograms of the listed rows, and find the best splits of some attributes."""
    build_histograms(histograms, n_listed, attributes)
    for attribute in attributes:
        for negated in range(2):
            find_split(histograms, splitter, criterion, attribute, negated, as_int64(1), as_int64(1))


@subroutine
def find_split(
    histograms: Histograms,
    splitter: Splitter,
    criterion: Criterion,
    attribute: int,
    negated: int,
    first: int,
    step: int,
) -> None:
    """Find an attribute's best split among those that are negated, or those that are not. Its histogram is built.

    Of an ordered attribute, only the counts 0, first, first + step and so on are tried.
    """
    splitter.gains[attribute, negated] = -math.inf
    # A two-sided gain is high for a set with high residuals and for one with low residuals, so one of each is grown.
    grows_two_sets = splitter.nominal[attribute] and criterion.kind == TWO_SIDED
    for attempt in range(2 if grows_two_sets else 1):
        _name_bins(histograms, splitter, criterion, attribute, negated, first, step, 1.0 if attempt == 0 else -1.0)


@inlined
def _name_bins(
    histograms: Histograms,
    splitter: Splitter,
    criterion: Criterion,
    attribute: int,
    negated: int,
    first: int,
    step: int,
    direction: float,
) -> None:
    """Name one more bin at a time, and record the best of these splits if it beats the one recorded so far."""
    start, stop = histograms.offsets[attribute], histograms.offsets[attribute + 1]
    sums, missing, totals = histograms.sums[start : stop - 1], histograms.sums[stop - 1], histograms.totals
    without_missing = splitter.penalties[negated, 0, start:stop]
    with_missing = splitter.penalties[negated, 1, start:stop]
    is_nominal, ranks = splitter.nominal[attribute], splitter.ranks[start : stop - 1]
    if is_nominal:
        for bin_index in range(len(ranks)):
            ranks[bin_index] = _UNNAMED
        if splitter.has_rare_bin[attribute]:
            ranks[0] = _NEVER

    # The sums of the rows that pass, apart from missing values. Naming a bin adds its rows, or removes them if negated.
    residual = hessian = rows = 0.0
    sign = 1.0
    if negated:
        residual = totals[RESIDUAL] - missing[RESIDUAL]
        hessian = totals[HESSIAN] - missing[HESSIAN]
        rows = totals[ROWS] - missing[ROWS]
        sign = -1.0

    best_gain, best_count, best_passes_missing = splitter.gains[attribute, negated], -1, False
    next_tried = 0
    for count in range(len(sums) + 1):
        if count > 0:
            named = count - 1
            if is_nominal:
                if min(without_missing[count], with_missing[count]) == math.inf:
                    break
                named = _best_bin_to_name(criterion, totals, sums, ranks, residual, hessian, sign, direction)
                if named < 0:
                    break
                ranks[named] = count
            residual += sign * sums[named, RESIDUAL]
            hessian += sign * sums[named, HESSIAN]
            rows += sign * sums[named, ROWS]
        if count != next_tried and not is_nominal:
            continue
        next_tried = count + step if count > 0 else first
        if without_missing[count] < math.inf and rows >= criterion.min_rows:
            gain = gain_of(criterion, totals, residual, hessian) - without_missing[count]
            if gain > best_gain:
                best_gain, best_count, best_passes_missing = gain, count, False
        if with_missing[count] < math.inf and rows + missing[ROWS] >= criterion.min_rows:
            gain = gain_of(criterion, totals, residual + missing[RESIDUAL], hessian + missing[HESSIAN])
            if gain - with_missing[count] > best_gain:
                best_gain, best_count, best_passes_missing = gain - with_missing[count], count, True
        if is_nominal and criterion.kind == ADDITIVE and count > max(best_count, 1):
            break  # each further value would add less than this one did

    if best_count >= 0:
        splitter.gains[attribute, negated] = best_gain
        splitter.counts[attribute, negated] = best_count
        splitter.passes_missing[attribute, negated] = best_passes_missing
        if is_nominal:
            for bin_index in range(len(ranks)):
                if _UNNAMED < ranks[bin_index] <= best_count:
                    splitter.named[negated, start + ranks[bin_index] - 1] = bin_index


@inlined
def _best_bin_to_name(
    criterion: Criterion,
    totals: Floats,
    sums: Floats,
    ranks: Ints,
    residual: float,
    hessian: float,
    sign: float,
    direction: float,
) -> int:
    """Return the bin whose naming moves the signed gain furthest in a direction, or -1 if none with rows is left."""
    best_bin, best_gain = -1, -math.inf
    for bin_index in range(len(sums)):
        if ranks[bin_index] == _UNNAMED and sums[bin_index, HESSIAN] > 0:
            new_residual = residual + sign * sums[bin_index, RESIDUAL]
            gain = direction * _signed_gain(criterion, totals, new_residual, hessian + sign * sums[bin_index, HESSIAN])
            if gain > best_gain:
                best_bin, best_gain = bin_index, gain
    return best_bin


@inlined
def gain_of(criterion: Criterion, totals: Floats, residual: float, hessian: float) -> float:
    """Return the gain of a group of rows with these sums, given the totals of the histogram."""
    gain = _signed_gain(criterion, totals, residual, hessian)
    return abs(gain) if criterion.kind == TWO_SIDED else gain


@inlined
def _signed_gain(criterion: Criterion, totals: Floats, residual: float, hessian: float) -> float:
    """Return the gain, made negative if the group's residuals are low."""
    if criterion.kind == ADDITIVE:
        return residual
    if criterion.kind == ONE_SIDED:
        share, excess = 0.0, residual
    elif criterion.model_hessian > 0:
        share, excess = hessian / criterion.model_hessian, residual
    else:
        share = hessian / totals[HESSIAN]
        excess = residual - share * totals[RESIDUAL]
    return excess * abs(excess) / (2 * (hessian * abs(1 - share) + criterion.ridge))
