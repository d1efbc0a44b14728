"""More rows for a small table: blends of its own, labelled by a forest of randomised trees.

On few rows a strong search fits chance. The forest averages chance away, and the list learns from it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.examples import Floats, Ints, Mask, Words, random_keys
from inductdb.ees.index import Ees
from inductdb.ees.jit import below, inlined, kernel, uniform, whole
from inductdb.work import Work

_LEAST_BLENDS = 1500
_NEIGHBOUR_DRAWS = 10
_FROM_ANYONE, _FROM_NEIGHBOUR = 0.18, 0.41  # shares of a blend's values
_TREES, _TREES_BETWEEN_CHECKS = 100, 20
_LEAF_ROWS = 3
_MOST_ATTEMPTS = 4  # for each attribute, to find one that tells two rows apart


class _Forest(NamedTuple):
    codes: NDArray[np.uint16]  # by attribute and row: the real rows, then the blends
    nominal: Mask
    labels: NDArray[np.int32]  # of the real rows
    rows: NDArray[np.uint32]  # each node owns a stretch of the real rows, and one of the blends
    pending: Ints  # such stretches
    counts: Floats  # of each class at a node, and on one side of a test
    votes: Floats
    random: Words


def taught_rows(ees: Ees, seed: int, work: Work) -> tuple[NDArray[np.uint16], Ints]:
    """The codes and the classes of the real rows, followed by those of the blends."""
    examples, classes = ees.examples, len(ees.examples.target.values)
    rows = len(examples) + max(len(examples), _LEAST_BLENDS)
    forest = _Forest(
        codes=np.empty((len(ees.codings), rows), dtype=np.uint16),
        nominal=ees.nominal,
        labels=examples.labels,
        rows=np.arange(rows, dtype=np.uint32),
        pending=np.empty((len(examples) + 1, 4), dtype=np.int64),
        counts=np.empty((2, classes)),
        votes=np.zeros((rows, classes)),
        random=random_keys(1, seed + 1),
    )
    forest.codes[:, : len(examples)] = ees.codes
    _blend(forest, np.append(0, examples.class_counts.cumsum()), 1 / ees.bitmaps.sizes)
    for _ in range(_TREES // _TREES_BETWEEN_CHECKS):
        work.check()
        _vote(forest, _TREES_BETWEEN_CHECKS, int(len(ees.codings) ** 0.5 / 2) + 1)
    votes = forest.votes[len(examples) :] * examples.class_weights
    return forest.codes, np.append(examples.labels, votes.argmax(axis=1))


@kernel
def _blend(forest: _Forest, class_start: Ints, steps: Floats) -> None:
    """Each blend is a real row with values from others of its class: mostly from one that lies near it."""
    real, every, codes = len(forest.labels), len(forest.rows), forest.codes
    for row in range(real, every):
        model = (row - real) * real // (every - real)
        start, stop = class_start[forest.labels[model]], class_start[forest.labels[model] + 1]
        nearest, neighbour = np.inf, model
        for _ in range(_NEIGHBOUR_DRAWS):
            other, distance = start + below(forest.random, stop - start), 0.0
            for attribute in range(len(codes)):
                gap = abs(whole(codes[attribute, other]) - whole(codes[attribute, model]))
                distance += 0.5 * (gap > 0) if forest.nominal[attribute] else gap * steps[attribute]
            if 0 < distance < nearest:
                nearest, neighbour = distance, other
        for attribute in range(len(codes)):
            draw = uniform(forest.random)
            lender = neighbour if draw > 1 - _FROM_NEIGHBOUR else model
            if draw < _FROM_ANYONE:
                lender = start + below(forest.random, stop - start)
            codes[attribute, row] = codes[attribute, lender]


@kernel
def _vote(forest: _Forest, trees: int, tries: int) -> None:
    """Grow each tree until its leaves are pure, taking the blends along, so that no tree need be kept."""
    pending, counts = forest.pending, forest.counts[0]
    for _ in range(trees):
        pending[0, 0], pending[0, 1] = 0, len(forest.labels)
        pending[0, 2], pending[0, 3], waiting = len(forest.labels), len(forest.rows), 1
        while waiting:
            waiting -= 1
            node = pending[waiting]
            real, blends = forest.rows[node[0] : node[1]], forest.rows[node[2] : node[3]]
            counts[:] = 0.0
            for row in real:
                counts[forest.labels[row]] += 1
            attribute = low = width = -1
            if len(blends) and len(real) > _LEAF_ROWS and counts[forest.labels[real[0]]] < len(real):
                attribute, low, width = _best_test(forest, real, tries)
            if attribute < 0:
                for label in range(len(counts)):
                    for row in blends[: len(blends) * (counts[label] > 0)]:
                        forest.votes[row, label] += counts[label] / len(real)
                continue
            other, codes = pending[waiting + 1], forest.codes[attribute]
            other[0], other[1] = node[0] + _partition(real, codes, low, width), node[1]
            other[2], other[3] = node[2] + _partition(blends, codes, low, width), node[3]
            node[1], node[3], waiting = other[0], other[2], waiting + 2


@inlined
def _best_test(forest: _Forest, rows: NDArray[np.uint32], tries: int) -> tuple[int, int, int]:
    """Of some tests that each part two random rows, the purest: an attribute and a range of its codes."""
    present, inside = forest.counts[0], forest.counts[1]
    best, best_purity = (-1, 0, 0), 0.0
    for _ in range(_MOST_ATTEMPTS * len(forest.codes) + 4 * tries):
        attribute = below(forest.random, len(forest.codes))
        codes = forest.codes[attribute]
        one = whole(codes[rows[below(forest.random, len(rows))]])
        other = whole(codes[rows[below(forest.random, len(rows))]])
        if one == other:
            continue
        low, width = one, 1
        if not forest.nominal[attribute]:
            low, width = 0, min(one, other) + 1 + below(forest.random, abs(one - other))
        inside[:] = 0.0
        for row in rows:
            inside[np.uint32(forest.labels[row])] += np.uint64(codes[row] - low) < np.uint64(width)
        size, purity = inside.sum(), 0.0
        for label in range(len(present)):
            purity += inside[label] ** 2 / size + (present[label] - inside[label]) ** 2 / (len(rows) - size)
        if purity > best_purity:
            best, best_purity = (attribute, low, width), purity
        tries -= 1
        if not tries:
            break
    return best


@inlined
def _partition(rows: NDArray[np.uint32], codes: NDArray[np.uint16], low: int, width: int) -> int:
    """Move the rows that pass to the front, without a branch, and count them."""
    passed = np.uint64(0)
    for at in range(len(rows)):
        row = rows[at]
        rows[at], rows[passed] = rows[passed], row
        passed += np.uint64(np.uint64(codes[row] - low) < np.uint64(width))
    return whole(passed)
