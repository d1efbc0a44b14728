"""The edits that ALTER MODEL makes to a tree."""

from collections.abc import Callable
from dataclasses import replace

from inductdb import limits
from inductdb.binding.literals import bind_whole_number
from inductdb.binding.rule_binder import RuleBinder
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Condition, FirstMatch, Node, Test
from inductdb.models.cells import Cells
from inductdb.models.conditions import RANGE_OPERATORS
from inductdb.sql_text import Value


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
            new_node = leaf
        case SplitNode(test=test):
            if node.children:
                raise Error(f"node {node.number} is no leaf; PRUNE NODE {node.number} first", edit.place.at)
            if node.number not in (shallow_node.number for shallow_node in tree.root.walk(limits.TREE_DEPTH - 1)):
                raise Error(f"a tree is at most {limits.TREE_DEPTH} levels deep", edit.place.at)
            branches = _branch_conditions(binder.condition((test,)), binder)
            if len(branches) < 2:
                raise Error("this test parts nothing", test.summands[0][1].at)
            new_node = replace(leaf, children=tuple(Node(branch, node.label) for branch in branches))
    return _replace_node(tree.root, node.number, lambda _: new_node)


def label_new_leaves(tree: FirstMatch, number: int) -> FirstMatch:
    """Return the tree with the best answer for its rows at a pruned node, or at each child of a split one."""

    def relabel(node: Node) -> Node:
        if node.children:
            return replace(node, children=tuple(map(relabel, node.children)))
        return replace(node, label=_best_answer(tree, node))

    return replace(tree, root=_replace_node(tree.root, number, relabel))


def _branch_conditions(condition: Condition, binder: RuleBinder) -> list[Condition]:
    """Return the conditions of a split's branches: the condition, and one or two for the values that fail it.

    The special codes are in no range, so beside a range they get a branch of their own.
    """
    if not condition:
        return []
    term = condition[0].term
    attribute = next((attribute for attribute in binder.attributes if attribute.name == term.column), None)
    is_range = any(test.operator in RANGE_OPERATORS for test in condition)
    codes = attribute.special if attribute and is_range else ()
    cells = Cells(term, attribute, (*condition, Test(term, "IN", codes)))
    passing = cells.mask(condition)  # a bit for each range or value of the term, the lowest first
    of_codes = cells.mask_of_values(codes)
    failing = cells.everything & ~passing & ~of_codes
    masks = [failing]
    if is_range and not cells.nominal and (condition[0].operator == "BETWEEN" or not cells.is_expressible(failing)):
        below = (passing & -passing) - 1  # all bits below the lowest one that passes
        masks = [failing & below, failing & ~below] if passing & cells.present else masks
    return [condition, *(cells.condition(mask) for mask in (*masks, of_codes) if mask)] if passing else []


def _replace_node(node: Node, number: int, change: Callable[[Node], Node]) -> Node:
    if node.number == number:
        return change(node)
    return replace(node, children=tuple(_replace_node(child, number, change) for child in node.children))


def _best_answer(tree: FirstMatch, node: Node) -> Value | None:
    """Return the majority class or the mean of a node's rows, or its present answer if it has no rows."""
    return tree.target.best_answer(node.counts) if node.counts and tree.target.total(node.counts) else node.label
