"""What a chain changes: its rule list, and the scratch arrays that kernels cannot allocate for themselves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.jit import by_reference, inlined
from inductdb.learners.anneal.conditions import fields_per_test
from inductdb.learners.anneal.training import TrainingData

ELSE = 0  # the slot of the last rule, which has no tests


@by_reference
class RuleList(NamedTuple):
    """Rules stay in their slots. `order` names the `size` slots of the list, then the draft's, then the free.

    The draft is the rule that a move proposes. A position is an index into `order`.
    """

    order: Ints
    size: Ints  # one number, in an array so that kernels can change it
    tests: Ints
    lengths: Ints
    prices: Floats  # of stating each rule
    cover: Words  # the rows that pass a rule's tests
    reach: Words  # the rows that no earlier rule takes
    counts: Ints  # the rows of each class that a rule takes
    answers: Floats  # each rule's class, or the mean level of its bands
    crossings: Ints  # how rows cross each rule's border as they follow a trend
    scores: Floats
    shifts: Ints  # what the draft would add to the counts of the `touched` slots
    touched: Ints
    is_touched: Mask


@by_reference
class Scratch(NamedTuple):
    random: Words  # the state of the random numbers
    rows: NDArray[np.uint32]  # the bits of the rows that the draft would take
    gains: Floats  # of each of those
    sums: Floats  # of the gains, by code
    terms: Floats  # by position: two numbers from which follows what a row costs a rule
    chosen: Ints  # a test
    candidate: Ints  # another
    grown: Ints  # the tests of a rule


def new_list(data: TrainingData, max_rules: int, max_tests: int) -> RuleList:
    """A list of the ELSE alone."""
    slots, words, classes = max_rules + 1, len(data.bitmaps.all_rows), len(data.weights)
    rules = RuleList(
        order=np.arange(slots),
        size=np.ones(1, dtype=np.int64),
        tests=np.empty((slots, max_tests, fields_per_test(data)), dtype=np.int64),
        lengths=np.zeros(slots, dtype=np.int64),
        prices=np.zeros(slots),
        cover=np.empty((slots, words), dtype=np.uint64),
        reach=np.empty((slots, words), dtype=np.uint64),
        counts=np.zeros((slots, classes), dtype=np.int64),
        answers=np.zeros(slots),
        crossings=np.zeros(slots, dtype=np.int64),
        scores=np.zeros(slots),
        shifts=np.zeros((slots, classes), dtype=np.int64),
        touched=np.zeros(slots, dtype=np.int64),
        is_touched=np.zeros(slots, dtype=np.bool_),
    )
    rules.cover[ELSE] = rules.reach[ELSE] = data.bitmaps.all_rows
    rules.counts[ELSE] = data.class_counts
    return rules


def new_scratch(data: TrainingData, rules: RuleList, random: Words) -> Scratch:
    bits = data.codes.shape[1]
    return Scratch(
        random=random,
        rows=np.empty(bits, dtype=np.uint32),
        gains=np.empty(bits),
        sums=np.empty(data.bitmaps.n_bins.max() + 1),
        terms=np.empty((len(rules.order), 2)),
        chosen=np.empty_like(rules.tests[0, 0]),
        candidate=np.empty_like(rules.tests[0, 0]),
        grown=np.empty_like(rules.tests[0]),
    )


@inlined
def position_behind(position: int, replacing: bool) -> int:
    """The position of the first rule that would stand behind a draft put at this one."""
    return position + 1 if replacing else position
