"""The edits that ALTER MODEL makes to a tree."""

from collections.abc import Callable
from dataclasses import replace

from inductdb import limits
from inductdb.binding.literals import bind_whole_number
from inductdb.binding.rule_binder import RuleBinder
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Condition, FirstMatch, Node, Test, Value
from inductdb.models.cells import cells_of


@nodes.node
class PruneNode:
    place: nodes.Literal


@nodes.node
class SetNode:
    place: nodes.Literal
    label: nodes.Literal


@nodes.node
class SplitNode:
    place: nodes.Literal
    test: nodes.Test


TreeEdit = PruneNode | SetNode | SplitNode


def edit_root(tree: FirstMatch, edit: TreeEdit, binder: RuleBinder) -> Node:
    """Return the root after an edit. The nodes that the edit has made have no number yet."""
    all_nodes = list(tree.root.walk())
    node = all_nodes[bind_whole_number(edit.place, "the node's number", 1, len(all_nodes)) - 1]
    leaf = replace(node, number=0, children=(), scores=(), shares=None)
    match edit:
        case SetNode(label=label):
            new_node = replace(leaf, label=binder.label(label))
        case PruneNode():
            if not node.children:
                raise Error(f"node {node.number} is a leaf already", edit.place.at)
            new_node = replace(leaf, label=_best_answer(tree, node))
        case SplitNode(test=test):
            if node.children:
                raise Error(f"node {node.number} is no leaf; PRUNE NODE {node.number} first", edit.place.at)
            if node.number not in (shallow_node.number for shallow_node in tree.root.walk(limits.TREE_DEPTH - 1)):
                raise Error(f"a tree is at most {limits.TREE_DEPTH} levels deep", edit.place.at)
            condition = binder.condition((test,))
            branches = _branch_conditions(condition[0], binder) if len(condition) == 1 else []
            if len(branches) < 2:
                raise Error("this test parts nothing", test.summands[0][1].at)
            new_node = replace(leaf, children=tuple(Node(branch, node.label) for branch in branches))
    return _replace_node(tree.root, node.number, lambda _: new_node)


def label_children(tree: FirstMatch, number: int) -> FirstMatch:
    """Return the tree with each child of one node given the best answer for its rows."""

    def relabel(node: Node) -> Node:
        return replace(node, children=tuple(replace(child, label=_best_answer(tree, child)) for child in node.children))

    return replace(tree, root=_replace_node(tree.root, number, relabel))


def _branch_conditions(test: Test, binder: RuleBinder) -> list[Condition]:
    """Return the conditions of a split's branches: the test, and one or two for the values that fail it."""
    cells = cells_of([(test,)], binder.attributes)[test.term]
    passing = cells.mask((test,))  # a bit for each range or value of the term, the lowest first
    failing = cells.everything & ~passing
    masks = [failing]
    if test.operator == "BETWEEN" and passing & cells.present:
        below = (passing & -passing) - 1  # all bits below the lowest one that passes
        masks = [failing & below, failing & ~below]
    return [(test,), *(cells.condition(mask) for mask in masks if mask)] if passing else []


def _replace_node(node: Node, number: int, change: Callable[[Node], Node]) -> Node:
    if node.number == number:
        return change(node)
    return replace(node, children=tuple(_replace_node(child, number, change) for child in node.children))


def _best_answer(tree: FirstMatch, node: Node) -> Value | None:
    """Return the majority class or the mean of a node's rows, or its present answer if it has no rows."""
    return tree.target.best_answer(node.counts) if node.counts and tree.target.total(node.counts) else node.label
