"""The training rows as ranks, and the sorting of a node's rows by one attribute."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.jit import by_reference, subroutine
from inductdb.learners.c45 import tuning

# A key holds a row's rank in its high bits, and its index among the node's rows in its low bits. Sorting these plain
# integers therefore sorts the rows.
RANK_SHIFT = 32
INDEX_MASK = (1 << RANK_SHIFT) - 1
_MAX_INSERTION_SORT = 40  # up to this many keys, insertion sort does less work than a radix sort's 256 buckets


@by_reference
class RankedData(NamedTuple):
    """The training rows, and the scratch arrays for choosing a test."""

    ranks: NDArray[np.int32]  # (n_attributes, n_rows): each value's rank among the distinct values; n_ranks if missing
    n_ranks: Ints  # (n_attributes,): the number of distinct values
    nominal: Mask  # (n_attributes,): whether each attribute is nominal
    labels: NDArray[np.int32]  # (n_rows,): the class of each row
    in_average: Mask  # (n_attributes,): whether an attribute's gain counts towards the average gain
    min_branch_rows: int  # the option `small`: two branches of a test must each have this many rows
    # The rest are scratch arrays.
    left: Floats  # (n_classes,): the weight of each class to the left of a threshold, or in one nominal branch
    right: Floats  # (n_classes,): the weight of each class to the right of a threshold
    keys: Ints  # (n_rows,): the sorted keys of a node's rows
    spare_keys: Ints  # (n_rows,): the radix sort's second buffer
    buckets: Ints  # (256,): the radix sort's count, and then its next position, for each value of a byte
    gains: Floats  # (n_attributes,): the information gain of each attribute's best test
    gain_ratios: Floats  # (n_attributes,): the gain ratio of that test
    cuts: Ints  # (n_attributes,): the highest rank that this test sends left, if the attribute is ordered


def rank_data(dataset: Dataset, min_branch_rows: int) -> tuple[RankedData, list[Floats]]:
    """Return the ranked rows and, for each attribute, the value of each rank."""
    distinct_values, ranks = [], np.empty(dataset.X.shape, dtype=np.int32)
    for attribute, values in enumerate(dataset.X):
        # NaN sorts last, so a missing value gets the rank after all others.
        distinct, ranks[attribute] = np.unique(values, return_inverse=True)
        distinct_values.append(distinct[~np.isnan(distinct)])
    n_ranks = np.array([len(values) for values in distinct_values])
    nominal = np.array([attribute.nominal for attribute in dataset.attributes])
    has_many_values = nominal & (n_ranks >= tuning.MANY_VALUES_SHARE * len(dataset))
    n_classes = len(dataset.class_weights)
    data = RankedData(
        ranks,
        n_ranks,
        nominal,
        dataset.labels,
        in_average=~has_many_values | has_many_values.all(),
        min_branch_rows=min_branch_rows,
        left=np.empty(n_classes),
        right=np.empty(n_classes),
        keys=np.empty(len(dataset), dtype=np.int64),
        spare_keys=np.empty(len(dataset), dtype=np.int64),
        buckets=np.empty(256, dtype=np.int64),
        gains=np.empty(len(n_ranks)),
        gain_ratios=np.empty(len(n_ranks)),
        cuts=np.zeros(len(n_ranks), dtype=np.int64),
    )
    return data, distinct_values


@subroutine
def sort_keys(data: RankedData, attribute: int, rows: Ints) -> int:
    """Write to `data.keys` the sorted keys of those `rows` that have a value, and return their number.

    `rows` has shape (n_node_rows,).
    """
    keys, n_ranks, n_keys = data.keys, data.n_ranks[attribute], 0
    for index in range(len(rows)):
        rank = np.int64(data.ranks[attribute, rows[index]])
        if rank < n_ranks:
            keys[n_keys] = (rank << RANK_SHIFT) | index
            n_keys += 1
    if n_keys <= _MAX_INSERTION_SORT:
        for position in range(1, n_keys):
            while position and keys[position - 1] > keys[position]:
                keys[position - 1], keys[position] = keys[position], keys[position - 1]
                position -= 1
        return n_keys
    # This is a radix sort by each byte of the rank, from the lowest. Each pass goes from one buffer to the other.
    spare, buckets, n_passes = data.spare_keys, data.buckets, 0
    while n_ranks >> (8 * n_passes):
        shift = RANK_SHIFT + 8 * n_passes
        buckets[:] = 0
        for key in keys[:n_keys]:
            buckets[(key >> shift) & 255] += 1
        start = 0
        for byte in range(256):
            buckets[byte], start = start, start + buckets[byte]
        for key in keys[:n_keys]:
            spare[np.uint64(buckets[(key >> shift) & 255])] = key  # an unsigned index needs no check for negatives
            buckets[(key >> shift) & 255] += 1
        keys, spare = spare, keys
        n_passes += 1
    if n_passes % 2:  # the result is in the spare buffer
        for position in range(n_keys):
            data.keys[position] = keys[position]
    return n_keys
