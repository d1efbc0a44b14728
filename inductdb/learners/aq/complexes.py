"""Complexes, which are AQ's conjunctions: their constraints, the rows that they cover, and their quality."""

import math
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.bitmaps import count_class
from inductdb.ees.index import Ees
from inductdb.jit import as_int64, bit, by_reference, inlined, popcount, subroutine
from inductdb.learners.aq import tuning
from inductdb.learners.aq.training import CoverData
from inductdb.search.binned_tests import BinnedTest, to_selector
from inductdb.search.selectors import Selector

# A constraint is three integers.
ATTRIBUTE, KIND, OPERAND = range(3)

# The kinds of constraint. A missing value fails all of them, except ONLY with the bin of missing values.
ABOVE = 0  # the row's bin is above the operand
UP_TO = 1  # the row's bin is at most the operand
ONLY = 2  # the row's bin is the operand
EXCEPT = 3  # the row's bin is not the operand
PRESENT = 4  # the row has a value
ABOVE_ROW = 5  # the row's value is above that of the row whose index is the operand
UP_TO_ROW = 6  # the row's value is at most that of the row whose index is the operand
_MAX_KINDS_PER_ATTRIBUTE = 5  # a complex holds at most this many constraints on one attribute, not counting EXCEPT

# The statistics of a complex: the weight of the still uncovered positives that it covers, the weight of the negatives
# that it covers, its quality Q, and the number of attributes that it constrains.
POSITIVES, NEGATIVES, QUALITY, CONDITIONS = range(4)

# Kernels cannot allocate, so every complex lives in a numbered slot.
RESULT = 0  # the best complex of all the stars so far
BEST = 1  # the best complex of the current star
TRIAL = 2  # the complex that is being tried
PARENT = 3  # the best complex without one of its constraints, while it is generalised
FIRST_BEAM = 4  # from here on: two beams of `maxstar` slots each, the current one and the next


@by_reference
class Complexes(NamedTuple):
    constraints: Ints  # (n_slots, max_length, 3): the ATTRIBUTE, KIND and OPERAND of each constraint
    lengths: Ints  # (n_slots,): the number of constraints
    rows: Words  # (n_slots, n_words): the bitmap of the covered rows
    stats: Floats  # (n_slots, 4): POSITIVES, NEGATIVES, QUALITY and CONDITIONS


def new_complexes(n_attributes: int, n_words: int, maxstar: int) -> Complexes:
    n_slots = FIRST_BEAM + 2 * maxstar
    max_length = tuning.MAX_EXCEPTIONS + _MAX_KINDS_PER_ATTRIBUTE * n_attributes + 1
    return Complexes(
        constraints=np.empty((n_slots, max_length, 3), dtype=np.int64),
        lengths=np.zeros(n_slots, np.int64),
        rows=np.empty((n_slots, n_words), np.uint64),
        stats=np.zeros((n_slots, 4)),
    )


def to_selectors(ees: Ees, constraints: Ints) -> list[Selector]:
    """Return one selector for each constrained attribute. `constraints` has shape (n_constraints, 3)."""
    by_attribute = groupby(sorted(constraints.tolist()), key=lambda constraint: constraint[ATTRIBUTE])
    return [_attribute_selector(ees, attribute, list(group)) for attribute, group in by_attribute]


def _attribute_selector(ees: Ees, attribute: int, constraints: list[list[int]]) -> Selector:
    n_bins = ees.bins[attribute].n_bins
    passes = np.ones(n_bins + 1, dtype=np.bool_)
    for _, kind, operand in constraints:
        start, stop = _bin_range(kind, operand, n_bins)
        passes[:start] = passes[stop:] = False
        if kind == EXCEPT:
            passes[operand] = False
    selector = to_selector(ees, BinnedTest.from_mask(attribute, passes))
    # A bound that a row's value sets may lie inside a bin, so a binned test cannot hold it.
    for _, kind, operand in constraints:
        if kind == ABOVE_ROW:
            low = ees.dataset.X[attribute, operand]
            selector = replace(selector, low=low if selector.low is None else max(low, selector.low))
        elif kind == UP_TO_ROW:
            high = ees.dataset.X[attribute, operand]
            selector = replace(selector, high=high if selector.high is None else min(high, selector.high))
    return selector


@inlined
def _bin_range(kind: int, operand: int, n_bins: int) -> tuple[int, int]:
    """Return the first bin that may pass a constraint, and the one after the last."""
    start, stop = 0, n_bins
    if kind == ABOVE:
        start = operand + 1
    elif kind == UP_TO:
        stop = operand + 1
    elif kind == ONLY:
        start, stop = operand, operand + 1
    return start, stop


