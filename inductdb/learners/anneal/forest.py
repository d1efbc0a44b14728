"""A forest of extremely randomised trees (Geurts, Ernst and Wehenkel), which labels the synthetic rows.

The trees are fitted to the real rows. The synthetic rows go down each tree as it grows, so no tree is kept.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.index import Ees
from inductdb.jit import as_int64, by_reference, fill, inlined, kernel, random_below, unsigned
from inductdb.learners.anneal import tuning
from inductdb.work import Work

Binned = NDArray[np.uint16]
_RowIndexes = NDArray[np.uint32]

_TREES_BETWEEN_CHECKS = 20  # compiled code ignores Ctrl-C, so it returns to Python this often
_REAL_START, _REAL_STOP, _SYNTHETIC_START, _SYNTHETIC_STOP = range(4)  # a node is two slices of `_Forest.rows`
_NO_SPLIT = -1


@by_reference
class _Forest(NamedTuple):
    binned: Binned  # (n_attributes, n_real + n_synthetic)
    nominal: Mask  # (n_attributes,)
    labels: NDArray[np.int32]  # (n_real,)
    rows: _RowIndexes  # (n_real + n_synthetic,): in an order that keeps the rows of each node together
    stack: Ints  # (n_real + 1, 4): the nodes that are still to be split
    node_counts: Floats  # (n_classes,): the real rows at a node
    passing_counts: Floats  # (n_classes,): those of them that pass a split
    votes: Floats  # (n_real + n_synthetic, n_classes)
    random: Words  # (1,)


def forest_votes(ees: Ees, binned: Binned, random: Words, work: Work) -> Floats:
    """Return the votes, in shape (n_synthetic, n_classes), for the rows of `binned` that follow those of the index."""
    n_real, n_rows, n_classes = len(ees.dataset), binned.shape[1], len(ees.dataset.class_counts)
    forest = _Forest(
        binned=binned,
        nominal=ees.nominal,
        labels=ees.dataset.labels,
        rows=np.arange(n_rows, dtype=np.uint32),
        stack=np.empty((n_real + 1, 4), dtype=np.int64),
        node_counts=np.empty(n_classes),
        passing_counts=np.empty(n_classes),
        votes=np.zeros((n_rows, n_classes)),
        random=random,
    )
    n_tries = int(tuning.TREE_TRIES_PER_ROOT * len(binned) ** 0.5) + 1
    for n_done in range(0, tuning.TREES, _TREES_BETWEEN_CHECKS):
        work.check()
        _grow_trees(forest, min(_TREES_BETWEEN_CHECKS, tuning.TREES - n_done), n_tries)
    return forest.votes[n_real:]


@kernel
def _grow_trees(forest: _Forest, n_trees: int, n_tries: int) -> None:
    """Split each node until it is pure, small or without synthetic rows, and then let it vote on those."""
    counts = forest.node_counts
    for _ in range(n_trees):
        root, n_waiting = forest.stack[0], 1
        root[_REAL_START], root[_REAL_STOP] = 0, len(forest.labels)
        root[_SYNTHETIC_START], root[_SYNTHETIC_STOP] = len(forest.labels), len(forest.rows)
        while n_waiting:
            node = forest.stack[n_waiting - 1]
            real = forest.rows[node[_REAL_START] : node[_REAL_STOP]]
            synthetic = forest.rows[node[_SYNTHETIC_START] : node[_SYNTHETIC_STOP]]
            fill(counts, 0.0)
            for row in real:
                counts[forest.labels[row]] += 1
            attribute, low, width = _NO_SPLIT, 0, 0
            if len(synthetic) and len(real) > tuning.LEAF_ROWS and counts[forest.labels[real[0]]] < len(real):
                attribute, low, width = _best_random_split(forest, real, n_tries)
            if attribute == _NO_SPLIT:
                _vote(forest, synthetic, len(real))
                n_waiting -= 1
                continue
            # The node keeps the rows that pass, and a new node takes the rest.
            rest, bins = forest.stack[n_waiting], forest.binned[attribute]
            rest[_REAL_START] = node[_REAL_START] + _partition(real, bins, low, width)
            rest[_SYNTHETIC_START] = node[_SYNTHETIC_START] + _partition(synthetic, bins, low, width)
            rest[_REAL_STOP], rest[_SYNTHETIC_STOP] = node[_REAL_STOP], node[_SYNTHETIC_STOP]
            node[_REAL_STOP], node[_SYNTHETIC_STOP] = rest[_REAL_START], rest[_SYNTHETIC_START]
            n_waiting += 1


@inlined
def _vote(forest: _Forest, synthetic: _RowIndexes, n_real: int) -> None:
    """Add a leaf's share of each class to the votes of its synthetic rows."""
    for label in range(len(forest.node_counts)):
        if forest.node_counts[label] > 0:
            for row in synthetic:
                forest.votes[row, label] += forest.node_counts[label] / n_real


@inlined
def _best_random_split(forest: _Forest, rows: _RowIndexes, n_tries: int) -> tuple[int, int, int]:
    """Draw splits that each separate two random rows. Return the attribute and the bins of the purest."""
    best, best_purity, n_tried = (_NO_SPLIT, 0, 0), 0.0, 0
    for _ in range(tuning.DRAWS_PER_ATTRIBUTE * len(forest.binned) + tuning.DRAWS_PER_TRY * n_tries):
        attribute = random_below(forest.random, len(forest.binned))
        bins = forest.binned[attribute]
        first_bin = as_int64(bins[rows[random_below(forest.random, len(rows))]])
        second_bin = as_int64(bins[rows[random_below(forest.random, len(rows))]])
        if first_bin == second_bin:
            continue
        if forest.nominal[attribute]:
            low, width = first_bin, 1
        else:
            low, width = 0, min(first_bin, second_bin) + 1 + random_below(forest.random, abs(first_bin - second_bin))
        purity = _purity(forest, rows, bins, low, width)
        if purity > best_purity:
            best, best_purity = (attribute, low, width), purity
        n_tried += 1
        if n_tried == n_tries:
            break
    return best


@inlined
def _purity(forest: _Forest, rows: _RowIndexes, bins: Binned, low: int, width: int) -> float:
    """Return the number of rows, less the sum of each side's rows times its Gini impurity."""
    passing = forest.passing_counts
    fill(passing, 0.0)
    for row in rows:
        passing[unsigned(forest.labels[row])] += _in_range(bins[row], low, width)  # an `if` here measures slower
    n_passing = purity = 0.0
    for label in range(len(passing)):
        n_passing += passing[label]
    for label in range(len(passing)):
        failing = forest.node_counts[label] - passing[label]
        purity += passing[label] ** 2 / n_passing + failing**2 / (len(rows) - n_passing)
    return purity


@inlined
def _partition(rows: _RowIndexes, bins: Binned, low: int, width: int) -> int:
    """Move the rows that pass to the front, and return their number."""
    n_passed = 0
    for index in range(len(rows)):
        row = rows[index]
        rows[index], rows[unsigned(n_passed)] = rows[unsigned(n_passed)], row  # swapping every row needs no branch
        if _in_range(bins[row], low, width):
            n_passed += 1
    return n_passed


@inlined
def _in_range(bin_index: int, low: int, width: int) -> bool:
    offset = as_int64(bin_index) - low
    return bool((offset >= 0) & (offset < width))  # `and` would compile to a branch, which measures slower
