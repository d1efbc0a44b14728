"""Rules or a tree as PMML's TreeModel."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from inductdb.exporters.pmml.document import document, intermediate, output
from inductdb.exporters.pmml.elements import NUMBER, TEXT, applied, combined, constant, element, if_present, reference
from inductdb.exporters.pmml.fields import Fields
from inductdb.exporters.pmml.predicates import expression, is_present, predicate
from inductdb.models import Domain, FirstMatch, Node, Stored
from inductdb.models.tasks import Task
from inductdb.wording import one_line


def tree_model(stored: Stored[FirstMatch]) -> str:
    """A list is a tree of one level, since a row takes the first branch that is true. A RuleSetModel would do for
    classes only."""
    model, fields = stored.model, Fields(stored)
    task = model.target
    results = {"prediction": ("predictedValue", _answer_type(task)), "rule": ("entityId", TEXT)}
    if not task.predicts_number and not lacking_confidence(model):
        results["confidence"] = "confidence", NUMBER
    names = {wanted: fields.new(wanted) for wanted in results}
    root = next(_nodes(model.root, task, fields), element("Node", element("False")))
    if answered := fields.answered(_reaches_a_leaf(model.root, fields)):
        # pypmml does not test the predicate of a root, so this one goes a level below it.
        root = element("Node", element("True"), element("Node", is_present(answered), root, id="answered"), id="all")
        outputs = []
        for wanted, (feature, kind) in results.items():
            found = fields.new(f"{wanted} of the leaf")
            passed_on = output(names[wanted], kind, if_present(answered, reference(found)))
            outputs += [intermediate(found, feature, kind), passed_on]
    else:
        outputs = [
            element("OutputField", name=names[wanted], feature=feature, **kind)
            for wanted, (feature, kind) in results.items()
        ]
    if task.predicts_number:
        target = element("DataField", name=fields.new(task.noun), **NUMBER)
    else:
        classes = (element("Value", value=each) for each in task.values)
        target = element("DataField", *classes, name=task.name, **_answer_type(task))
    tree = element(
        "TreeModel",
        fields.schema(target),
        element("Output", *outputs),
        *fields.transformations(),
        root,
        modelName=one_line(str(stored)),
        functionName="regression" if task.predicts_number else "classification",
        missingValueStrategy="none",
        noTrueChildStrategy="returnNullPrediction",
    )
    return document(stored, fields.dictionary(target), tree)


def lacking_confidence(model: FirstMatch) -> list[int]:
    """The rules or leaves whose confidence is NULL. An evaluator would give 0 for it, or an error."""
    task = model.target
    return [leaf.number for leaf in model.leaves for name in task.details if task.detail(name, leaf) is None]


def _answer_type(task: Task) -> dict[str, str]:
    if task.predicts_number:
        return NUMBER
    if task.domain is Domain.BOOLEAN:
        return TEXT | {"dataType": "boolean"}
    if task.domain is Domain.REAL and not {math.inf, -math.inf} & set(task.values):
        return TEXT | {"dataType": "double"}
    are_integers = all(isinstance(each, int) and abs(each) < 2**31 for each in task.values)
    return TEXT | {"dataType": "integer"} if are_integers else TEXT


def _reaches_a_leaf(node: Node, fields: Fields) -> Element | None:
    """Return an expression for whether a row at this node gets an answer, or None if every row does."""
    if node.decides:
        return None
    below = [(child.condition, _reaches_a_leaf(child, fields)) for child in node.children]
    if any(not condition and rest is None for condition, rest in below):
        return None
    paths = [
        expression(condition, fields) if rest is None else applied("and", expression(condition, fields), rest)
        for condition, rest in below
    ]
    return combined("or", paths) if paths else constant(False)


def _nodes(node: Node, task: Task, fields: Fields) -> Iterator[Element]:
    """A node, unless it leads to no answer: a row that no branch takes is unknown as it is."""
    children = [each for child in node.children for each in _nodes(child, task, fields)]
    if children or node.decides:
        rows = None if node.counts is None else task.total(node.counts)
        below = children or _distribution(node, task)
        score = node.label if node.decides else None
        yield element("Node", predicate(node.condition, fields), *below, id=node.number, score=score, recordCount=rows)


def _distribution(leaf: Node, task: Task) -> list[Element]:
    """The classes of a leaf's training rows or, where it has none, their shares by the rules."""
    if (confidence := task.detail("confidence", leaf)) is None:
        return []
    if leaf.counts and any(leaf.counts):
        figures = [{"recordCount": rows} for rows in leaf.counts]
    else:
        figures = [{"recordCount": 0, "probability": share} for share in leaf.shares or ()]
    return [
        element("ScoreDistribution", value=label, **own, confidence=confidence if label == leaf.label else None)
        for label, own in zip(task.values, figures, strict=True)
        if label == leaf.label or any(own.values())
    ]
