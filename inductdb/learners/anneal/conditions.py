"""Tests as the search holds them, and the rows that pass them.

A test is a row of integers. An ordered attribute passes the codes in [LOW, HIGH), and a nominal one those whose
flags are set, from FLAGS on. MISSING is 1 if a missing value passes.
"""

import numpy as np

from inductdb.arrays import Ints, Mask, Words
from inductdb.ees.index import Ees
from inductdb.jit import ALL, ZERO, inlined, popcount, subroutine
from inductdb.learners.anneal.training import TrainingData

ATTRIBUTE, LOW, HIGH, MISSING, FLAGS = range(5)
FLAGS_PER_FIELD = 32


def fields_per_test(data: TrainingData) -> int:
    most_flags = int(data.bitmaps.n_bins[data.nominal].max(initial=0))
    return FLAGS + (most_flags + FLAGS_PER_FIELD - 1) // FLAGS_PER_FIELD


def accepted_codes(ees: Ees, test: Ints) -> Mask:
    """Whether each code passes, the last being that of a missing value."""
    codes = np.arange(ees.bins[test[ATTRIBUTE]].n_bins)
    if ees.nominal[test[ATTRIBUTE]]:
        fields, flags = np.divmod(codes, FLAGS_PER_FIELD)
        accepted = (test[FLAGS + fields] >> flags) & 1 == 1
    else:
        accepted = (codes >= test[LOW]) & (codes < test[HIGH])
    return np.append(accepted, test[MISSING] == 1)


@inlined
def has_flag(test: Ints, code: int) -> bool:
    return bool((test[FLAGS + code // FLAGS_PER_FIELD] >> (code % FLAGS_PER_FIELD)) & 1)


@inlined
def toggle_flag(test: Ints, code: int) -> None:
    test[FLAGS + code // FLAGS_PER_FIELD] ^= 1 << (code % FLAGS_PER_FIELD)


@inlined
def listed_values(data: TrainingData, test: Ints) -> int:
    """How many values a nominal test names: those on its shorter side, or on the side without the rare ones."""
    size, passing = data.bitmaps.n_bins[test[ATTRIBUTE]], 0
    for field in range(FLAGS, len(test)):
        passing += popcount(test[field])
    is_negated = test[FLAGS] & 1 == 1 if data.traits[test[ATTRIBUTE]]["is_pooled"] else 2 * passing > size
    return int(size - passing if is_negated else passing)


@inlined
def open_test(data: TrainingData, test: Ints, attribute: int) -> None:
    """Make a test that passes every value that is not missing."""
    size = data.bitmaps.n_bins[attribute]
    test[ATTRIBUTE], test[LOW], test[HIGH], test[MISSING] = attribute, 0, size, 0
    for field in range(len(test) - FLAGS):
        flags = min(max(size - FLAGS_PER_FIELD * field, 0), FLAGS_PER_FIELD)
        test[FLAGS + field] = (1 << flags) - 1


@inlined
def copy_test(source: Ints, test: Ints) -> None:
    for field in range(len(test)):
        test[field] = source[field]


@inlined
def passes(data: TrainingData, test: Ints, code: int) -> bool:
    if code == data.bitmaps.n_bins[test[ATTRIBUTE]]:
        return bool(test[MISSING])
    if data.nominal[test[ATTRIBUTE]]:
        return has_flag(test, code)
    return bool(test[LOW] <= code < test[HIGH])


@subroutine
def conjoin(tests: Ints, length: int, test: Ints) -> int:
    """Add a test to a rule, which keeps one test for each attribute. Returns the rule's new length."""
    for at in range(length):
        own = tests[at]
        if own[ATTRIBUTE] == test[ATTRIBUTE]:
            own[LOW] = max(own[LOW], test[LOW])
            own[HIGH] = max(min(own[HIGH], test[HIGH]), own[LOW])
            for field in range(MISSING, len(test)):
                own[field] &= test[field]
            return length
    if length == len(tests):
        return length
    copy_test(test, tests[length])
    return length + 1


@subroutine
def fill_cover(data: TrainingData, tests: Ints, length: int, cover: Words) -> None:
    """Put in `cover` the rows that pass a rule's tests."""
    nodes, rows = data.bitmaps.cumulative, data.bitmaps.all_rows
    for word in range(len(cover)):
        cover[word] = rows[word]
    for at in range(length):
        test = tests[at]
        first, size = data.bitmaps.offsets[test[ATTRIBUTE]], data.bitmaps.n_bins[test[ATTRIBUTE]]
        low, high, present = nodes[first + test[LOW]], nodes[first + test[HIGH]], nodes[first + size]
        if_missing = ALL if test[MISSING] else ZERO
        for word in range(len(cover)):
            cover[word] &= (low[word] ^ high[word]) | (~present[word] & if_missing)
        if not data.nominal[test[ATTRIBUTE]]:
            continue
        # A nominal test's range holds every code. Each run of codes without a flag is cut out of it.
        code = 0
        while code < size:
            start = code
            while code < size and not has_flag(test, code):
                code += 1
            if code > start:
                low, high = nodes[first + start], nodes[first + code]
                for word in range(len(cover)):
                    cover[word] &= ~(low[word] ^ high[word])
            code += 1
