"""Rules as the search holds them: their tests, what those cost to state, and the rows that pass them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.bitmaps import Bitmaps
from inductdb.ees.examples import Floats, Ints, Mask, Words
from inductdb.ees.index import Ees, bitmaps_of
from inductdb.ees.jit import ALL, ZERO, inlined, popcount

# A test is a row of whole numbers. An ordered attribute passes the codes in [LOW, HIGH), and a nominal
# one those whose flags are set, from FLAGS on.
ATTRIBUTE, LOW, HIGH, MISSING, FLAGS = range(5)
FLAGS_PER_FIELD = 32

# The score adds up the nats that code the rows' classes, the errors, and the nats that state the rules.
LABEL_PRICE, ERROR_PRICE, _TEST_PRICE = 0.5, 1.25, 0.4
_RULE_NATS, _MISSING_NATS = 4.0, 1.0


class Ground(NamedTuple):
    """What a search reads and never changes."""

    bitmaps: Bitmaps
    codes: NDArray[np.uint16]  # by attribute and by bit of a bitmap
    nominal: Mask
    has_missing: Mask
    class_counts: Ints
    weights: Floats  # of a row of each class
    class_nats: Floats  # with total_nats, the Dirichlet-multinomial code length, tabled by rows
    total_nats: Floats
    log_factorials: Floats
    attribute_nats: float
    test_price: float  # what a nat of a test counts for in the score
    rule_price: float


def ground_of(ees: Ees, codes: Ints, labels: Ints, simplicity: float) -> Ground:
    """The ground of some rows coded as in an EES. If they outnumber its own, they count for up to twice those."""
    examples = ees.examples
    index, slots = ees.bitmaps, ees.slots
    if codes is not ees.codes:
        index, slots = bitmaps_of(codes, index.sizes, labels, len(examples.class_counts))
    by_bit = np.zeros((len(codes), 64 * len(index.rows)), dtype=np.uint16)
    by_bit[:, slots] = codes
    counts = np.bincount(labels, minlength=len(examples.class_counts))
    # Weights add no evidence: the rows count for their effective number, or heavy ones would be fitted by chance.
    evidence = len(examples) ** 2 / (examples.class_weights**2 * examples.class_counts).sum()
    total = int(round(evidence) * (2 - len(examples) / len(labels)))
    price = simplicity * _TEST_PRICE
    return Ground(
        bitmaps=index,
        codes=by_bit,
        nominal=ees.nominal,
        has_missing=ees.has_missing,
        class_counts=counts,
        weights=examples.class_weights * (total / (examples.class_weights * counts).sum()),
        class_nats=_log_rising(1 / np.count_nonzero(counts), total + 2),
        total_nats=_log_rising(1, total + 2),
        log_factorials=_log_rising(1, index.sizes.max()),
        attribute_nats=math.log(len(codes)),
        test_price=price,
        rule_price=_RULE_NATS * price + 1e-6,  # never 0, since a score of 0 marks an idle rule
    )


def _log_rising(start: float, count: int) -> Floats:
    """The logarithms of 1, start, start (start + 1), and so on."""
    return np.append(0.0, np.log(start + np.arange(count)).cumsum())


@inlined
def has_flag(test: Ints, code: int) -> bool:
    return bool(test[FLAGS + (code >> 5)] >> (code & 31) & 1)


@inlined
def toggle_flag(test: Ints, code: int) -> None:
    test[FLAGS + (code >> 5)] ^= 1 << (code & 31)


@inlined
def open_test(ground: Ground, test: Ints, attribute: int) -> None:
    """Make a test that passes every value that is not missing."""
    size = ground.bitmaps.sizes[attribute]
    test[ATTRIBUTE], test[LOW], test[HIGH], test[MISSING] = attribute, 0, size, 0
    for field in range(len(test) - FLAGS):
        test[FLAGS + field] = (1 << min(max(size - FLAGS_PER_FIELD * field, 0), FLAGS_PER_FIELD)) - 1


@inlined
def copy_test(source: Ints, test: Ints) -> None:
    for field in range(len(test)):
        test[field] = source[field]


@inlined
def passes(ground: Ground, test: Ints, code: int) -> bool:
    if code == ground.bitmaps.sizes[test[ATTRIBUTE]]:
        return bool(test[MISSING])
    return has_flag(test, code) if ground.nominal[test[ATTRIBUTE]] else bool(test[LOW] <= code < test[HIGH])


@inlined
def conjoin(tests: Ints, length: int, test: Ints) -> int:
    """Add a test to a rule, which keeps one test for each attribute. Returns the rule's new length."""
    for place in range(length):
        own = tests[place]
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


@inlined
def bound_nats(ground: Ground, attribute: int) -> float:
    choices = ground.bitmaps.sizes[attribute]
    return float(ground.log_factorials[choices] - ground.log_factorials[choices - 1])


@inlined
def test_nats(ground: Ground, test: Ints) -> float:
    """The logarithm of the number of tests that are as simple as this one."""
    size, listed, factorials = ground.bitmaps.sizes[test[ATTRIBUTE]], test[HIGH] - test[LOW], ground.log_factorials
    nats = (listed > 0) * (int(test[LOW] > 0) + int(test[HIGH] < size)) * bound_nats(ground, test[ATTRIBUTE])
    if ground.nominal[test[ATTRIBUTE]]:
        listed = 0
        for field in range(FLAGS, len(test)):
            listed += popcount(test[field])
        nats = factorials[size] - factorials[listed] - factorials[size - listed]
    return float(ground.attribute_nats + nats + _MISSING_NATS * test[MISSING])


@inlined
def fill_cover(ground: Ground, tests: Ints, length: int, cover: Words) -> None:
    nodes, rows = ground.bitmaps.nodes, ground.bitmaps.rows
    for word in range(len(cover)):
        cover[word] = rows[word]
    for place in range(length):
        test = tests[place]
        first, size = ground.bitmaps.first[test[ATTRIBUTE]], ground.bitmaps.sizes[test[ATTRIBUTE]]
        present, missing = nodes[first + size], ALL if test[MISSING] else ZERO
        low, high = nodes[first + test[LOW]], nodes[first + test[HIGH]]
        for word in range(len(cover)):
            cover[word] &= (low[word] ^ high[word]) | (~present[word] & missing)
        code = 0
        while code < size and ground.nominal[test[ATTRIBUTE]]:
            start = code
            while code < size and not has_flag(test, code):
                code += 1
            if code > start:
                low, high = nodes[first + start], nodes[first + code]
                for word in range(len(cover)):
                    cover[word] &= ~(low[word] ^ high[word])
            code += 1
