"""The rows and the prices that a chain reads and never changes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.bitmaps import Bitmaps
from inductdb.ees.examples import Examples, Floats, Ints, Mask
from inductdb.ees.index import Ees, bitmaps_of
from inductdb.learners.anneal import tuning

_LEAST_RULE_PRICE = 1e-6  # never 0, since a score of 0 marks a rule that takes no row


class TrainingData(NamedTuple):
    bitmaps: Bitmaps
    codes: NDArray[np.uint16]  # by attribute and by bit of a bitmap
    nominal: Mask
    has_missing: Mask
    class_counts: Ints
    weights: Floats  # of a row of each class
    class_nats: Floats  # with total_nats, the Dirichlet-multinomial code length, tabled by rows
    total_nats: Floats
    log_factorials: Floats
    attribute_nats: float  # to name an attribute
    test_price: float  # what a nat of a test counts for in the score
    rule_price: float


def training_data(ees: Ees, codes: Ints, labels: Ints, simplicity: float) -> TrainingData:
    """The data of some rows coded as in an EES: its own, or those followed by blends of them."""
    examples = ees.examples
    bitmaps, row_bits = ees.bitmaps, ees.row_bits
    if codes is not ees.codes:
        bitmaps, row_bits = bitmaps_of(codes, bitmaps.sizes, labels, len(examples.class_counts))
    codes_by_bit = np.zeros((len(codes), 64 * len(bitmaps.rows)), dtype=np.uint16)
    codes_by_bit[:, row_bits] = codes
    counts = np.bincount(labels, minlength=len(examples.class_counts))
    total = _total_weight(examples, len(labels))
    price = simplicity * tuning.TEST_PRICE
    return TrainingData(
        bitmaps=bitmaps,
        codes=codes_by_bit,
        nominal=ees.nominal,
        has_missing=ees.has_missing,
        class_counts=counts,
        weights=examples.class_weights * (total / (examples.class_weights * counts).sum()),
        class_nats=_log_rising(1 / np.count_nonzero(counts), total + 2),
        total_nats=_log_rising(1, total + 2),
        log_factorials=_log_rising(1, bitmaps.sizes.max()),
        attribute_nats=math.log(len(codes)),
        test_price=price,
        rule_price=tuning.RULE_NATS * price + _LEAST_RULE_PRICE,
    )


def _total_weight(real: Examples, rows: int) -> int:
    """What the real rows and any blends count for together.

    Weights add no evidence: the real rows count for their effective number, or heavy ones would be fitted by
    chance. Blends add their share of all rows to that, so they can at most double it.
    """
    effective_rows = len(real) ** 2 / (real.class_weights**2 * real.class_counts).sum()
    return int(round(effective_rows) * (2 - len(real) / rows))


def _log_rising(start: float, count: int) -> Floats:
    """The logarithms of 1, start, start (start + 1), and so on."""
    return np.append(0.0, np.log(start + np.arange(count)).cumsum())
