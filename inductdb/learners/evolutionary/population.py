"""The individuals of HIDER and DQ, and the rows that they evolve on.

An individual has a gene for each attribute. An ordered gene is two bounds on a scale where the attribute's codes
fill [0, 1], and a bit that accepts a missing value. A nominal gene is a bit for each code, then that same bit.
DQ adds angles.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.binning import Binner
from inductdb.ees.bitmaps import Bitmaps
from inductdb.ees.index import Ees
from inductdb.jit import ALL, by_reference, inlined
from inductdb.learners.evolutionary import tuning
from inductdb.search.binned_tests import BinnedTest, to_selector
from inductdb.search.selectors import Selector

MAX_GROUPS = 62  # a gene, its missing bit and the end of its last span fit one word
BINNER = Binner(max_categories=MAX_GROUPS, merge_by_class=True)
BOTTOM, TOP = -tuning.OVERHANG, 1 + tuning.OVERHANG
BEST = 0  # the fittest individual stands first


@by_reference
class Population(NamedTuple):
    low: Floats
    high: Floats
    bits: Words
    angle: Floats  # of each axis but the last
    partner: Ints  # the axis that it turns towards
    label: Ints
    fitness: Floats


@by_reference
class TrainingData(NamedTuple):
    """The rows, with the scratch arrays of one evolution."""

    bitmaps: Bitmaps
    codes: NDArray[np.int32]
    labels: NDArray[np.int32]
    seeds: int  # the first so many rows are of the classes that a rule is sought for
    nominal: Mask
    has_missing: Mask
    weights: Floats  # of a row of each class
    spans: Ints  # scratch: the individual being evaluated, in the EES's form
    covered: Words  # scratch: its rows
    random: Words


def new_population(size: int, attributes: int, angles: int) -> Population:
    return Population(
        low=np.zeros((size, attributes)),
        high=np.zeros((size, attributes)),
        bits=np.zeros((size, attributes), np.uint64),
        angle=np.zeros((size, angles)),
        partner=np.zeros((size, angles), np.int64),
        label=np.zeros(size, np.int64),
        fitness=np.zeros(size),
    )


def training_data(ees: Ees, weights: Floats, random: Words) -> TrainingData:
    spans = np.empty((len(ees.bins) * (MAX_GROUPS // 2 + 2), 2), dtype=np.int64)
    covered = np.empty(ees.n_words, dtype=np.uint64)
    dataset = ees.dataset
    seeds = int(dataset.class_counts[: dataset.n_predicted_classes].sum())
    return TrainingData(
        ees.bitmaps, ees.binned, dataset.labels, seeds, ees.nominal, ees.has_missing, weights, spans, covered, random
    )


def best_selectors(ees: Ees, rules: Population) -> dict[int, Selector]:
    """The best individual's selectors by attribute, as they are before any turning."""
    selectors = {}
    for attribute, coding in enumerate(ees.bins):
        bits = int(rules.bits[BEST, attribute])
        if ees.nominal[attribute]:
            allowed = np.array([(bits >> code) & 1 for code in range(coding.n_bins + 1)], dtype=np.bool_)
        else:
            start, stop = code_range(rules, BEST, attribute, coding.n_bins)
            allowed = np.array([start <= code < stop for code in range(coding.n_bins)] + [bits & 1], dtype=np.bool_)
        if not allowed[:-1].all():
            selectors[attribute] = to_selector(ees, BinnedTest.from_mask(attribute, allowed))
    return selectors


@inlined
def code_range(rules: Population, rule: int, attribute: int, size: int) -> tuple[int, int]:
    """The first code that an ordered gene accepts, and the first past it."""
    start = min(max(int(rules.low[rule, attribute] * size + 0.5), 0), size)
    return start, max(min(int(rules.high[rule, attribute] * size + 0.5), size), start)


@inlined
def copy_rule(source: Population, origin: int, target: Population, rule: int) -> None:
    for attribute in range(source.low.shape[1]):
        target.low[rule, attribute] = source.low[origin, attribute]
        target.high[rule, attribute] = source.high[origin, attribute]
        target.bits[rule, attribute] = source.bits[origin, attribute]
    for axis in range(source.angle.shape[1]):
        target.angle[rule, axis] = source.angle[origin, axis]
        target.partner[rule, axis] = source.partner[origin, axis]
    target.label[rule] = source.label[origin]
    target.fitness[rule] = source.fitness[origin]


@inlined
def clear_gene(rules: Population, rule: int, attribute: int) -> None:
    """Make a gene accept everything."""
    rules.low[rule, attribute], rules.high[rule, attribute], rules.bits[rule, attribute] = BOTTOM, TOP, ALL
