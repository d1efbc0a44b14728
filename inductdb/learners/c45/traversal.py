"""The tree in arrays, and how rows go down it. Kernels do not recurse, so a stack of frames stands in."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.jit import by_reference, inlined, subroutine
from inductdb.learners.c45.training import TrainingData
from inductdb.limits import TREE_DEPTH

# A node's fields. Its CHILDREN stand together from FIRST on. RANK is the nominal value that leads into it. An ordered
# test sends ranks up to CUT left, and BELOW and ABOVE are the nearest ranks that its rows have.
ATTRIBUTE, FIRST, CHILDREN, RANK, CUT, BELOW, ABOVE, LABEL = range(8)

# A frame's fields: its node, its stretch of the stack's rows, and the child to visit next.
NODE, START, STOP, NEXT = range(4)
UNVISITED = -1  # as NEXT
_NO_BRANCH = -1


@by_reference
class TreeArrays(NamedTuple):
    nodes: Ints
    size: Ints  # one number, in an array so that kernels can change it
    loads: Floats  # the weight at each node
    errors: Floats  # of each subtree: first on its training rows, then as estimated
    leaf_errors: Floats  # of each node if it were a leaf, as estimated
    shares: Floats  # of the rows that its parent last dealt


@by_reference
class Stack(NamedTuple):
    """A frame for each depth on the way to a node. The rows of each frame lie after those of its parent."""

    frames: Ints
    rows: Ints
    weights: Floats  # a row whose tested value was missing is at a node only in part
    branches: Ints
    totals: Floats  # of each class, in the frame last weighed


def new_tree(rows: int) -> TreeArrays:
    """A tree of one leaf."""
    max_nodes = 4 * rows + 1000  # room to spare, since rows with missing values go down several branches
    return TreeArrays(
        nodes=np.zeros((max_nodes, 8), dtype=np.int64),
        size=np.ones(1, dtype=np.int64),
        loads=np.zeros(max_nodes),
        errors=np.zeros(max_nodes),
        leaf_errors=np.zeros(max_nodes),
        shares=np.zeros(max_nodes),
    )


def new_stack(weights: Floats, classes: int) -> Stack:
    """A stack whose first rows are all the examples, with these weights."""
    rows = len(weights)
    room = rows * (TREE_DEPTH + 2) + 1  # untouched pages cost nothing
    stack = Stack(
        frames=np.zeros((TREE_DEPTH + 2, 4), dtype=np.int64),
        rows=np.empty(room, dtype=np.int32),
        weights=np.empty(room),
        branches=np.empty(room, dtype=np.int32),
        totals=np.empty(classes),
    )
    stack.rows[:rows], stack.weights[:rows] = np.arange(rows), weights
    return stack


@inlined
def open_frame(frame: Ints, node: int, start: int, stop: int) -> None:
    frame[NODE], frame[START], frame[STOP], frame[NEXT] = node, start, stop, UNVISITED


@subroutine
def weigh(data: TrainingData, stack: Stack, frame: Ints) -> tuple[float, float]:
    """The weight of a frame's rows, and of those outside their main class."""
    stack.totals[:] = 0.0
    for at in range(frame[START], frame[STOP]):
        stack.totals[data.labels[stack.rows[at]]] += stack.weights[at]
    load = stack.totals.sum()
    return load, load - stack.totals[stack.totals.argmax()]


@subroutine
def deal(data: TrainingData, tree: TreeArrays, stack: Stack, frame: Ints) -> None:
    """Give each of a frame's rows its branch, if it has one, and each branch its share of them."""
    node = tree.nodes[frame[NODE]]
    frame[NEXT] = 0
    if not node[CHILDREN]:
        return
    first, count, attribute = node[FIRST], node[CHILDREN], node[ATTRIBUTE]
    shares, branch_ranks = tree.shares[first : first + count], tree.nodes[first : first + count, RANK]
    shares[:] = 0.0
    for at in range(frame[START], frame[STOP]):
        rank = data.ranks[attribute, stack.rows[at]]
        if rank == data.sizes[attribute]:
            branch = _NO_BRANCH
        elif data.nominal[attribute]:
            branch = _binary_search(branch_ranks, rank)
        else:
            branch = 0 if rank <= node[CUT] else 1
        stack.branches[at] = branch
        if branch != _NO_BRANCH:
            shares[branch] += stack.weights[at]
    total = shares.sum()
    for branch in range(count):
        shares[branch] = shares[branch] / total if total else 1 / count


@inlined
def _binary_search(branch_ranks: Ints, rank: int) -> int:
    start, stop = 0, len(branch_ranks)
    while stop - start > 1:
        middle = (start + stop) // 2
        if branch_ranks[middle] <= rank:
            start = middle
        else:
            stop = middle
    return start if branch_ranks[start] == rank else _NO_BRANCH


@subroutine
def descend(tree: TreeArrays, stack: Stack, depth: int) -> None:
    """Open a frame for the next child. A row that no branch takes is shared out as the others are."""
    frame = stack.frames[depth]
    branch, stop = frame[NEXT], frame[STOP]
    child = tree.nodes[frame[NODE], FIRST] + branch
    for at in range(frame[START], frame[STOP]):
        if stack.branches[at] == branch:
            stack.rows[stop], stack.weights[stop] = stack.rows[at], stack.weights[at]
            stop += 1
        elif stack.branches[at] == _NO_BRANCH and tree.shares[child] > 0:
            stack.rows[stop], stack.weights[stop] = stack.rows[at], stack.weights[at] * tree.shares[child]
            stop += 1
    frame[NEXT] += 1
    open_frame(stack.frames[depth + 1], child, frame[STOP], stop)
