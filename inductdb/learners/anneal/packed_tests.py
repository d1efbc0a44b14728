"""Tests packed into rows of integers, so that a kernel can edit them in place.

A packed test has the fields ATTRIBUTE, LOW, HIGH and MISSING, and then a set of bits from the field FLAGS on. An
ordered attribute passes the bins from LOW up to but not including HIGH. A nominal attribute passes the bins whose flags
are set, and its range holds every bin. MISSING is 1 if missing values pass. Outside kernels, a test is a `BinnedTest`.
"""

import numpy as np

from inductdb.arrays import Ints, Words
from inductdb.ees.index import Ees
from inductdb.jit import ALL, ZERO, inlined, popcount, subroutine
from inductdb.learners.anneal.data import ChainData
from inductdb.search.binned_tests import BinnedTest

ATTRIBUTE, LOW, HIGH, MISSING, FLAGS = range(5)
FLAGS_PER_FIELD = 32


def fields_per_test(data: ChainData) -> int:
    max_flags = int(data.bitmaps.n_bins[data.nominal].max(initial=0))
    return FLAGS + (max_flags + FLAGS_PER_FIELD - 1) // FLAGS_PER_FIELD


def unpack_test(ees: Ees, test: Ints) -> BinnedTest:
    attribute, low, high, missing, *fields = np.asarray(test).tolist()
    if ees.nominal[attribute]:
        bins = sum(flags << (FLAGS_PER_FIELD * index) for index, flags in enumerate(fields))
    else:
        bins = (1 << high) - (1 << low) if low < high else 0
    return BinnedTest(attribute, bins | missing << ees.bins[attribute].n_bins)


@inlined
def has_flag(test: Ints, bin_index: int) -> bool:
    return bool((test[FLAGS + bin_index // FLAGS_PER_FIELD] >> (bin_index % FLAGS_PER_FIELD)) & 1)


@inlined
def toggle_flag(test: Ints, bin_index: int) -> None:
    test[FLAGS + bin_index // FLAGS_PER_FIELD] ^= 1 << (bin_index % FLAGS_PER_FIELD)


@inlined
def count_listed(data: ChainData, test: Ints) -> int:
    """Return how many values a nominal test lists, when IN or NOT IN is chosen as `is_negated` chooses it."""
    n_bins, n_passing = data.bitmaps.n_bins[test[ATTRIBUTE]], 0
    for field in range(FLAGS, len(test)):
        n_passing += popcount(test[field])
    passes_first_bin = test[FLAGS] & 1 == 1
    is_negated = passes_first_bin if data.facts[test[ATTRIBUTE]]["has_rare_bin"] else 2 * n_passing > n_bins
    return int(n_bins - n_passing if is_negated else n_passing)


@inlined
def reset_test(data: ChainData, test: Ints, attribute: int) -> None:
    """Make a test pass every value of an attribute that is not missing."""
    n_bins = data.bitmaps.n_bins[attribute]
    test[ATTRIBUTE], test[LOW], test[HIGH], test[MISSING] = attribute, 0, n_bins, 0
    for field in range(len(test) - FLAGS):
        n_flags = min(max(n_bins - FLAGS_PER_FIELD * field, 0), FLAGS_PER_FIELD)
        test[FLAGS + field] = (1 << n_flags) - 1


@inlined
def copy_test(source: Ints, destination: Ints) -> None:
    for field in range(len(destination)):
        destination[field] = source[field]


@inlined
def passes_bin(data: ChainData, test: Ints, bin_index: int) -> bool:
    if bin_index == data.bitmaps.n_bins[test[ATTRIBUTE]]:
        return bool(test[MISSING])
    if data.nominal[test[ATTRIBUTE]]:
        return has_flag(test, bin_index)
    return bool(test[LOW] <= bin_index < test[HIGH])


@subroutine
def add_test(tests: Ints, n_tests: int, test: Ints) -> int:
    """Add a test to a rule's `tests`, of shape (max_tests, n_fields), and return their new number.

    A rule has one test for each attribute, so a second one is intersected with the first. A full rule stays as it is.
    """
    for index in range(n_tests):
        existing = tests[index]
        if existing[ATTRIBUTE] == test[ATTRIBUTE]:
            existing[LOW] = max(existing[LOW], test[LOW])
            existing[HIGH] = max(min(existing[HIGH], test[HIGH]), existing[LOW])
            for field in range(MISSING, len(test)):
                existing[field] &= test[field]
            return n_tests
    if n_tests == len(tests):
        return n_tests
    copy_test(test, tests[n_tests])
    return n_tests + 1


@subroutine
def fill_cover(data: ChainData, tests: Ints, n_tests: int, cover: Words) -> None:
    """Write to `cover`, of shape (n_words,), the rows that pass a rule's tests."""
    cumulative, all_rows = data.bitmaps.cumulative, data.bitmaps.all_rows
    for word in range(len(cover)):
        cover[word] = all_rows[word]
    for index in range(n_tests):
        test = tests[index]
        offset, n_bins = data.bitmaps.offsets[test[ATTRIBUTE]], data.bitmaps.n_bins[test[ATTRIBUTE]]
        below_low, below_high = cumulative[offset + test[LOW]], cumulative[offset + test[HIGH]]
        present = cumulative[offset + n_bins]
        if_missing = ALL if test[MISSING] else ZERO
        for word in range(len(cover)):
            cover[word] &= (below_low[word] ^ below_high[word]) | (~present[word] & if_missing)
        if not data.nominal[test[ATTRIBUTE]]:
            continue
        # Remove each run of bins whose flags are not set.
        stop = 0
        while stop < n_bins:
            start = stop
            while stop < n_bins and not has_flag(test, stop):
                stop += 1
            if stop > start:
                below_low, below_high = cumulative[offset + start], cumulative[offset + stop]
                for word in range(len(cover)):
                    cover[word] &= ~(below_low[word] ^ below_high[word])
            stop += 1
