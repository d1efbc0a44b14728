"""A pruned tree cut back to `max_leaves`, with the least estimated errors."""

from bisect import bisect_right
from dataclasses import replace

from inductdb.learners.c45.decoding import Decoder
from inductdb.learners.c45.traversal import CHILDREN, FIRST, TreeArrays
from inductdb.learners.common.pruning import Prunable
from inductdb.models import Node


def bounded(decoder: Decoder, max_leaves: int) -> Node:
    tree = decoder.tree
    prunable = _prunable(tree, 0)

    def cut_back(leaves: int) -> Node:
        nodes, forks = tree.nodes[: tree.size[0]].copy(), list(prunable.forks(leaves))
        nodes[:, CHILDREN] = 0
        nodes[forks, CHILDREN] = tree.nodes[forks, CHILDREN]
        return replace(decoder, tree=tree._replace(nodes=nodes)).subtree()

    def joined_leaves(leaves: int) -> int:
        return sum(node.decides for node in cut_back(leaves).walk())

    # Leaves of one class join when they are decoded, so a tree may fit that has more before.
    return cut_back(bisect_right(range(1, len(prunable.errors) + 1), max_leaves, key=joined_leaves))


def _prunable(tree: TreeArrays, at: int) -> Prunable[int]:
    first, count = tree.nodes[at, FIRST], tree.nodes[at, CHILDREN]
    children = [_prunable(tree, child) for child in range(first, first + count)]
    return Prunable(at, tree.leaf_errors[at], children, len(tree.nodes))
