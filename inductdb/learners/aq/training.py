"""The rows as the covering of one class sees them. Its own are the positives, and all others the negatives."""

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
class TrainingData(NamedTuple):
    bitmaps: Bitmaps  # whose rows are the trusted ones
    codes: NDArray[np.int32]
    values: Floats
    row_bits: Ints  # the bit of each row
    bit_rows: Ints  # the row of each bit
    nominal: Mask
    cut_anywhere: Mask  # the attributes whose bounds may fall inside a code
    weights: Floats  # of a row of each class
    theory: bool
    max_conditions: int
    label: int
    uncovered: Words  # the positives that no rule covers yet
    negatives: Words
    positive_weight: float
    negative_weight: float
    random: Words


def training_data(ees: Ees, cuts: Cuts, options: AqOptions, trusted: Mask, label: int) -> TrainingData:
    dataset, bit_rows = ees.dataset, np.zeros(64 * ees.n_words, dtype=np.int64)
    bit_rows[ees.row_bits] = np.arange(len(dataset))
    positive, negative = trusted & (dataset.labels == label), trusted & (dataset.labels != label)
    weights, theory = dataset.sample_weight, options.mode == "theory"
    return TrainingData(
        bitmaps=ees.bitmaps._replace(all_rows=bitmap_of(ees.row_bits[trusted], ees.n_words)),
        codes=ees.binned,
        values=np.ascontiguousarray(dataset.X),
        row_bits=ees.row_bits,
        bit_rows=bit_rows,
        nominal=ees.nominal,
        cut_anywhere=np.array([theory and attribute.name not in cuts for attribute in dataset.attributes]),
        weights=dataset.class_weights,
        theory=theory,
        max_conditions=options.max_conditions or limits.RULE_TESTS,
        label=label,
        uncovered=bitmap_of(ees.row_bits[positive], ees.n_words),
        negatives=bitmap_of(ees.row_bits[negative], ees.n_words),
        positive_weight=float(weights[positive].sum()),
        negative_weight=float(weights[negative].sum()),
        random=random_keys(label + 1, options.seed)[label:],
    )


def uncontradicted(ees: Ees, cuts: Cuts) -> Mask:
    """The rows whose class is the main one among the rows that no rule can tell from them."""
    dataset = ees.dataset
    is_cut = np.array([[attribute.name in cuts] for attribute in dataset.attributes])
    seen = np.where(is_cut, ees.binned, dataset.X)
    # Rows are compared by their bits, so that NaN equals NaN. But NaN has many bit patterns, and zero has two.
    patterns = np.where(np.isnan(seen), np.nan, seen + 0.0).view(np.int64)
    groups = np.unique(patterns, axis=1, return_inverse=True)[1].ravel()
    totals = np.zeros((groups.max() + 1, len(dataset.class_weights)))
    np.add.at(totals, (groups, dataset.labels), dataset.sample_weight)
    agrees: Mask = totals.argmax(axis=1)[groups] == dataset.labels
    return agrees