@inlined
def quality(p: float, n: float, positives: float, negatives: float) -> float:
    """Return Michalski's Q with w = 0.5, for a rule that covers p of the positives and n of the negatives.

    Q is the geometric mean of the rule's coverage and its gain in precision over the class's share of all rows. A rule
    that is less precise than that share gets its negative gain instead.
    """
    precision, class_share = p / max(p + n, 1e-300), positives / (positives + negatives)
    gain = (precision - class_share) * (positives + negatives) / negatives
    return math.sqrt(p / positives * gain) if gain > 0 else gain


@subroutine
def copy_complex(complexes: Complexes, source: int, target: int) -> None:
    complexes.lengths[target] = complexes.lengths[source]
    for index in range(complexes.lengths[source]):
        for field in range(3):
            complexes.constraints[target, index, field] = complexes.constraints[source, index, field]
    for word in range(complexes.rows.shape[1]):
        complexes.rows[target, word] = complexes.rows[source, word]
    for field in range(4):
        complexes.stats[target, field] = complexes.stats[source, field]


@subroutine
def specialise(data: CoverData, complexes: Complexes, source: int, attribute: int, kind: int, operand: int) -> None:
    """Write to the slot TRIAL the complex in the slot `source` with one more constraint.

    The new constraint replaces one of the same kind on the same attribute, except that EXCEPT constraints accumulate.
    """
    trial = as_int64(TRIAL)
    copy_complex(complexes, source, trial)
    constraints, length, index = complexes.constraints[trial], complexes.lengths[trial], 0
    while index < length:
        if kind != EXCEPT and constraints[index, ATTRIBUTE] == attribute and constraints[index, KIND] == kind:
            break
        index += 1
    constraints[index, ATTRIBUTE], constraints[index, KIND], constraints[index, OPERAND] = attribute, kind, operand
    complexes.lengths[trial] = max(length, index + 1)
    _apply_constraint(data, constraints[index], complexes.rows[trial])
    _update_stats(data, complexes, trial)


@subroutine
def evaluate(data: CoverData, complexes: Complexes, slot: int) -> None:
    """Compute a complex's rows and statistics from its constraints."""
    for word in range(complexes.rows.shape[1]):
        complexes.rows[slot, word] = data.bitmaps.all_rows[word]
    for index in range(complexes.lengths[slot]):
        _apply_constraint(data, complexes.constraints[slot, index], complexes.rows[slot])
    _update_stats(data, complexes, slot)


@subroutine
def _apply_constraint(data: CoverData, constraint: Ints, rows: Words) -> None:
    """Clear the rows that fail a constraint, of shape (3,), from a bitmap of shape (n_words,)."""
    attribute, kind, operand = constraint[ATTRIBUTE], constraint[KIND], constraint[OPERAND]
    if kind >= ABOVE_ROW:  # the index cannot tell the rows of one bin apart, so they are scanned
        values = data.X[attribute]
        for row in range(len(values)):
            passes = values[row] > values[operand] if kind == ABOVE_ROW else values[row] <= values[operand]
            if not passes:
                rows[data.row_bits[row] >> 6] &= ~bit(data.row_bits[row] & 63)
        return
    start, stop = _bin_range(kind, operand, data.bitmaps.n_bins[attribute])
    cumulative, offset = data.bitmaps.cumulative, data.bitmaps.offsets[attribute]
    low, high = cumulative[offset + start], cumulative[offset + stop]
    for word in range(len(rows)):
        rows[word] &= low[word] ^ high[word]
    if kind == EXCEPT:
        low, high = cumulative[offset + operand], cumulative[offset + operand + 1]
        for word in range(len(rows)):
            rows[word] &= ~(low[word] ^ high[word])


@subroutine
def _update_stats(data: CoverData, complexes: Complexes, slot: int) -> None:
    """Compute a complex's statistics from its rows. All its constraints on one attribute count as one condition."""
    rows, constraints, stats = complexes.rows[slot], complexes.constraints[slot], complexes.stats[slot]
    n_new_rows, negatives, n_conditions = 0, 0.0, 0
    for word in range(data.bitmaps.class_start[data.label], data.bitmaps.class_start[data.label + 1]):
        n_new_rows += popcount(rows[word] & data.uncovered[word])
    for label in range(len(data.class_weights)):
        if label != data.label:
            negatives += data.class_weights[label] * count_class(data.bitmaps, rows, label)
    for index in range(complexes.lengths[slot]):
        first_on_attribute = 0
        while constraints[first_on_attribute, ATTRIBUTE] != constraints[index, ATTRIBUTE]:
            first_on_attribute += 1
        if first_on_attribute == index:
            n_conditions += 1
    positives = n_new_rows * data.class_weights[data.label]
    stats[POSITIVES], stats[NEGATIVES], stats[CONDITIONS] = positives, negatives, n_conditions
    stats[QUALITY] = quality(positives, negatives, data.positive_weight, data.negative_weight)
