"""The kernels that choose a small tree's tests, by counting bits. As in the index, each class has its own words."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb import limits
from inductdb.arrays import Floats, Ints, Words
from inductdb.jit import ALL, ZERO, as_int64, by_reference, inlined, kernel, popcount, subroutine

_N_LEVELS = limits.TREE_DEPTH + 2
NO_GAIN = -1.0  # the gain of a test that sends all the rows the same way

# Kernels cannot recurse, so the lookahead keeps one such frame for each node on its current path.
_FRAME = np.dtype(
    [
        (
            "best_cost",
            np.float64,
        ),  # the lowest cost found for the node, or the bound above which its cost is irrelevant
        ("first_cost", np.float64),  # the cost of side 0 of the current test, once that is known
        ("candidate", np.int64),  # the index of the current test among the node's candidates
        ("n_candidates", np.int64),
        ("side", np.int64),  # the branch being searched: 0 for the rows that pass the test, 1 for the others
        ("discrepancies", np.int64),  # how often a path from here may still take a test other than the highest gain
    ]
)


@by_reference
class BitCounter(NamedTuple):
    passing: Words  # (n_words, n_tests): each column is the bitmap of the rows that pass one test
    class_start: Ints  # (n_classes + 1,): the first word of each class, and then n_words
    class_weights: Floats  # (n_classes,): the weight of one row of each class; the mean over all rows is 1
    n_log_n: Floats  # (64 * n_words + 2,): a table of n * log(n)
    # The rest are scratch arrays.
    rows: Words  # (n_levels, n_words): the bitmap of the rows at each depth of the current path
    counts: Ints  # (n_tests,): the rows of one class that pass each test
    passing_weights: Floats  # (n_tests,): the weight of all the rows that pass each test
    gains: Floats  # (n_tests,): the result of `compute_gains`
    frames: NDArray[np.void]  # (n_levels,): the _FRAME at each depth
    candidates: Ints  # (n_levels, breadth): the tests to try at each depth, with the highest gain first


def new_counter(passing: Words, class_start: Ints, class_weights: Floats, breadth: int) -> BitCounter:
    n_words, n_tests = passing.shape
    n = np.arange(64 * n_words + 2)
    return BitCounter(
        passing,
        class_start,
        class_weights,
        n_log_n=n * np.log(np.maximum(n, 1)),
        rows=np.zeros((_N_LEVELS, n_words), dtype=np.uint64),
        counts=np.zeros(n_tests, dtype=np.int64),
        passing_weights=np.zeros(n_tests),
        gains=np.zeros(n_tests),
        frames=np.zeros(_N_LEVELS, dtype=_FRAME),
        candidates=np.zeros((_N_LEVELS, breadth), dtype=np.int64),
    )


@kernel
def compute_gains(counter: BitCounter, depth: int) -> None:
    """Write to `counter.gains` the information gain of each test on the rows `counter.rows[depth]`."""
    rows, counts, passing_weights, gains = counter.rows[depth], counter.counts, counter.passing_weights, counter.gains
    n_log_n = counter.n_log_n
    for test in range(len(gains)):
        passing_weights[test] = gains[test] = 0.0
    total_weight = 0.0
    for label in range(len(counter.class_weights)):
        n_rows, weight = 0, counter.class_weights[label]
        for word in range(counter.class_start[label], counter.class_start[label + 1]):
            if rows[word] != ZERO:
                n_rows += popcount(rows[word])
                passing = counter.passing[word]
                for test in range(len(counts)):
                    counts[test] += popcount(passing[test] & rows[word])
        if n_rows == 0:
            continue
        total_weight += weight * n_rows
        for test in range(len(counts)):
            n_passing, counts[test] = counts[test], 0
            passing_weights[test] += weight * n_passing
            gains[test] += weight * (n_log_n[n_passing] + n_log_n[n_rows - n_passing] - n_log_n[n_rows])
    for test in range(len(gains)):
        # Weights are rounded to whole rows, since the table is several times quicker than a logarithm.
        passed, failed = passing_weights[test], total_weight - passing_weights[test]
        gain = gains[test] + n_log_n[int(total_weight + 0.5)] - n_log_n[int(passed + 0.5)] - n_log_n[int(failed + 0.5)]
        gains[test] = max(gain, 0.0) if passed > 0 and failed > 0 else NO_GAIN


@kernel
def best_test(counter: BitCounter, tests: Ints, leaf_cost: float, discrepancies: int) -> int:
    """Return the one of `tests`, of shape (n_tried,), that leads to the cheapest tree for `counter.rows[0]`.

    A tree costs its errors, plus `leaf_cost` for each leaf. The tree under each test is found by a limited discrepancy
    search: it is greedy, except that each path may take a test other than the highest gain `discrepancies` times.
    """
    best, best_cost = tests[0], math.inf
    for test in tests:
        cost = 0.0
        for side in range(2):
            _descend(counter, as_int64(0), test, side)
            min_remaining_cost = leaf_cost if side == 0 else 0.0  # the other side needs at least one leaf
            cost += _subtree_cost(counter, leaf_cost, best_cost - cost - min_remaining_cost, discrepancies)
        if cost < best_cost:
            best, best_cost = test, cost
    return int(best)


@subroutine
def _subtree_cost(counter: BitCounter, leaf_cost: float, bound: float, discrepancies: int) -> float:
    """Return the cost of the best tree found for `counter.rows[1]`, or `bound` if that is less."""
    depth = as_int64(1)
    _open_frame(counter, depth, leaf_cost, bound, discrepancies)
    while True:
        frame = counter.frames[depth]
        if frame["candidate"] < frame["n_candidates"] and frame["best_cost"] > 2 * leaf_cost:
            # Search one side of the current test. It matters only if it leaves enough of the cost for the other side.
            _descend(counter, depth, counter.candidates[depth, frame["candidate"]], frame["side"])
            other_side_cost = frame["first_cost"] if frame["side"] else leaf_cost
            discrepancies_left = frame["discrepancies"] - (1 if frame["candidate"] > 0 else 0)
            depth += 1
            _open_frame(counter, depth, leaf_cost, frame["best_cost"] - other_side_cost, discrepancies_left)
            continue
        if depth == 1:
            return float(frame["best_cost"])
        # This node is finished, so its parent goes on to the other side of its test, or to its next test.
        depth -= 1
        parent = counter.frames[depth]
        if not parent["side"] and frame["best_cost"] < parent["best_cost"] - leaf_cost:
            parent["first_cost"], parent["side"] = frame["best_cost"], 1
            continue
        if parent["side"] and frame["best_cost"] < parent["best_cost"] - parent["first_cost"]:
            parent["best_cost"] = parent["first_cost"] + frame["best_cost"]
        parent["candidate"], parent["side"] = parent["candidate"] + 1, 0


@subroutine
def _open_frame(counter: BitCounter, depth: int, leaf_cost: float, bound: float, discrepancies: int) -> None:
    """Start the search of the node at `depth`: cost it as a leaf, and list the tests that it will try."""
    frame = counter.frames[depth]
    frame["best_cost"], frame["discrepancies"] = min(_leaf_errors(counter, depth) + leaf_cost, bound), discrepancies
    frame["candidate"] = frame["n_candidates"] = frame["side"] = 0
    if frame["best_cost"] <= 2 * leaf_cost or depth == _N_LEVELS - 1:  # a split costs at least two leaves
        return
    compute_gains(counter, depth)
    for _ in range(counter.candidates.shape[1] if discrepancies else 1):
        test = counter.gains.argmax()
        if counter.gains[test] != NO_GAIN:
            counter.candidates[depth, frame["n_candidates"]], counter.gains[test] = test, NO_GAIN
            frame["n_candidates"] += 1


@inlined
def _descend(counter: BitCounter, depth: int, test: int, side: int) -> None:
    """Set the rows at `depth + 1` to those at `depth` that lie on one side of a test."""
    inversion = ALL if side else ZERO
    for word in range(counter.rows.shape[1]):
        counter.rows[depth + 1, word] = counter.rows[depth, word] & (counter.passing[word, test] ^ inversion)


@inlined
def _leaf_errors(counter: BitCounter, depth: int) -> float:
    """Return the weight of the rows at `depth` that are outside their majority class."""
    total_weight = majority_weight = 0.0
    for label in range(len(counter.class_weights)):
        n_rows = 0
        for word in range(counter.class_start[label], counter.class_start[label + 1]):
            n_rows += popcount(counter.rows[depth, word])
        total_weight += counter.class_weights[label] * n_rows
        majority_weight = max(majority_weight, counter.class_weights[label] * n_rows)
    return total_weight - majority_weight
