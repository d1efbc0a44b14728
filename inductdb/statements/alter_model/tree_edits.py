"""ALTER MODEL's edits of a tree."""

from collections.abc import Callable
from dataclasses import replace

from inductdb import limits
from inductdb.binding.literals import whole_number
from inductdb.binding.vocabulary import Vocabulary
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


def edited_root(tree: FirstMatch, edit: TreeEdit, vocabulary: Vocabulary) -> Node:
    """The new root. The nodes that the edit has made have no number yet."""
    all_nodes = list(tree.root.walk())
    node = all_nodes[whole_number(edit.place, "the node's number", 1, len(all_nodes)) - 1]
    leaf = replace(node, number=0, children=(), scores=(), shares=None)
    match edit:
        case SetNode(label=label):
            new = replace(leaf, label=vocabulary.label(label))
        case PruneNode():
            if not node.children:
                raise Error(f"node {node.number} is a leaf already", edit.place.at)
            new = replace(leaf, label=_majority(tree, node))
        case SplitNode(test=test):
            if node.children:
                raise Error(f"node {node.number} is no leaf; PRUNE NODE {node.number} first", edit.place.at)
            if node.number not in (each.number for each in tree.root.walk(limits.TREE_DEPTH - 1)):
                raise Error(f"a tree is at most {limits.TREE_DEPTH} levels deep", edit.place.at)
            condition = vocabulary.condition((test,))
            sides = _sides(condition[0], vocabulary) if len(condition) == 1 else []
            if len(sides) < 2:
                raise Error("this test parts nothing", test.summands[0][1].at)
            new = replace(leaf, children=tuple(Node(side, node.label) for side in sides))
    return _changed(tree.root, node.number, lambda _: new)


def with_majorities(tree: FirstMatch, number: int) -> FirstMatch:
    """The tree with the children of one node given the main class of their rows."""

    def relabelled(node: Node) -> Node:
        return replace(node, children=tuple(replace(child, label=_majority(tree, child)) for child in node.children))

    return replace(tree, root=_changed(tree.root, number, relabelled))


def _sides(test: Test, vocabulary: Vocabulary) -> list[Condition]:
    """The test, and branches for all that fails it."""
    cells = cells_of([(test,)], vocabulary.attributes)[test.term]
    passing = cells.mask((test,))
    failing = cells.everything & ~passing
    parts = [failing]
    if test.operator == "BETWEEN" and passing & cells.present:
        below = (passing & -passing) - 1
        parts = [failing & below, failing & ~below]
    return [(test,), *(cells.condition(part) for part in parts if part)] if passing else []


def _changed(node: Node, number: int, change: Callable[[Node], Node]) -> Node:
    if node.number == number:
        return change(node)
    return replace(node, children=tuple(_changed(child, number, change) for child in node.children))


def _majority(tree: FirstMatch, node: Node) -> Value | None:
    return tree.target.best_answer(node.counts) if node.counts and tree.target.total(node.counts) else node.label
