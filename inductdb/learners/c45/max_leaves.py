"""The `max_leaves` option, which cuts a pruned tree back to the one of that size with the fewest estimated errors."""

from bisect import bisect_right
from dataclasses import replace

from inductdb.learners.c45.decoding import Decoder
from inductdb.learners.c45.traversal import FIRST_CHILD, N_CHILDREN, TreeArrays
from inductdb.learners.common.pruning import Prunable
from inductdb.models import Node


def prune_to_size(decoder: Decoder, max_leaves: int) -> Node:
    tree = decoder.tree
    prunable = _to_prunable(tree, 0)

    def decode_with(n_leaves: int) -> Node:
        nodes, inner_nodes = tree.nodes[: tree.n_nodes[0]].copy(), list(prunable.inner_nodes(n_leaves))
        nodes[:, N_CHILDREN] = 0
        nodes[inner_nodes, N_CHILDREN] = tree.nodes[inner_nodes, N_CHILDREN]
        return replace(decoder, tree=tree._replace(nodes=nodes)).decode()

    def decoded_leaves(n_leaves: int) -> int:
        return sum(node.decides for node in decode_with(n_leaves).walk())

    # Decoding joins sibling leaves of one class, so a tree with more than `max_leaves` leaves may still fit.
    return decode_with(bisect_right(range(1, len(prunable.errors) + 1), max_leaves, key=decoded_leaves))


def _to_prunable(tree: TreeArrays, index: int) -> Prunable[int]:
    first, n_children = tree.nodes[index, FIRST_CHILD], tree.nodes[index, N_CHILDREN]
    children = [_to_prunable(tree, child) for child in range(first, first + n_children)]
    return Prunable(index, tree.leaf_errors[index], children, len(tree.nodes))
