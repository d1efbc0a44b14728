"""The arrays that AQ's kernels read while they cover one class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb import limits
from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.binning import Cuts
from inductdb.ees.bitmaps import Bitmaps, bitmap_of
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.jit import by_reference
from inductdb.learners.options import AqOptions


@by_reference
class CoverData(NamedTuple):
    """The rows of the class `label` are the positives, and all other rows are the negatives."""

    bitmaps: Bitmaps  # the index; its `all_rows` holds only the usable rows
    binned: NDArray[np.int32]  # (n_attributes, n_rows): the bin of each value
    X: Floats  # (n_attributes, n_rows): the values themselves
    row_bits: Ints  # (n_rows,): the bit that stands for each row in a bitmap
    bit_rows: Ints  # (64 * n_words,): the row that each bit stands for
    nominal: Mask  # (n_attributes,): whether each attribute is nominal
    may_split_bins: Mask  # (n_attributes,): whether a bound may fall inside a bin
    class_weights: Floats  # (n_classes,): the weight of one row of each class
    is_theory: bool
    max_conditions: int
    label: int
    uncovered: Words  # (n_words,): the bitmap of the positives that no rule covers yet
    negatives: Words  # (n_words,): the bitmap of the negatives
    positive_weight: float  # the total weight of the positives, covered or not
    negative_weight: float  # the total weight of the negatives
    random: Words  # (1,): the state of the random number generator


def cover_data(ees: Ees, cuts: Cuts, options: AqOptions, usable_rows: Mask, label: int) -> CoverData:
    dataset, bit_rows = ees.dataset, np.zeros(64 * ees.n_words, dtype=np.int64)
    bit_rows[ees.row_bits] = np.arange(len(dataset))
    positives, negatives = usable_rows & (dataset.labels == label), usable_rows & (dataset.labels != label)
    is_theory = options.mode == "theory"
    return CoverData(
        bitmaps=ees.bitmaps._replace(all_rows=bitmap_of(ees.row_bits[usable_rows], ees.n_words)),
        binned=ees.binned,
        X=np.ascontiguousarray(dataset.X),
        row_bits=ees.row_bits,
        bit_rows=bit_rows,
        nominal=ees.nominal,
        may_split_bins=np.array([is_theory and attribute.name not in cuts for attribute in dataset.attributes]),
        class_weights=dataset.class_weights,
        is_theory=is_theory,
        max_conditions=options.max_conditions or limits.RULE_TESTS,
        label=label,
        uncovered=bitmap_of(ees.row_bits[positives], ees.n_words),
        negatives=bitmap_of(ees.row_bits[negatives], ees.n_words),
        positive_weight=float(dataset.sample_weight[positives].sum()),
        negative_weight=float(dataset.sample_weight[negatives].sum()),
        random=random_keys(label + 1, options.seed)[label:],
    )


def consistent_rows(ees: Ees, cuts: Cuts) -> Mask:
    """Return which rows have the majority class among the rows that no rule can tell apart from them."""
    dataset = ees.dataset
    has_cuts = np.array([[attribute.name in cuts] for attribute in dataset.attributes])
    testable_values = np.where(has_cuts, ees.binned, dataset.X)
    # Rows are compared by their bits, so that NaN equals NaN. NaN and zero have several bit patterns, so each gets one.
    bit_patterns = np.where(np.isnan(testable_values), np.nan, testable_values + 0.0).view(np.int64)
    groups = np.unique(bit_patterns, axis=1, return_inverse=True)[1].ravel()
    totals = np.zeros((groups.max() + 1, len(dataset.class_weights)))
    np.add.at(totals, (groups, dataset.labels), dataset.sample_weight)
    is_majority: Mask = totals.argmax(axis=1)[groups] == dataset.labels
    return is_majority
