"""C4.5's kernels: rating every test at a node, and dealing rows to branches."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.examples import Floats, Ints, Mask
from inductdb.ees.jit import helper, inlined, kernel

_PLACE = 2**32 - 1  # a key holds a row's rank above its place at the node


class Table(NamedTuple):
    ranks: NDArray[np.int32]  # of each row's value among its attribute's; `sizes` stands for a missing one
    sizes: Ints
    nominal: Mask
    labels: NDArray[np.int32]
    sides: Floats  # scratch: the weight of each class in two bags
    small: int


@kernel
def fill_keys(table: Table, places: Ints, keys: Ints) -> None:
    for attribute in range(len(keys)):
        for place in range(len(places)):
            keys[attribute, place] = np.int64(table.ranks[attribute, places[place]]) << 32 | place


@kernel
def rate_tests(table: Table, places: Ints, weights: Floats, keys: Ints, rates: Floats, gaps: Ints) -> None:
    """Fill in the gain and the gain ratio of each attribute that has a valid test, given sorted keys."""
    total = weights.sum()
    for attribute in range(len(keys)):
        known = len(places)
        while known and keys[attribute, known - 1] >> 32 == table.sizes[attribute]:
            known -= 1
        own, rest = keys[attribute, :known], table.sides[1]
        rest[:] = 0.0
        for key in own:
            rest[table.labels[places[key & _PLACE]]] += weights[key & _PLACE]
        weight, before = rest.sum(), _information(rest)
        if table.nominal[attribute]:
            after, bags = _rate_values(table, places, weights, own)
        else:
            after, bags = _rate_thresholds(table, places, weights, own, gaps[attribute])
        if after < math.inf and (table.nominal[attribute] or before - after > 1e-9):
            split = _xlog(total) - bags - _xlog(total - weight)
            rates[0, attribute] = (before - after) / total
            rates[1, attribute] = (before - after) / split if split > 1e-9 else 0.0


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
def _rate_thresholds(table: Table, places: Ints, weights: Floats, keys: Ints, gap: Ints) -> tuple[float, float]:
    """The same for the best threshold, charged for naming it. `gap` gets the ranks on its two sides."""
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
                gap[0], gap[1] = keys[at] >> 32, keys[at + 1] >> 32
    return best + math.log2(max(tried, 1)), bags


@kernel
def deal(
    table: Table, attribute: int, cut: int, routes: Ints, places: Ints, weights: Floats, branches: Ints, shares: Floats
) -> bool:
    """Fill in each row's branch, or -1, and each branch's share. Returns whether any row has no branch."""
    unrouted = False
    for at in range(len(places)):
        rank = table.ranks[attribute, places[at]]
        branches[at] = routes[rank] if len(routes) else -1 if rank == table.sizes[attribute] else rank > cut
        if branches[at] < 0:
            unrouted = True
        else:
            shares[branches[at]] += weights[at]
    total = shares.sum()
    for branch in range(len(shares)):
        shares[branch] = shares[branch] / total if total else 1 / len(shares)
    return unrouted
