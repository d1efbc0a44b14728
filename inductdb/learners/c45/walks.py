"""C4.5's two depth-first walks over the tree. The first grows it, and the second prunes it.

Each walk resumes from the frame at `depth`. It returns the depth at which it paused, or -1 when it has finished.
"""

from inductdb.arrays import Ints
from inductdb.jit import inlined, kernel
from inductdb.learners.c45 import tuning
from inductdb.learners.c45.gains import best_test
from inductdb.learners.c45.pruning import Confidence, errors_if_raised, estimated_errors
from inductdb.learners.c45.training import RANK_SHIFT, RankedData, sort_keys
from inductdb.learners.c45.traversal import (
    ATTRIBUTE,
    CUT,
    FIRST_CHILD,
    LABEL,
    N_CHILDREN,
    NEXT_CHILD,
    NO_LABEL,
    NODE,
    RANK,
    RANK_ABOVE,
    RANK_BELOW,
    START,
    STOP,
    UNVISITED,
    NodeStack,
    TreeArrays,
    assign_branches,
    count_classes,
    descend,
)

_ROWS_BETWEEN_CHECKS = 2_000_000  # compiled code ignores Ctrl-C, so it returns to Python this often


@kernel
def grow(data: RankedData, tree: TreeArrays, stack: NodeStack, depth: int, max_depth: int) -> int:
    """Split nodes on the way down. On the way up, undo each split that does not lower the training errors."""
    rows_seen = 0
    while depth >= 0 and rows_seen < _ROWS_BETWEEN_CHECKS:
        frame = stack.frames[depth]
        index, node = frame[NODE], tree.nodes[frame[NODE]]
        rows_seen += frame[STOP] - frame[START]
        if frame[NEXT_CHILD] == UNVISITED:
            _score_as_leaf(data, tree, stack, frame)
            is_impure = tree.errors[index] >= tuning.EPSILON
            if is_impure and tree.weights[index] >= 2 * data.min_branch_rows and depth < max_depth:
                _split(data, tree, stack, frame)
            assign_branches(data, tree, stack, frame)
        elif frame[NEXT_CHILD] < node[N_CHILDREN]:
            descend(tree, stack, depth)
            depth += 1
        else:
            subtree_errors = tree.errors[node[FIRST_CHILD] : node[FIRST_CHILD] + node[N_CHILDREN]].sum()
            if not node[N_CHILDREN] or tree.errors[index] <= subtree_errors + tuning.EPSILON:
                node[N_CHILDREN] = 0
            else:
                tree.errors[index] = subtree_errors
            depth -= 1
    return depth


@kernel
def prune(data: RankedData, tree: TreeArrays, stack: NodeStack, depth: int, confidence: Confidence) -> int:
    """On the way up, replace each subtree by a leaf, or by its heaviest branch, if that is estimated to do as well."""
    rows_seen = 0
    while depth >= 0 and rows_seen < _ROWS_BETWEEN_CHECKS:
        frame = stack.frames[depth]
        index, node = frame[NODE], tree.nodes[frame[NODE]]
        rows_seen += frame[STOP] - frame[START]
        if frame[NEXT_CHILD] == UNVISITED:
            _score_as_leaf(data, tree, stack, frame)
            leaf_errors = estimated_errors(confidence, tree.weights[index], tree.errors[index])
            tree.errors[index] = tree.leaf_errors[index] = leaf_errors
            assign_branches(data, tree, stack, frame)
            _find_gap(data, node, stack.rows[frame[START] : frame[STOP]])
        elif frame[NEXT_CHILD] < node[N_CHILDREN]:
            descend(tree, stack, depth)
            depth += 1
        elif not node[N_CHILDREN]:
            depth -= 1
        else:
            first, stop = node[FIRST_CHILD], node[FIRST_CHILD] + node[N_CHILDREN]
            heaviest = first + tree.weights[first:stop].argmax()
            subtree_errors = tree.errors[first:stop].sum()
            raised_errors = errors_if_raised(data, tree, stack, confidence, depth, heaviest)
            if tree.errors[index] <= min(subtree_errors, raised_errors) + tuning.PRUNING_SLACK:
                node[N_CHILDREN] = 0
                depth -= 1
            elif raised_errors <= subtree_errors + tuning.PRUNING_SLACK:
                for field in (ATTRIBUTE, FIRST_CHILD, N_CHILDREN, CUT):
                    node[field] = tree.nodes[heaviest, field]
                frame[NEXT_CHILD] = UNVISITED  # the raised subtree has new rows, so it is pruned again
            else:
                tree.errors[index] = subtree_errors
                depth -= 1
    return depth


@inlined
def _score_as_leaf(data: RankedData, tree: TreeArrays, stack: NodeStack, frame: Ints) -> None:
    """Set the weight, the training errors and the class of a frame's node."""
    index = frame[NODE]
    tree.weights[index], tree.errors[index] = count_classes(data, stack, frame)
    tree.nodes[index, LABEL] = stack.class_totals.argmax() if tree.weights[index] > 0 else NO_LABEL


@inlined
def _split(data: RankedData, tree: TreeArrays, stack: NodeStack, frame: Ints) -> None:
    """Give a frame's node its best test, if any, with two children or one for each nominal value among its rows."""
    rows, weights = stack.rows[frame[START] : frame[STOP]], stack.weights[frame[START] : frame[STOP]]
    attribute, cut = best_test(data, rows, weights)
    first, n_children = tree.n_nodes[0], 2
    if attribute < 0 or first + min(data.n_ranks[attribute], len(rows)) > len(tree.nodes):
        return
    if data.nominal[attribute]:
        n_children, last_rank = 0, -1
        for key in data.keys[: sort_keys(data, attribute, rows)]:
            if key >> RANK_SHIFT != last_rank:
                last_rank = key >> RANK_SHIFT
                tree.nodes[first + n_children, RANK] = last_rank
                n_children += 1
    node = tree.nodes[frame[NODE]]
    node[ATTRIBUTE], node[CUT], node[FIRST_CHILD], node[N_CHILDREN] = attribute, cut, first, n_children
    tree.n_nodes[0] += n_children


@inlined
def _find_gap(data: RankedData, node: Ints, rows: Ints) -> None:
    """Set a node's RANK_BELOW and RANK_ABOVE from its rows. Its threshold may lie anywhere between those two."""
    if not node[N_CHILDREN]:
        return
    node[RANK_BELOW], node[RANK_ABOVE] = 0, data.n_ranks[node[ATTRIBUTE]] - 1
    for row in rows:
        rank = data.ranks[node[ATTRIBUTE], row]
        if rank <= node[CUT]:
            node[RANK_BELOW] = max(node[RANK_BELOW], rank)
        else:
            node[RANK_ABOVE] = min(node[RANK_ABOVE], rank)
