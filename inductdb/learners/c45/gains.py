"""C4.5's choice of a test: the best gain ratio among the tests of at least average gain."""

import math

from inductdb.arrays import Floats, Ints
from inductdb.jit import inlined, subroutine
from inductdb.learners.c45 import tuning
from inductdb.learners.c45.training import INDEX_MASK, RANK_SHIFT, TrainingData, sort_keys

_BITS_ROUNDING, _WEIGHT_ROUNDING = 1e-9, 1e-6


@inlined
def best_test(data: TrainingData, rows: Ints, weights: Floats) -> tuple[int, int]:
    """An attribute or -1, and the last rank that goes left if it is ordered."""
    total, gain_sum, averaged = weights.sum(), 0.0, 0
    for attribute in range(len(data.sizes)):
        keys = data.keys[: sort_keys(data, attribute, rows)]
        data.right[:] = 0.0
        for key in keys:
            data.right[data.labels[rows[key & INDEX_MASK]]] += weights[key & INDEX_MASK]
        known, before = data.right.sum(), _information(data.right)
        if data.nominal[attribute]:
            after, branches = _rate_values(data, rows, weights, keys)
        else:
            after, branches = _rate_thresholds(data, rows, weights, keys, attribute)
        data.gains[attribute] = data.ratios[attribute] = 0.0
        if after < math.inf and (data.nominal[attribute] or before - after > _BITS_ROUNDING):
            data.gains[attribute] = (before - after) / total
            split_information = _xlog(total) - branches - _xlog(total - known)  # the missing count as a branch
            if split_information > _BITS_ROUNDING:
                data.ratios[attribute] = (before - after) / split_information
            if data.averaged[attribute]:
                gain_sum += data.gains[attribute]
                averaged += 1
    best, best_ratio = -1, _BITS_ROUNDING
    if averaged:
        least_gain = gain_sum / averaged - tuning.ALLOWANCE
        for attribute in range(len(data.sizes)):
            if data.gains[attribute] >= least_gain and data.ratios[attribute] > best_ratio:
                best, best_ratio = attribute, data.ratios[attribute]
    return best, data.cuts[best]


@inlined
def _xlog(weight: float) -> float:
    return weight * math.log2(weight) if weight > _BITS_ROUNDING else 0.0


@subroutine
def _information(class_weights: Floats) -> float:
    """The bits that name the class of every row, given the weight of each class."""
    bits = _xlog(class_weights.sum())
    for weight in class_weights:
        bits -= _xlog(weight)
    return bits


@subroutine
def _rate_values(data: TrainingData, rows: Ints, weights: Floats, keys: Ints) -> tuple[float, float]:
    """The information left after a branch for each value, and the branches' sum of w log w.

    The first is infinite if the test is not allowed.
    """
    branch, after, branches, large_branches = data.left, 0.0, 0.0, 0
    branch[:] = 0.0
    for at in range(len(keys)):
        index = keys[at] & INDEX_MASK
        branch[data.labels[rows[index]]] += weights[index]
        if at == len(keys) - 1 or keys[at] >> RANK_SHIFT != keys[at + 1] >> RANK_SHIFT:
            weight = branch.sum()
            after += _information(branch)
            branches += _xlog(weight)
            if weight >= data.small - _WEIGHT_ROUNDING:
                large_branches += 1
            branch[:] = 0.0
    return (after if large_branches >= 2 else math.inf), branches


@subroutine
def _rate_thresholds(
    data: TrainingData, rows: Ints, weights: Floats, keys: Ints, attribute: int
) -> tuple[float, float]:
    """The same for the best threshold, charged for naming it. The rows start in `data.right`, and move left."""
    left, right = data.left, data.right
    left[:] = 0.0
    total = right.sum()
    least = max(min(tuning.MIN_SIDE_SHARE * total / len(left), tuning.MIN_SIDE_CAP), data.small) - _WEIGHT_ROUNDING
    best, branches, below, allowed = math.inf, 0.0, 0.0, 0
    for at in range(len(keys) - 1):
        rank, index = keys[at] >> RANK_SHIFT, keys[at] & INDEX_MASK
        next_rank, next_index = keys[at + 1] >> RANK_SHIFT, keys[at + 1] & INDEX_MASK
        label, weight = data.labels[rows[index]], weights[index]
        left[label] += weight
        right[label] -= weight
        below += weight
        if rank == next_rank or below < least or total - below < least:
            continue
        allowed += 1
        # Between two rows of one class, each alone in its rank, no cut is best, but for the first and last allowed.
        is_inner = below - weight >= least and total - below - weights[next_index] >= least
        are_alone = is_inner and keys[at - 1] >> RANK_SHIFT != rank and keys[at + 2] >> RANK_SHIFT != next_rank
        if are_alone and label == data.labels[rows[next_index]]:
            continue
        after = _information(left) + _information(right)
        if after < best - _BITS_ROUNDING:
            best, branches = after, _xlog(below) + _xlog(total - below)
            data.cuts[attribute] = (rank + next_rank - 1) // 2
    return best + math.log2(max(allowed, 1)), branches
