"""Complexes, which are AQ's conjunctions: their constraints, the rows that pass those, and their quality."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.bitmaps import count_class
from inductdb.ees.index import Ees
from inductdb.jit import as_int64, bit, by_reference, inlined, popcount, subroutine
from inductdb.learners.aq import tuning
from inductdb.learners.aq.training import TrainingData
from inductdb.models import Term
from inductdb.search.selectors import Selector

# A constraint is an attribute, a kind and an operand. The operand is a code, except that the last two kinds name
# a row whose value is the bound. Only ONLY can pass a missing value.
ATTRIBUTE, KIND, OPERAND = range(3)
ABOVE, UPTO, ONLY, EXCEPT, PRESENT, ABOVE_ROW, UPTO_ROW = range(7)
_KINDS_PER_ATTRIBUTE = 5  # that a complex can hold at once, besides exceptions

# A complex's figures: the weights of the uncovered positives and of the negatives that it covers, and so on.
POSITIVES, NEGATIVES, QUALITY, CONDITIONS = range(4)

# The slots: the best complex of all stars, that of this star, one being tried, its parent, and then two beams.
FOUND, BEST, TRIAL, PARENT, BEAMS = range(5)


@by_reference
class Complexes(NamedTuple):
    constraints: Ints
    lengths: Ints
    rows: Words
    figures: Floats


def new_complexes(attributes: int, words: int, maxstar: int) -> Complexes:
    slots, longest = BEAMS + 2 * maxstar, tuning.MAX_EXCEPTIONS + _KINDS_PER_ATTRIBUTE * attributes + 1
    return Complexes(
        constraints=np.empty((slots, longest, 3), dtype=np.int64),
        lengths=np.zeros(slots, np.int64),
        rows=np.empty((slots, words), np.uint64),
        figures=np.zeros((slots, 4)),
    )


def selectors_of(ees: Ees, constraints: Ints) -> list[Selector]:
    """One selector for all the constraints on each attribute."""
    selectors: dict[int, Selector] = {}
    for attribute, kind, operand in sorted(constraints.tolist()):
        coding = ees.bins[attribute]
        if attribute not in selectors:
            seen = None if coding.category_bins is None else coding.category_bins >= 0
            selectors[attribute] = Selector(Term.of(ees.dataset.attributes[attribute].name), allowed=seen)
        narrowed = _narrowed(selectors[attribute], ees, attribute, kind, operand)
        selectors[attribute] = replace(narrowed, missing=kind == ONLY and operand == coding.n_bins)
    return list(selectors.values())


def _narrowed(selector: Selector, ees: Ees, attribute: int, kind: int, operand: int) -> Selector:
    coding = ees.bins[attribute]
    if kind == PRESENT:
        return selector
    if selector.allowed is not None:
        named = np.asarray(coding.category_bins == operand)
        return replace(selector, allowed=selector.allowed & (named if kind == ONLY else ~named))
    if kind == ONLY:  # of an ordered attribute, only a missing value
        return replace(selector, low=np.inf)
    assert coding.thresholds is not None
    bound = coding.thresholds[operand] if kind in (ABOVE, UPTO) else ees.dataset.X[attribute, operand]
    if kind in (ABOVE, ABOVE_ROW):
        return replace(selector, low=bound if selector.low is None else max(bound, selector.low))
    return replace(selector, high=bound if selector.high is None else min(bound, selector.high))


@inlined
def quality(p: float, n: float, positives: float, negatives: float) -> float:
    """Michalski's Q with w = 0.5, of a rule that covers p of the positives and n of the negatives."""
    gain = (p / max(p + n, 1e-300) - positives / (positives + negatives)) * (positives + negatives) / negatives
    return math.sqrt(p / positives * gain) if gain > 0 else gain


