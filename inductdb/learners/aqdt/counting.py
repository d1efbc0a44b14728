"""Kernels that rate the rules' tests on some rows, by counting bits. Each class has words of its own, as in the EES."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb import limits
from inductdb.arrays import Floats, Ints, Words
from inductdb.jit import ALL, ZERO, as_int64, by_reference, inlined, kernel, popcount, subroutine

_DEPTH = limits.TREE_DEPTH + 2
NO_GAIN = -1.0  # of a test that does not part the rows

_FRAME = np.dtype(
    [
        ("best", np.float64),  # the least cost found for the node, or the bound past which its cost does not matter
        ("first", np.float64),  # the cost of the first branch of the test in hand
        ("tried", np.int64),  # the place of that test among the candidates
        ("count", np.int64),  # of the candidates
        ("side", np.int64),
        ("detours", np.int64),  # how often a path from here may still take a test other than the most informative
    ]
)


@by_reference
class Counter(NamedTuple):
    passing: Words  # the rows that pass, by word and test
    class_start: Ints
    weights: Floats  # of a row of each class; the mean row has 1
    n_log_n: Floats
    rows: Words  # from here on scratch: those at each depth of a descent
    counts: Ints  # of one class, by test
    loads: Floats  # by test
    gains: Floats
    frames: NDArray[np.void]  # by depth
    candidates: Ints  # by depth: a node's best tests


def new_counter(passing: Words, class_start: Ints, weights: Floats, breadth: int) -> Counter:
    words, tests = passing.shape
    rows = np.arange(64 * words + 2)
    return Counter(
        passing,
        class_start,
        weights,
        n_log_n=rows * np.log(np.maximum(rows, 1)),
        rows=np.zeros((_DEPTH, words), dtype=np.uint64),
        counts=np.zeros(tests, dtype=np.int64),
        loads=np.zeros(tests),
        gains=np.zeros(tests),
        frames=np.zeros(_DEPTH, dtype=_FRAME),
        candidates=np.zeros((_DEPTH, breadth), dtype=np.int64),
    )


@kernel
def rate_tests(counter: Counter, depth: int) -> None:
    """Set the `gains`: the information that each test gives of the classes of the rows at a depth."""
    rows, counts, loads, gains = counter.rows[depth], counter.counts, counter.loads, counter.gains
    n_log_n = counter.n_log_n
    for test in range(len(gains)):
        loads[test] = gains[test] = 0.0
    load = 0.0
    for label in range(len(counter.weights)):
        own, weight = 0, counter.weights[label]
        for word in range(counter.class_start[label], counter.class_start[label + 1]):
            if rows[word] != ZERO:
                own += popcount(rows[word])
                passing = counter.passing[word]
                for test in range(len(counts)):
                    counts[test] += popcount(passing[test] & rows[word])
        load += weight * own
        for test in range(len(counts) if own else 0):
            count, counts[test] = counts[test], 0
            loads[test] += weight * count
            gains[test] += weight * (n_log_n[count] + n_log_n[own - count] - n_log_n[own])
    for test in range(len(gains)):
        # Weighted rows are rounded to whole ones, since a table is several times quicker than a logarithm.
        one, other = loads[test], load - loads[test]
        gain = gains[test] + n_log_n[int(load + 0.5)] - n_log_n[int(one + 0.5)] - n_log_n[int(other + 0.5)]
        gains[test] = max(gain, 0.0) if one > 0 and other > 0 else NO_GAIN


@kernel
def best_test(counter: Counter, tests: Ints, price: float, detours: int) -> int:
    """The test under which the rows at depth 0 get the least errors, with a price for each leaf."""
    best, least = tests[0], math.inf
    for test in tests:
        cost = 0.0
        for side in range(2):
            _descend(counter, as_int64(0), test, side)
            cost += _subtree_cost(counter, price, least - cost - price * (1 - side), detours)
        if cost < least:
            best, least = test, cost
    return int(best)


@subroutine
def _subtree_cost(counter: Counter, price: float, bound: float, detours: int) -> float:
    """Of the rows at depth 1, or the bound if that is less. Kernels do not recurse, so a stack of frames stands in."""
    depth = as_int64(1)
    _open(counter, depth, price, bound, detours)
    while True:
        frame = counter.frames[depth]
        if frame["tried"] < frame["count"] and frame["best"] > 2 * price:
            _descend(counter, depth, counter.candidates[depth, frame["tried"]], frame["side"])
            room = frame["best"] - (frame["first"] if frame["side"] else price)
            depth += 1
            _open(counter, depth, price, room, frame["detours"] - (frame["tried"] > 0))
            continue
        if depth == 1:
            return float(frame["best"])
        depth -= 1
        parent = counter.frames[depth]
        if not parent["side"] and frame["best"] < parent["best"] - price:
            parent["first"], parent["side"] = frame["best"], 1
            continue
        if parent["side"] and frame["best"] < parent["best"] - parent["first"]:
            parent["best"] = parent["first"] + frame["best"]
        parent["tried"], parent["side"] = parent["tried"] + 1, 0


@subroutine
def _open(counter: Counter, depth: int, price: float, bound: float, detours: int) -> None:
    frame = counter.frames[depth]
    frame["best"], frame["detours"] = min(_leaf_errors(counter, depth) + price, bound), detours
    frame["tried"] = frame["count"] = frame["side"] = 0
    if frame["best"] <= 2 * price or depth == _DEPTH - 1:  # two leaves cannot do better
        return
    rate_tests(counter, depth)
    for _ in range(counter.candidates.shape[1] if detours else 1):
        test = counter.gains.argmax()
        if counter.gains[test] != NO_GAIN:
            counter.candidates[depth, frame["count"]], counter.gains[test] = test, NO_GAIN
            frame["count"] += 1


@inlined
def _descend(counter: Counter, depth: int, test: int, side: int) -> None:
    flip = ALL if side else ZERO
    for word in range(counter.rows.shape[1]):
        counter.rows[depth + 1, word] = counter.rows[depth, word] & (counter.passing[word, test] ^ flip)


@inlined
def _leaf_errors(counter: Counter, depth: int) -> float:
    load = most = 0.0
    for label in range(len(counter.weights)):
        rows = 0
        for word in range(counter.class_start[label], counter.class_start[label + 1]):
            rows += popcount(counter.rows[depth, word])
        load += counter.weights[label] * rows
        most = max(most, counter.weights[label] * rows)
    return load - most
