"""The rows as ranks, and the rows of a node sorted by the rank of one attribute."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.jit import by_reference, subroutine
from inductdb.learners.c45 import tuning

# A key holds a row's rank above its index at the node, so that sorting plain integers sorts the rows.
RANK_SHIFT = 32
INDEX_MASK = (1 << RANK_SHIFT) - 1
_FEW_KEYS = 40  # up to this, insertion sort does less work than counting 256 bins


@by_reference
class TrainingData(NamedTuple):
    """The rows, with the scratch arrays for choosing a test."""

    ranks: NDArray[np.int32]  # of each row's value among its attribute's; `sizes` stands for a missing one
    sizes: Ints
    nominal: Mask
    labels: NDArray[np.int32]
    averaged: Mask  # the attributes whose gains count towards the average
    small: int
    left: Floats  # from here on scratch: the weight of each class on two sides of a test
    right: Floats
    keys: Ints
    spare_keys: Ints
    bins: Ints
    gains: Floats  # of each attribute's best test
    ratios: Floats
    cuts: Ints


def training_data(dataset: Dataset, small: int) -> tuple[TrainingData, list[Floats]]:
    """The data, and for each attribute the value of each rank."""
    distinct, ranks = [], np.empty(dataset.X.shape, dtype=np.int32)
    for attribute, values in enumerate(dataset.X):
        # NaN sorts last, so a missing value gets the rank after all others.
        found, ranks[attribute] = np.unique(values, return_inverse=True)
        distinct.append(found[~np.isnan(found)])
    sizes = np.array([len(values) for values in distinct])
    nominal = np.array([attribute.nominal for attribute in dataset.attributes])
    many_valued = nominal & (sizes >= tuning.MANY_VALUES_SHARE * len(dataset))
    data = TrainingData(
        ranks,
        sizes,
        nominal,
        dataset.labels,
        averaged=~many_valued | many_valued.all(),
        small=small,
        left=np.empty(len(dataset.target.values)),
        right=np.empty(len(dataset.target.values)),
        keys=np.empty(len(dataset), dtype=np.int64),
        spare_keys=np.empty(len(dataset), dtype=np.int64),
        bins=np.empty(256, dtype=np.int64),
        gains=np.empty(len(sizes)),
        ratios=np.empty(len(sizes)),
        cuts=np.zeros(len(sizes), dtype=np.int64),
    )
    return data, distinct


@subroutine
def sort_keys(data: TrainingData, attribute: int, rows: Ints) -> int:
    """Put in `data.keys` the sorted keys of the rows whose value is known, and count them."""
    keys, size, count = data.keys, data.sizes[attribute], 0
    for index in range(len(rows)):
        rank = np.int64(data.ranks[attribute, rows[index]])
        if rank < size:
            keys[count] = (rank << RANK_SHIFT) | index
            count += 1
    if count <= _FEW_KEYS:
        for at in range(1, count):
            while at and keys[at - 1] > keys[at]:
                keys[at - 1], keys[at] = keys[at], keys[at - 1]
                at -= 1
        return count
    # A radix sort, by each byte of the rank from the lowest. Each pass goes from one array to the other.
    spare, bins, passes = data.spare_keys, data.bins, 0
    while size >> (8 * passes):
        shift = RANK_SHIFT + 8 * passes
        bins[:] = 0
        for key in keys[:count]:
            bins[(key >> shift) & 255] += 1
        start = 0
        for byte in range(256):
            bins[byte], start = start, start + bins[byte]
        for key in keys[:count]:
            spare[np.uint64(bins[(key >> shift) & 255])] = key
            bins[(key >> shift) & 255] += 1
        keys, spare = spare, keys
        passes += 1
    if passes % 2:
        for at in range(count):
            data.keys[at] = keys[at]
    return count
