"""ALTER MODEL: one edit, stored as a new version."""

from collections.abc import Callable
from dataclasses import replace

from inductdb import limits
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Classifier, Condition, Node, RuleFamily, Test, Tree, Value
from inductdb.models.cells import cells_of
from inductdb.operators.binding import counted_on, training_rows
from inductdb.operators.context import Context, Outcome, whole
from inductdb.operators.sources import recorded_source
from inductdb.operators.storing import provenance_of, store
from inductdb.operators.written import Vocabulary, checked_family


def alter_model(node: nodes.AlterModel, context: Context) -> Outcome:
    edit = node.edit
    stored, model = context.classifier(node.model, "rules" if isinstance(edit, nodes.RuleEdit) else "tree")
    context.require_writable()
    source = recorded_source(stored, context)
    vocabulary = Vocabulary(model.attributes, model.target, source, source.title if source else stored.name, context)
    if isinstance(edit, nodes.RuleEdit):
        edited: Classifier = checked_family(vocabulary, _edited_rules(model, edit, vocabulary), context)
    else:
        root = _edited_tree(model, edit, vocabulary)
        edited = Tree.of(vocabulary.attributes, vocabulary.target, root)
    edited = edited.widened()
    if rows := training_rows(edited, source, context):
        edited = counted_on(edited, rows, context)
    elif isinstance(edit, nodes.SplitNode):
        raise Error(f"SPLIT NODE needs the rows of {stored.provenance.source}, which is gone", edit.place.at)
    else:
        context.notice(f"the source of {stored} is gone, so nothing is recounted; counts that changed are NULL")
    if isinstance(edit, nodes.SplitNode):
        edited = _with_majorities(edited, whole(edit.place, "", 1, limits.LEAVES * 2))
    provenance = provenance_of(edited, "alter", {}, context, source=source if rows else None, parent=stored)
    return store(node.alias.text if node.alias else stored.name, edited, provenance, context)


def _edited_rules(family: Classifier, edit: nodes.RuleEdit, vocabulary: Vocabulary) -> list[Node]:
    """The new rules. Those whose rows may have changed have lost their counts."""
    assert isinstance(family, RuleFamily)
    rules = list(family.rules)
    conditional = len(rules) - (not rules[-1].condition)  # all but the ELSE
    match edit:
        case nodes.SetElse(label=label):
            at, removed, added = (
                conditional,
                len(rules) - conditional,
                [Node((), vocabulary.label(label))] if label else [],
            )
        case nodes.AddRule(place=place, rule=rule):
            at = whole(place, "the place of a new rule", 1, len(rules) + 1, conditional + 1) - 1
            removed, added = 0, [vocabulary.rule(rule)]
        case _:
            at, removed = whole(edit.place, "the rule's number", 1, len(rules)) - 1, 1
            added = [vocabulary.rule(edit.rule)] if isinstance(edit, nodes.SetRule) else []
    old, later = rules[at : at + removed], rules[at + removed :]
    if old and added and old[0].condition == added[0].condition:
        return [*rules[:at], replace(old[0], label=added[0].label), *later]
    if not (at or added or later):
        raise Error("that would leave no rule at all; DROP MODEL removes the model")
    changed = [each.condition for each in (*old, *added)]
    cells = cells_of([*changed, *(each.condition for each in later)], vocabulary.attributes).values()

    def overlaps(rule: Node) -> bool:
        return any(all(each.mask(rule.condition + other) for each in cells) for other in changed)

    return [*rules[:at], *added, *(replace(rule, counts=None) if overlaps(rule) else rule for rule in later)]


def _edited_tree(tree: Classifier, edit: nodes.TreeEdit, vocabulary: Vocabulary) -> Node:
    all_nodes = list(tree.root.walk())
    node = all_nodes[whole(edit.place, "the node's number", 1, len(all_nodes)) - 1]
    leaf = replace(node, children=(), scores=(), shares=None)
    match edit:
        case nodes.SetNode(label=label):
            new = replace(leaf, label=vocabulary.label(label))
        case nodes.PruneNode():
            if not node.children:
                raise Error(f"node {node.number} is a leaf already", edit.place.at)
            new = replace(leaf, label=_majority(tree, node))
        case nodes.SplitNode(test=test):
            if node.children:
                raise Error(f"node {node.number} is no leaf; PRUNE NODE {node.number} first", edit.place.at)
            if node.number not in (each.number for each in tree.root.walk(limits.TREE_DEPTH - 1)):
                raise Error(f"a tree is at most {limits.TREE_DEPTH} levels deep", edit.place.at)
            sides = _sides(vocabulary.test(test), vocabulary)
            if len(sides) < 2:
                raise Error("this test parts nothing", test.summands[0][1].at)
            new = replace(leaf, children=tuple(Node(side, node.label) for side in sides))
    return _changed(tree.root, node.number, lambda _: new)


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


def _majority(tree: Classifier, node: Node) -> Value | None:
    if not node.counts or not any(node.counts):
        return node.label
    weighed = [rows * weight for rows, weight in zip(node.counts, tree.target.weights, strict=True)]
    return tree.target.values[weighed.index(max(weighed))]


def _with_majorities(tree: Classifier, number: int) -> Classifier:
    def relabelled(node: Node) -> Node:
        return replace(node, children=tuple(replace(child, label=_majority(tree, child)) for child in node.children))

    return replace(tree, root=_changed(tree.root, number, relabelled))
