"""C4.5's choice of a test: the best gain ratio among the tests of at least average gain."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.examples import Examples, Floats, Ints, Mask
from inductdb.ees.jit import helper, inlined

NEAR = 1e-3  # Release 8's allowance when it compares gains, or training errors
_FEW_KEYS = 40
_PLACE = 2**32 - 1  # a key holds a row's rank above its place at the node


class Table(NamedTuple):
    ranks: NDArray[np.int32]  # of each row's value among its attribute's; `sizes` stands for a missing one
    sizes: Ints
    nominal: Mask
    labels: NDArray[np.int32]
    averaged: Mask  # the attributes whose gains count towards the average
    small: int
    sides: Floats  # from here on scratch: the weight of each class in two bags
    keys: Ints
    bins: Ints
    rates: Floats  # each attribute's gain and gain ratio
    cuts: Ints


def new_table(ranks: NDArray[np.int32], sizes: Ints, nominal: Mask, examples: Examples, small: int) -> Table:
    many_valued = nominal & (sizes >= 0.3 * len(examples))
    return Table(
        ranks,
        sizes,
        nominal,
        examples.labels,
        averaged=~many_valued | many_valued.all(),
        small=small,
        sides=np.empty((2, len(examples.target.values))),
        keys=np.empty((2, len(examples)), dtype=np.int64),
        bins=np.empty(256, dtype=np.int64),
        rates=np.empty((len(sizes), 2)),
        cuts=np.zeros(len(sizes), dtype=np.int64),
    )


@inlined
def best_test(table: Table, places: Ints, weights: Floats) -> tuple[int, int]:
    """An attribute or -1, and the last rank that goes left if it is ordered."""
    total, gains, counted = weights.sum(), 0.0, 0
    for attribute in range(len(table.sizes)):
        keys, rest = table.keys[0, : sort_keys(table, attribute, places)], table.sides[1]
        rest[:] = 0.0
        for key in keys:
            rest[table.labels[places[key & _PLACE]]] += weights[key & _PLACE]
        weight, before = rest.sum(), _information(rest)
        if table.nominal[attribute]:
            after, bags = _rate_values(table, places, weights, keys)
        else:
            after, bags = _rate_thresholds(table, places, weights, keys, attribute)
        gain = ratio = 0.0
        if after < math.inf and (table.nominal[attribute] or before - after > 1e-9):
            split = _xlog(total) - bags - _xlog(total - weight)
            gain, ratio = (before - after) / total, (before - after) / split if split > 1e-9 else 0.0
            gains, counted = gains + gain * table.averaged[attribute], counted + table.averaged[attribute]
        table.rates[attribute, 0], table.rates[attribute, 1] = gain, ratio
    best, best_ratio = -1, 1e-9
    for attribute in range(len(table.sizes) if counted else 0):
        if table.rates[attribute, 0] >= gains / counted - NEAR and table.rates[attribute, 1] > best_ratio:
            best, best_ratio = attribute, table.rates[attribute, 1]
    return best, table.cuts[best]


@helper
def sort_keys(table: Table, attribute: int, places: Ints) -> int:
    """Put in `keys[0]` those of the rows whose value is known, and count them. Many are sorted by their bytes."""
    keys, spare, count, size = table.keys[0], table.keys[1], 0, table.sizes[attribute]
    for place in range(len(places)):
        rank = np.int64(table.ranks[attribute, places[place]])
        keys[count] = rank << 32 | place
        count += rank < size
    if count <= _FEW_KEYS:
        for at in range(1, count):
            while at and keys[at - 1] > keys[at]:
                keys[at - 1], keys[at], at = keys[at], keys[at - 1], at - 1
        return count
    shift, bins = 32, table.bins
    while size >> (shift - 32):
        bins[:] = 0
        for key in keys[:count]:
            bins[key >> shift & 255] += 1
        start = 0
        for byte in range(256):
            bins[byte], start = start, start + bins[byte]
        for key in keys[:count]:
            spare[np.uint64(bins[key >> shift & 255])] = key
            bins[key >> shift & 255] += 1
        keys, spare, shift = spare, keys, shift + 8
    for at in range(count if shift % 16 else 0):
        spare[at] = keys[at]
    return count


@inlined
def _xlog(weight: float) -> float:
    return weight * math.log2(weight) if weight > 1e-9 else 0.0


@helper
def _information(bag: Floats) -> float:
    """The bits that name the class of every row in a bag."""
    bits = _xlog(bag.sum())
    for weight in bag:
        bits -= _xlog(weight)
    return bits


@helper
def _rate_values(table: Table, places: Ints, weights: Floats, keys: Ints) -> tuple[float, float]:
    """The information left after a branch for each value, and the branches' sum of w log w."""
    bag, after, bags, large = table.sides[0], 0.0, 0.0, 0
    bag[:] = 0.0
    for at in range(len(keys)):
        bag[table.labels[places[keys[at] & _PLACE]]] += weights[keys[at] & _PLACE]
        if at == len(keys) - 1 or keys[at] >> 32 != keys[at + 1] >> 32:
            after, bags, large = (
                after + _information(bag),
                bags + _xlog(bag.sum()),
                large + (bag.sum() >= table.small - 1e-6),
            )
            bag[:] = 0.0
    return after if large >= 2 else math.inf, bags


@helper
def _rate_thresholds(table: Table, places: Ints, weights: Floats, keys: Ints, attribute: int) -> tuple[float, float]:
    """The same for the best threshold, charged for naming it. Its cut is half way between two ranks."""
    left, right = table.sides[0], table.sides[1]
    left[:] = 0.0
    total = right.sum()
    least = max(min(0.1 * total / len(left), 25.0), table.small) - 1e-6
    best, bags, below, tried = math.inf, 0.0, 0.0, 0
    for at in range(len(keys) - 1):
        label, weight = table.labels[places[keys[at] & _PLACE]], weights[keys[at] & _PLACE]
        left[label] += weight
        right[label] -= weight
        below += weight
        if keys[at] >> 32 != keys[at + 1] >> 32 and below >= least and total - below >= least:
            tried += 1
            # Between two lone rows of one class no cut is best, but for the first and last allowed.
            inside = below - weight >= least and total - below - weights[keys[at + 1] & _PLACE] >= least
            lone = inside and keys[at - 1] >> 32 != keys[at] >> 32 and keys[at + 1] >> 32 != keys[at + 2] >> 32
            if lone and label == table.labels[places[keys[at + 1] & _PLACE]]:
                continue
            after = _information(left) + _information(right)
            if after < best - 1e-9:
                best, bags = after, _xlog(below) + _xlog(total - below)
                table.cuts[attribute] = ((keys[at] >> 32) + (keys[at + 1] >> 32) - 1) // 2
    return best + math.log2(max(tried, 1)), bags
