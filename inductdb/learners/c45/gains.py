"""C4.5's choice of a test: the best gain ratio among the tests of at least average gain.

"Information" here is the class entropy of some rows in bits, times their total weight. In every function `rows` and
`weights` have shape (n_node_rows,), and hold the index and the weight of each row at the node. `keys` are the sorted
keys (see `training`) of those rows that have a value for the attribute.
"""

import math

from inductdb.arrays import Floats, Ints
from inductdb.jit import inlined, subroutine
from inductdb.learners.c45 import tuning
from inductdb.learners.c45.training import INDEX_MASK, RANK_SHIFT, RankedData, sort_keys

_BITS_TOLERANCE, _WEIGHT_TOLERANCE = 1e-9, 1e-6


@inlined
def best_test(data: RankedData, rows: Ints, weights: Floats) -> tuple[int, int]:
    """Return the best attribute, or -1 if none will do, and the highest rank that goes left if it is ordered."""
    total_weight, gain_sum, n_averaged = weights.sum(), 0.0, 0
    for attribute in range(len(data.n_ranks)):
        keys = data.keys[: sort_keys(data, attribute, rows)]
        data.right[:] = 0.0
        for key in keys:
            data.right[data.labels[rows[key & INDEX_MASK]]] += weights[key & INDEX_MASK]
        known_weight, before = data.right.sum(), _information(data.right)
        if data.nominal[attribute]:
            after, branch_xlogx = _score_nominal(data, rows, weights, keys)
        else:
            after, branch_xlogx = _score_thresholds(data, rows, weights, keys, attribute)
        data.gains[attribute] = data.gain_ratios[attribute] = 0.0
        if after < math.inf and (data.nominal[attribute] or before - after > _BITS_TOLERANCE):
            data.gains[attribute] = (before - after) / total_weight
            # The rows with a missing value count as one more branch.
            split_information = _xlogx(total_weight) - branch_xlogx - _xlogx(total_weight - known_weight)
            if split_information > _BITS_TOLERANCE:
                data.gain_ratios[attribute] = (before - after) / split_information
            if data.in_average[attribute]:
                gain_sum += data.gains[attribute]
                n_averaged += 1
    best, best_ratio = -1, _BITS_TOLERANCE
    if n_averaged:
        min_gain = gain_sum / n_averaged - tuning.EPSILON
        for attribute in range(len(data.n_ranks)):
            if data.gains[attribute] >= min_gain and data.gain_ratios[attribute] > best_ratio:
                best, best_ratio = attribute, data.gain_ratios[attribute]
    return best, data.cuts[best]


@inlined
def _xlogx(weight: float) -> float:
    return weight * math.log2(weight) if weight > _BITS_TOLERANCE else 0.0


@subroutine
def _information(class_totals: Floats) -> float:
    """Return the information of some rows, given the weight of each class in shape (n_classes,)."""
    bits = _xlogx(class_totals.sum())
    for weight in class_totals:
        bits -= _xlogx(weight)
    return bits


@subroutine
def _score_nominal(data: RankedData, rows: Ints, weights: Floats, keys: Ints) -> tuple[float, float]:
    """Return the information that remains after a branch for each value, and the sum of w log w over their weights.

    The information is infinite if fewer than two branches have enough rows.
    """
    class_totals, after, branch_xlogx, n_large_branches = data.left, 0.0, 0.0, 0
    class_totals[:] = 0.0
    for position in range(len(keys)):
        index = keys[position] & INDEX_MASK
        class_totals[data.labels[rows[index]]] += weights[index]
        ends_branch = position == len(keys) - 1 or keys[position] >> RANK_SHIFT != keys[position + 1] >> RANK_SHIFT
        if ends_branch:
            weight = class_totals.sum()
            after += _information(class_totals)
            branch_xlogx += _xlogx(weight)
            if weight >= data.min_branch_rows - _WEIGHT_TOLERANCE:
                n_large_branches += 1
            class_totals[:] = 0.0
    return (after if n_large_branches >= 2 else math.inf), branch_xlogx


@subroutine
def _score_thresholds(data: RankedData, rows: Ints, weights: Floats, keys: Ints, attribute: int) -> tuple[float, float]:
    """Find an ordered attribute's best threshold, write it to `data.cuts`, and return what `_score_nominal` does.

    The information includes Release 8's charge for choosing among the thresholds. `data.right` must hold the class
    totals of the rows in `keys`, which then move to `data.left` one by one.
    """
    left, right = data.left, data.right
    left[:] = 0.0
    total = right.sum()
    min_side = min(tuning.MIN_SIDE_SHARE * total / len(left), tuning.MIN_SIDE_CAP)
    min_weight = max(min_side, data.min_branch_rows) - _WEIGHT_TOLERANCE
    best, branch_xlogx, left_weight, n_thresholds = math.inf, 0.0, 0.0, 0
    for position in range(len(keys) - 1):
        rank, index = keys[position] >> RANK_SHIFT, keys[position] & INDEX_MASK
        next_rank, next_index = keys[position + 1] >> RANK_SHIFT, keys[position + 1] & INDEX_MASK
        label, weight = data.labels[rows[index]], weights[index]
        left[label] += weight
        right[label] -= weight
        left_weight += weight
        if rank == next_rank or left_weight < min_weight or total - left_weight < min_weight:
            continue
        n_thresholds += 1
        # The best threshold never lies between two untied rows of one class, unless it is the first or last allowed.
        is_inner = left_weight - weight >= min_weight and total - left_weight - weights[next_index] >= min_weight
        are_untied = (
            is_inner and keys[position - 1] >> RANK_SHIFT != rank and keys[position + 2] >> RANK_SHIFT != next_rank
        )
        if are_untied and label == data.labels[rows[next_index]]:
            continue
        after = _information(left) + _information(right)
        if after < best - _BITS_TOLERANCE:
            best, branch_xlogx = after, _xlogx(left_weight) + _xlogx(total - left_weight)
            data.cuts[attribute] = (rank + next_rank - 1) // 2
    return best + math.log2(max(n_thresholds, 1)), branch_xlogx
