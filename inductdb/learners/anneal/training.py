"""The rows, the prices and the constraints that a chain reads and never changes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb import limits
from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.bitmaps import Bitmaps, build_bitmaps
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.jit import by_reference
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.bands import Bands
from inductdb.learners.options import AnnealOptions
from inductdb.search.min_rows import min_rows_needed

# What a rule is scored by. For all but the first, the classes of the search are bands of an amount.
CLASS_LOSS, DECISION_LOSS, LOG_LOSS, SQUARED_LOSS = range(4)

_MIN_RULE_PRICE = 1e-6  # never 0, since a score of 0 marks a rule that takes no row

# Of each attribute. It is listed if it is a ranked ENUM, whose ranges are spelt as lists of values.
TRAITS = np.dtype([("trend", np.int8), ("is_pooled", np.bool_), ("has_missing", np.bool_), ("is_listed", np.bool_)])


@by_reference
class TrainingData(NamedTuple):
    bitmaps: Bitmaps
    codes: NDArray[np.uint16]  # by attribute and by bit of a bitmap
    nominal: Mask
    traits: NDArray[np.void]
    loss: int
    class_counts: Ints
    n_predicted_classes: int  # the first so many; only the ELSE may answer with another
    weights: Floats  # of a row of each class
    levels: Floats  # the amount of a row of each band
    stands_for: Floats  # the source's rows for a row of each class
    class_nats: Floats  # with total_nats, the Dirichlet-multinomial code length, tabled by rows
    total_nats: Floats
    log_factorials: Floats
    attribute_nats: float  # to name an attribute
    list_factor: float  # on the nats of each listed value but the first
    test_price: float  # what a nat of a test counts for in the score
    rule_price: float
    min_rows_needed: float  # of the source, for a rule to take
    max_values: int  # for a test to list
    has_trends: bool
    words_read: int  # of each class, when a test is chosen from counts
    hot: float  # the first temperature


def class_data(ees: Ees, codes: Ints, labels: Ints, options: AnnealOptions) -> TrainingData:
    """The data of some rows coded as in an EES: its own, or those followed by blends of them."""
    dataset = ees.dataset
    data = _unweighted(ees, codes, labels, len(dataset.class_counts), options)
    total = _total_weight(dataset, len(labels))
    return data._replace(
        weights=dataset.class_weights * (total / (dataset.class_weights * data.class_counts).sum()),
        stands_for=dataset.sampling_factors * (len(dataset) / len(labels)),
        class_nats=_log_rising(1 / np.count_nonzero(data.class_counts), total + 2),
        total_nats=_log_rising(1, total + 2),
    )


def band_data(ees: Ees, bands: Bands, loss: int, scale: float, options: AnnealOptions) -> TrainingData:
    """The data of an EES's rows in bands. Their loss is scaled, so that prices and temperatures need not be."""
    data = _unweighted(ees, ees.binned, bands.labels, len(bands.levels), options)
    return data._replace(
        loss=loss,
        weights=bands.weights * scale,
        levels=bands.levels,
        stands_for=ees.dataset.sampling_factors[bands.strata],
        rule_price=_MIN_RULE_PRICE,
        attribute_nats=data.attribute_nats + tuning.CONDITION_NATS,
        words_read=max(tuning.BAND_WORDS_READ * data.words_read // len(bands.levels), 1),
        hot=tuning.BAND_HOT,
    )


def _unweighted(ees: Ees, codes: Ints, labels: Ints, classes: int, options: AnnealOptions) -> TrainingData:
    dataset, bitmaps, row_bits = ees.dataset, ees.bitmaps, ees.row_bits
    if labels is not dataset.labels:
        bitmaps, row_bits = build_bitmaps(codes, bitmaps.n_bins, labels, classes)
    codes_by_bit = np.zeros((len(codes), 64 * len(bitmaps.all_rows)), dtype=np.uint16)
    codes_by_bit[:, row_bits] = codes
    traits = [
        (attribute.trend, coding.has_rare_bin, has_missing, attribute.is_ranked and bool(attribute.declared_order))
        for attribute, coding, has_missing in zip(dataset.attributes, ees.bins, ees.has_missing, strict=True)
    ]
    price, unset = options.simplicity * tuning.TEST_PRICE, np.empty(0)
    return TrainingData(
        bitmaps=bitmaps,
        codes=codes_by_bit,
        nominal=ees.nominal,
        traits=np.array(traits, dtype=TRAITS),
        loss=CLASS_LOSS,
        class_counts=np.bincount(labels, minlength=classes),
        n_predicted_classes=classes - dataset.has_other_class,
        weights=unset,
        levels=unset,
        stands_for=unset,
        class_nats=unset,
        total_nats=unset,
        log_factorials=_log_rising(1, bitmaps.n_bins.max()),
        attribute_nats=math.log(len(codes)),
        list_factor=1.0,
        test_price=price,
        rule_price=tuning.RULE_NATS * price + _MIN_RULE_PRICE,
        min_rows_needed=min_rows_needed(dataset, options.min_rows),
        max_values=options.max_values or limits.NOMINAL_VALUES,
        has_trends=any(attribute.trend for attribute in dataset.attributes),
        words_read=max(tuning.MIN_WORDS_READ, math.isqrt(len(bitmaps.all_rows))),
        hot=tuning.HOT * max(len(dataset) / tuning.HOT_ROWS, 1) ** tuning.HOT_EXPONENT,
    )


def _total_weight(real: Dataset, rows: int) -> int:
    """What the real rows and any blends count for together.

    Weights add no evidence: the real rows count for their effective number, or heavy ones would be fitted by
    chance. Blends add their share of all rows to that, so they can at most double it.
    """
    effective_rows = len(real) ** 2 / (real.class_weights**2 * real.class_counts).sum()
    return int(round(effective_rows) * (2 - len(real) / rows))


def _log_rising(start: float, count: int) -> Floats:
    """The logarithms of 1, start, start (start + 1), and so on."""
    return np.append(0.0, np.log(start + np.arange(count)).cumsum())
