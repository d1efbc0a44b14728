"""What a chain changes: its rule list, and the scratch arrays that kernels cannot allocate for themselves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.jit import by_reference, inlined
from inductdb.learners.anneal.data import ChainData
from inductdb.learners.anneal.packed_tests import fields_per_test

ELSE = 0  # the slot of the last rule, which has no tests


@by_reference
class RuleList(NamedTuple):
    """A decision list, with the counts that make scoring a move fast.

    Each rule lives in a *slot*, which indexes the arrays below and never changes. Its *position* is its place in the
    list. `order` holds the slots of the `size` rules, then the slot of the *proposal*, which is the rule that the
    present move tries, and then the free slots. A rule *covers* the rows that pass its tests, and *takes* those of them
    that no earlier rule covers.
    """

    order: Ints  # (n_slots,)
    size: Ints  # (1,): the number of rules with the ELSE, in an array so that kernels can change it
    tests: Ints  # (n_slots, max_tests, n_fields): packed tests
    n_tests: Ints  # (n_slots,)
    penalties: Floats  # (n_slots,)
    cover: Words  # (n_slots, n_words)
    reaching: Words  # (n_slots, n_words): the rows that no earlier rule takes
    counts: Ints  # (n_slots, n_labels): the rows that a rule takes
    answers: Floats  # (n_slots,): the class or the mean that it predicts
    directions: Ints  # (n_slots,): how rows cross its border under MONOTONE; see constraints.py
    scores: Floats  # (n_slots,): its penalty plus the loss of the rows that it takes

    # What the proposal would change. Both are cleared again after each move.
    count_changes: Ints  # (n_slots, n_labels)
    is_affected: Mask  # (n_slots,)
    affected: Ints  # (n_slots,): the slots for which that is true come first


@by_reference
class Scratch(NamedTuple):
    random: Words  # (1,): the state of the random number generator
    rows: NDArray[np.uint32]  # (64 * n_words,): the bits of rows that the proposal would take
    gains: Floats  # (64 * n_words,): what each of those rows would gain by it
    bin_gains: Floats  # (most bins of an attribute + 1,): the sums of those gains
    loss_terms: Floats  # (n_slots, 2), by position: see `score.loss_terms`
    chosen_test: Ints  # (n_fields,)
    trial_test: Ints  # (n_fields,)
    grown_tests: Ints  # (max_tests, n_fields)


def new_list(data: ChainData, max_rules: int, max_tests: int) -> RuleList:
    """Return a list that has only the ELSE."""
    n_slots, n_words, n_labels = max_rules + 1, len(data.bitmaps.all_rows), len(data.weights)
    rules = RuleList(
        order=np.arange(n_slots),
        size=np.ones(1, dtype=np.int64),
        tests=np.empty((n_slots, max_tests, fields_per_test(data)), dtype=np.int64),
        n_tests=np.zeros(n_slots, dtype=np.int64),
        penalties=np.zeros(n_slots),
        cover=np.empty((n_slots, n_words), dtype=np.uint64),
        reaching=np.empty((n_slots, n_words), dtype=np.uint64),
        counts=np.zeros((n_slots, n_labels), dtype=np.int64),
        answers=np.zeros(n_slots),
        directions=np.zeros(n_slots, dtype=np.int64),
        scores=np.zeros(n_slots),
        count_changes=np.zeros((n_slots, n_labels), dtype=np.int64),
        is_affected=np.zeros(n_slots, dtype=np.bool_),
        affected=np.zeros(n_slots, dtype=np.int64),
    )
    rules.cover[ELSE] = rules.reaching[ELSE] = data.bitmaps.all_rows
    rules.counts[ELSE] = data.class_counts
    return rules


def new_scratch(data: ChainData, rules: RuleList, random: Words) -> Scratch:
    n_bits = data.binned.shape[1]
    return Scratch(
        random=random,
        rows=np.empty(n_bits, dtype=np.uint32),
        gains=np.empty(n_bits),
        bin_gains=np.empty(data.bitmaps.n_bins.max() + 1),
        loss_terms=np.empty((len(rules.order), 2)),
        chosen_test=np.empty_like(rules.tests[0, 0]),
        trial_test=np.empty_like(rules.tests[0, 0]),
        grown_tests=np.empty_like(rules.tests[0]),
    )


@inlined
def next_position(position: int, replacing: bool) -> int:
    """Return the present position of the first rule that would come after a proposal at this position."""
    return position + 1 if replacing else position
