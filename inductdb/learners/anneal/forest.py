"""A forest of randomised trees that labels the blends. They go down each tree as it grows, so no tree is kept."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.index import Ees
from inductdb.jit import as_int64, by_reference, fill, inlined, kernel, random_below, unsigned
from inductdb.learners.anneal import tuning
from inductdb.work import Work

Codes = NDArray[np.uint16]
_Rows = NDArray[np.uint32]

_TREES_BETWEEN_CHECKS = 20  # compiled code ignores Ctrl-C, so it returns to Python this often
_REAL_START, _REAL_STOP, _BLEND_START, _BLEND_STOP = range(4)  # a node's two stretches of `rows`
_NO_TEST = -1


@by_reference
class _Forest(NamedTuple):
    codes: Codes  # by attribute and row: the real rows, then the blends
    nominal: Mask
    labels: NDArray[np.int32]  # of the real rows
    rows: _Rows  # in an order that keeps those of each node together
    stack: Ints  # the nodes yet to be split
    node_counts: Floats  # the real rows of each class at a node
    passing_counts: Floats  # those that pass a test
    votes: Floats  # by row and class
    random: Words


def forest_votes(ees: Ees, codes: Codes, random: Words, work: Work) -> Floats:
    """The votes for each class of the rows of `codes` that follow those of the EES."""
    real, rows, classes = len(ees.dataset), codes.shape[1], len(ees.dataset.target.values)
    forest = _Forest(
        codes=codes,
        nominal=ees.nominal,
        labels=ees.dataset.labels,
        rows=np.arange(rows, dtype=np.uint32),
        stack=np.empty((real + 1, 4), dtype=np.int64),
        node_counts=np.empty(classes),
        passing_counts=np.empty(classes),
        votes=np.zeros((rows, classes)),
        random=random,
    )
    tries = int(tuning.TREE_TRIES_PER_ROOT * len(codes) ** 0.5) + 1
    for done in range(0, tuning.TREES, _TREES_BETWEEN_CHECKS):
        work.check()
        _grow_trees(forest, min(_TREES_BETWEEN_CHECKS, tuning.TREES - done), tries)
    return forest.votes[real:]


@kernel
def _grow_trees(forest: _Forest, trees: int, tries: int) -> None:
    """Split each node until it is pure, small or without blends, and then let it vote on its blends."""
    counts = forest.node_counts
    for _ in range(trees):
        root, waiting = forest.stack[0], 1
        root[_REAL_START], root[_REAL_STOP] = 0, len(forest.labels)
        root[_BLEND_START], root[_BLEND_STOP] = len(forest.labels), len(forest.rows)
        while waiting:
            node = forest.stack[waiting - 1]
            real = forest.rows[node[_REAL_START] : node[_REAL_STOP]]
            blends = forest.rows[node[_BLEND_START] : node[_BLEND_STOP]]
            fill(counts, 0.0)
            for row in real:
                counts[forest.labels[row]] += 1
            attribute, low, width = _NO_TEST, 0, 0
            if len(blends) and len(real) > tuning.LEAF_ROWS and counts[forest.labels[real[0]]] < len(real):
                attribute, low, width = _best_test(forest, real, tries)
            if attribute == _NO_TEST:
                _vote(forest, blends, len(real))
                waiting -= 1
                continue
            # The node keeps the rows that pass, and a new one takes the rest.
            rest, codes = forest.stack[waiting], forest.codes[attribute]
            rest[_REAL_START] = node[_REAL_START] + _partition(real, codes, low, width)
            rest[_BLEND_START] = node[_BLEND_START] + _partition(blends, codes, low, width)
            rest[_REAL_STOP], rest[_BLEND_STOP] = node[_REAL_STOP], node[_BLEND_STOP]
            node[_REAL_STOP], node[_BLEND_STOP] = rest[_REAL_START], rest[_BLEND_START]
            waiting += 1


@inlined
def _vote(forest: _Forest, blends: _Rows, real_rows: int) -> None:
    """Give a leaf's blends its share of each class."""
    for label in range(len(forest.node_counts)):
        if forest.node_counts[label] > 0:
            for row in blends:
                forest.votes[row, label] += forest.node_counts[label] / real_rows


@inlined
def _best_test(forest: _Forest, rows: _Rows, tries: int) -> tuple[int, int, int]:
    """Of some tests that each part two random rows, the purest: an attribute, its first code, and how many pass."""
    best, best_purity, tried = (_NO_TEST, 0, 0), 0.0, 0
    for _ in range(tuning.DRAWS_PER_ATTRIBUTE * len(forest.codes) + tuning.DRAWS_PER_TRY * tries):
        attribute = random_below(forest.random, len(forest.codes))
        codes = forest.codes[attribute]
        one = as_int64(codes[rows[random_below(forest.random, len(rows))]])
        other = as_int64(codes[rows[random_below(forest.random, len(rows))]])
        if one == other:
            continue
        if forest.nominal[attribute]:
            low, width = one, 1
        else:
            low, width = 0, min(one, other) + 1 + random_below(forest.random, abs(one - other))
        purity = _purity(forest, rows, codes, low, width)
        if purity > best_purity:
            best, best_purity = (attribute, low, width), purity
        tried += 1
        if tried == tries:
            break
    return best


@inlined
def _purity(forest: _Forest, rows: _Rows, codes: Codes, low: int, width: int) -> float:
    """The rows of a node less the Gini impurity that a test leaves in them."""
    passing = forest.passing_counts
    fill(passing, 0.0)
    for row in rows:
        passing[unsigned(forest.labels[row])] += _in_range(codes[row], low, width)  # an `if` here measures slower
    size = purity = 0.0
    for label in range(len(passing)):
        size += passing[label]
    for label in range(len(passing)):
        failing = forest.node_counts[label] - passing[label]
        purity += passing[label] ** 2 / size + failing**2 / (len(rows) - size)
    return purity


@inlined
def _partition(rows: _Rows, codes: Codes, low: int, width: int) -> int:
    """Move the rows that pass to the front, and count them."""
    passed = 0
    for at in range(len(rows)):
        row = rows[at]
        rows[at], rows[unsigned(passed)] = rows[unsigned(passed)], row  # every row, so that no branch is needed
        if _in_range(codes[row], low, width):
            passed += 1
    return passed


@inlined
def _in_range(code: int, low: int, width: int) -> bool:
    return bool(np.uint64(code - low) < np.uint64(width))  # a code below `low` wraps around to a huge number
