"""C4.5's two depth-first walks over a tree. One grows it, and the other prunes it, with subtree raising."""

from inductdb.arrays import Ints
from inductdb.jit import inlined, kernel
from inductdb.learners.c45 import tuning
from inductdb.learners.c45.gains import best_test
from inductdb.learners.c45.pruning import Confidence, errors_if_raised, estimated_errors
from inductdb.learners.c45.training import RANK_SHIFT, TrainingData, sort_keys
from inductdb.learners.c45.traversal import (
    ABOVE,
    ATTRIBUTE,
    BELOW,
    CHILDREN,
    CUT,
    FIRST,
    LABEL,
    NEXT,
    NODE,
    RANK,
    START,
    STOP,
    UNVISITED,
    Stack,
    TreeArrays,
    deal,
    descend,
    weigh,
)

_ROWS_BETWEEN_CHECKS = 2_000_000  # compiled code ignores Ctrl-C, so it returns to Python this often


@kernel
def grow(data: TrainingData, tree: TreeArrays, stack: Stack, depth: int, max_depth: int) -> int:
    """Split nodes on the way down, and on the way up undo a split that mends no training error.

    It goes on from the frame at a depth, and returns the depth at which it paused, or -1 at the end.
    """
    rows_seen = 0
    while depth >= 0 and rows_seen < _ROWS_BETWEEN_CHECKS:
        frame = stack.frames[depth]
        at, node = frame[NODE], tree.nodes[frame[NODE]]
        rows_seen += frame[STOP] - frame[START]
        if frame[NEXT] == UNVISITED:
            _rate_as_leaf(data, tree, stack, frame)
            if tree.errors[at] >= tuning.ALLOWANCE and tree.loads[at] >= 2 * data.small and depth < max_depth:
                _split(data, tree, stack, frame)
            deal(data, tree, stack, frame)
        elif frame[NEXT] < node[CHILDREN]:
            descend(tree, stack, depth)
            depth += 1
        else:
            subtree_errors = tree.errors[node[FIRST] : node[FIRST] + node[CHILDREN]].sum()
            if not node[CHILDREN] or tree.errors[at] <= subtree_errors + tuning.ALLOWANCE:
                node[CHILDREN] = 0
            else:
                tree.errors[at] = subtree_errors
            depth -= 1
    return depth


@kernel
def prune(data: TrainingData, tree: TreeArrays, stack: Stack, depth: int, confidence: Confidence) -> int:
    """On the way up, make each subtree a leaf, or its heaviest branch, if that is estimated to do as well.

    It goes on and pauses as `grow` does.
    """
    rows_seen = 0
    while depth >= 0 and rows_seen < _ROWS_BETWEEN_CHECKS:
        frame = stack.frames[depth]
        at, node = frame[NODE], tree.nodes[frame[NODE]]
        rows_seen += frame[STOP] - frame[START]
        if frame[NEXT] == UNVISITED:
            _rate_as_leaf(data, tree, stack, frame)
            tree.errors[at] = tree.leaf_errors[at] = estimated_errors(confidence, tree.loads[at], tree.errors[at])
            deal(data, tree, stack, frame)
            _find_gap(data, node, stack.rows[frame[START] : frame[STOP]])
        elif frame[NEXT] < node[CHILDREN]:
            descend(tree, stack, depth)
            depth += 1
        elif not node[CHILDREN]:
            depth -= 1
        else:
            first, stop = node[FIRST], node[FIRST] + node[CHILDREN]
            heaviest = first + tree.loads[first:stop].argmax()
            subtree_errors = tree.errors[first:stop].sum()
            raised_errors = errors_if_raised(data, tree, stack, confidence, depth, heaviest)
            if tree.errors[at] <= min(subtree_errors, raised_errors) + tuning.PRUNING_SLACK:
                node[CHILDREN] = 0
                depth -= 1
            elif raised_errors <= subtree_errors + tuning.PRUNING_SLACK:
                for field in (ATTRIBUTE, FIRST, CHILDREN, CUT):
                    node[field] = tree.nodes[heaviest, field]
                frame[NEXT] = UNVISITED  # the raised subtree has new rows, so it is pruned again
            else:
                tree.errors[at] = subtree_errors
                depth -= 1
    return depth


@inlined
def _rate_as_leaf(data: TrainingData, tree: TreeArrays, stack: Stack, frame: Ints) -> None:
    """Set a node's load, its training errors, and its class, which is -1 if it has no rows."""
    at = frame[NODE]
    tree.loads[at], tree.errors[at] = weigh(data, stack, frame)
    tree.nodes[at, LABEL] = stack.totals.argmax() if tree.loads[at] > 0 else -1


@inlined
def _split(data: TrainingData, tree: TreeArrays, stack: Stack, frame: Ints) -> None:
    """Give a node its best test, if it has one: two children, or one for each nominal value that its rows have."""
    rows, weights = stack.rows[frame[START] : frame[STOP]], stack.weights[frame[START] : frame[STOP]]
    attribute, cut = best_test(data, rows, weights)
    first, children = tree.size[0], 2
    if attribute < 0 or first + min(data.sizes[attribute], len(rows)) > len(tree.nodes):
        return
    if data.nominal[attribute]:
        children, last_rank = 0, -1
        for key in data.keys[: sort_keys(data, attribute, rows)]:
            if key >> RANK_SHIFT != last_rank:
                last_rank = key >> RANK_SHIFT
                tree.nodes[first + children, RANK] = last_rank
                children += 1
    node = tree.nodes[frame[NODE]]
    node[ATTRIBUTE], node[CUT], node[FIRST], node[CHILDREN] = attribute, cut, first, children
    tree.size[0] += children


@inlined
def _find_gap(data: TrainingData, node: Ints, rows: Ints) -> None:
    """Note the ranks nearest to a node's cut among its rows, between which its threshold is free to move."""
    if not node[CHILDREN]:
        return
    node[BELOW], node[ABOVE] = 0, data.sizes[node[ATTRIBUTE]] - 1
    for row in rows:
        rank = data.ranks[node[ATTRIBUTE], row]
        if rank <= node[CUT]:
            node[BELOW] = max(node[BELOW], rank)
        else:
            node[ABOVE] = min(node[ABOVE], rank)