@subroutine
def copy_complex(complexes: Complexes, source: int, slot: int) -> None:
    complexes.lengths[slot] = complexes.lengths[source]
    for at in range(complexes.lengths[source]):
        for field in range(3):
            complexes.constraints[slot, at, field] = complexes.constraints[source, at, field]
    for word in range(complexes.rows.shape[1]):
        complexes.rows[slot, word] = complexes.rows[source, word]
    for field in range(4):
        complexes.figures[slot, field] = complexes.figures[source, field]


@subroutine
def specialise(data: TrainingData, complexes: Complexes, source: int, attribute: int, kind: int, operand: int) -> None:
    """Make the trial a complex with one more constraint. That replaces one of its kind, but exceptions add up."""
    trial = as_int64(TRIAL)
    copy_complex(complexes, source, trial)
    constraints, length, at = complexes.constraints[trial], complexes.lengths[trial], 0
    while at < length and (kind == EXCEPT or constraints[at, ATTRIBUTE] != attribute or constraints[at, KIND] != kind):
        at += 1
    constraints[at, ATTRIBUTE], constraints[at, KIND], constraints[at, OPERAND] = attribute, kind, operand
    complexes.lengths[trial] = max(length, at + 1)
    _keep_passing(data, constraints[at], complexes.rows[trial])
    _rate(data, complexes, trial)


@subroutine
def evaluate(data: TrainingData, complexes: Complexes, slot: int) -> None:
    """Set a complex's rows and figures from its constraints."""
    for word in range(complexes.rows.shape[1]):
        complexes.rows[slot, word] = data.bitmaps.all_rows[word]
    for at in range(complexes.lengths[slot]):
        _keep_passing(data, complexes.constraints[slot, at], complexes.rows[slot])
    _rate(data, complexes, slot)


@subroutine
def _keep_passing(data: TrainingData, constraint: Ints, rows: Words) -> None:
    attribute, kind, operand = constraint[ATTRIBUTE], constraint[KIND], constraint[OPERAND]
    if kind >= ABOVE_ROW:  # the EES cannot part the rows of one code
        values = data.values[attribute]
        for row in range(len(values)):
            passes = values[row] > values[operand] if kind == ABOVE_ROW else values[row] <= values[operand]
            if not passes:
                rows[data.row_bits[row] >> 6] &= ~bit(data.row_bits[row] & 63)
        return
    start, stop = 0, data.bitmaps.n_bins[attribute]
    if kind == ABOVE:
        start = operand + 1
    elif kind == UPTO:
        stop = operand + 1
    elif kind == ONLY:
        start, stop = operand, operand + 1
    nodes, first = data.bitmaps.cumulative, data.bitmaps.offsets[attribute]
    low, high = nodes[first + start], nodes[first + stop]
    for word in range(len(rows)):
        rows[word] &= low[word] ^ high[word]
    if kind == EXCEPT:
        low, high = nodes[first + operand], nodes[first + operand + 1]
        for word in range(len(rows)):
            rows[word] &= ~(low[word] ^ high[word])


@subroutine
def _rate(data: TrainingData, complexes: Complexes, slot: int) -> None:
    """Set a complex's figures. All its constraints on one attribute are one condition."""
    rows, constraints, figures = complexes.rows[slot], complexes.constraints[slot], complexes.figures[slot]
    new_rows, negatives, conditions = 0, 0.0, 0
    for word in range(data.bitmaps.class_start[data.label], data.bitmaps.class_start[data.label + 1]):
        new_rows += popcount(rows[word] & data.uncovered[word])
    for label in range(len(data.weights)):
        if label != data.label:
            negatives += data.weights[label] * count_class(data.bitmaps, rows, label)
    for at in range(complexes.lengths[slot]):
        first_on_attribute = 0
        while constraints[first_on_attribute, ATTRIBUTE] != constraints[at, ATTRIBUTE]:
            first_on_attribute += 1
        if first_on_attribute == at:
            conditions += 1
    positives = new_rows * data.weights[data.label]
    figures[POSITIVES], figures[NEGATIVES], figures[CONDITIONS] = positives, negatives, conditions
    figures[QUALITY] = quality(positives, negatives, data.positive_weight, data.negative_weight)
