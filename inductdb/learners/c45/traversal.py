"""The tree in arrays, and how rows go down it. Kernels cannot recurse, so a walk keeps an explicit stack of frames."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.jit import by_reference, inlined, subroutine
from inductdb.learners.c45.training import RankedData
from inductdb.limits import TREE_DEPTH

# A node is an array of eight integers.
ATTRIBUTE = 0  # the attribute that it tests
FIRST_CHILD = 1  # the index of its first child; the others follow directly
N_CHILDREN = 2  # 0 for a leaf
RANK = 3  # the rank of the value that leads to it, if its parent tests a nominal attribute
CUT = 4  # the highest rank that goes left, if it tests an ordered attribute
RANK_BELOW = 5  # the highest rank up to CUT that one of its rows has
RANK_ABOVE = 6  # the lowest rank above CUT that one of its rows has
LABEL = 7  # the majority class of its rows
NO_LABEL = -1  # the LABEL of a node without rows

# A frame is an array of four integers: its node, the slice of `NodeStack.rows` that holds that node's rows, and the
# number of the child to visit next.
NODE, START, STOP, NEXT_CHILD = range(4)
UNVISITED = -1  # the NEXT_CHILD of a frame whose rows have no branches yet

_NO_BRANCH = -1  # the branch of a row whose value is missing, or is a nominal value without a branch


@by_reference
class TreeArrays(NamedTuple):
    nodes: Ints  # (max_nodes, 8): the fields of each node; node 0 is the root
    n_nodes: Ints  # (1,): the number of nodes in use, in an array so that kernels can change it
    weights: Floats  # (max_nodes,): the total weight of each node's rows
    errors: Floats  # (max_nodes,): each subtree's training errors while growing, and its estimated errors while pruning
    leaf_errors: Floats  # (max_nodes,): the estimated errors of each node if it were a leaf
    shares: Floats  # (max_nodes,): each node's share of the weight of its parent's rows that have a branch


@by_reference
class NodeStack(NamedTuple):
    """The path from the root to the current node. The rows of each frame are stored after those of its parent."""

    frames: Ints  # (TREE_DEPTH + 2, 4): the frame at each depth
    rows: Ints  # (capacity,): the index of each row in the data set
    weights: Floats  # (capacity,): its weight at that node, which is only a fraction if it lacked a tested value
    branches: Ints  # (capacity,): the branch that it takes from that node
    class_totals: Floats  # (n_classes,): the result of the last call of `count_classes`


def new_tree(n_rows: int) -> TreeArrays:
    """Return a tree of one leaf."""
    max_nodes = 4 * n_rows + 1000  # with room to spare, since rows with missing values go down several branches
    return TreeArrays(
        nodes=np.zeros((max_nodes, 8), dtype=np.int64),
        n_nodes=np.ones(1, dtype=np.int64),
        weights=np.zeros(max_nodes),
        errors=np.zeros(max_nodes),
        leaf_errors=np.zeros(max_nodes),
        shares=np.zeros(max_nodes),
    )


def new_stack(sample_weight: Floats, n_classes: int) -> NodeStack:
    """Return a stack that begins with all the rows of the data set."""
    n_rows = len(sample_weight)
    capacity = n_rows * (TREE_DEPTH + 2) + 1  # memory that is never touched costs nothing
    stack = NodeStack(
        frames=np.zeros((TREE_DEPTH + 2, 4), dtype=np.int64),
        rows=np.empty(capacity, dtype=np.int32),
        weights=np.empty(capacity),
        branches=np.empty(capacity, dtype=np.int32),
        class_totals=np.empty(n_classes),
    )
    stack.rows[:n_rows], stack.weights[:n_rows] = np.arange(n_rows), sample_weight
    return stack


@inlined
def open_frame(frame: Ints, node: int, start: int, stop: int) -> None:
    frame[NODE], frame[START], frame[STOP], frame[NEXT_CHILD] = node, start, stop, UNVISITED


@subroutine
def count_classes(data: RankedData, stack: NodeStack, frame: Ints) -> tuple[float, float]:
    """Fill `stack.class_totals` for a frame. Return its total weight, and the weight outside its majority class."""
    stack.class_totals[:] = 0.0
    for position in range(frame[START], frame[STOP]):
        stack.class_totals[data.labels[stack.rows[position]]] += stack.weights[position]
    weight = stack.class_totals.sum()
    return weight, weight - stack.class_totals[stack.class_totals.argmax()]


@subroutine
def assign_branches(data: RankedData, tree: TreeArrays, stack: NodeStack, frame: Ints) -> None:
    """Set `stack.branches` for a frame's rows and `tree.shares` for its node's children, and mark it as visited."""
    node = tree.nodes[frame[NODE]]
    frame[NEXT_CHILD] = 0
    if not node[N_CHILDREN]:
        return
    first, n_children, attribute = node[FIRST_CHILD], node[N_CHILDREN], node[ATTRIBUTE]
    shares, branch_ranks = tree.shares[first : first + n_children], tree.nodes[first : first + n_children, RANK]
    shares[:] = 0.0
    for position in range(frame[START], frame[STOP]):
        rank = data.ranks[attribute, stack.rows[position]]
        if rank == data.n_ranks[attribute]:
            branch = _NO_BRANCH
        elif data.nominal[attribute]:
            branch = _find_branch(branch_ranks, rank)
        else:
            branch = 0 if rank <= node[CUT] else 1
        stack.branches[position] = branch
        if branch != _NO_BRANCH:
            shares[branch] += stack.weights[position]
    total = shares.sum()
    for branch in range(n_children):
        shares[branch] = shares[branch] / total if total else 1 / n_children


@inlined
def _find_branch(branch_ranks: Ints, rank: int) -> int:
    """Return the index of a rank in the rising `branch_ranks`, of shape (n_children,), or _NO_BRANCH."""
    start, stop = 0, len(branch_ranks)
    while stop - start > 1:
        middle = (start + stop) // 2
        if branch_ranks[middle] <= rank:
            start = middle
        else:
            stop = middle
    return start if branch_ranks[start] == rank else _NO_BRANCH


@subroutine
def descend(tree: TreeArrays, stack: NodeStack, depth: int) -> None:
    """Open a frame for the next child of the frame at `depth`. A row without a branch goes to every child, in part."""
    frame = stack.frames[depth]
    branch, stop = frame[NEXT_CHILD], frame[STOP]
    child = tree.nodes[frame[NODE], FIRST_CHILD] + branch
    for position in range(frame[START], frame[STOP]):
        if stack.branches[position] == branch:
            stack.rows[stop], stack.weights[stop] = stack.rows[position], stack.weights[position]
            stop += 1
        elif stack.branches[position] == _NO_BRANCH and tree.shares[child] > 0:
            stack.rows[stop], stack.weights[stop] = stack.rows[position], stack.weights[position] * tree.shares[child]
            stop += 1
    frame[NEXT_CHILD] += 1
    open_frame(stack.frames[depth + 1], child, frame[STOP], stop)
