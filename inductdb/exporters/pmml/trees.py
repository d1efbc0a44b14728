"""Writes rules or a tree as a PMML TreeModel.

A row takes the first branch that is true, so a rule list is a tree of one level. A RuleSetModel suits only classes.
"""

import math
from xml.etree.ElementTree import Element

from inductdb.exporters.pmml.document import intermediate_field, output_field, write_document
from inductdb.exporters.pmml.elements import NUMBER, TEXT, apply, apply_to_all, constant, element, field_ref, if_present
from inductdb.exporters.pmml.fields import Fields
from inductdb.exporters.pmml.predicates import expression, is_present, predicate
from inductdb.models import Domain, FirstMatch, Node, Stored
from inductdb.models.tasks import Task
from inductdb.models.tasks.classification import by_weight
from inductdb.wording import one_line


def tree_model(stored: Stored[FirstMatch]) -> str:
    """Return the PMML document of rules or a tree."""
    model, fields = stored.model, Fields(stored)
    task = model.target
    # The PMML feature and the type of each output.
    results = {"prediction": ("predictedValue", _answer_type(task)), "rule": ("entityId", TEXT)}
    if not task.predicts_number and not leaves_without_confidence(model):
        results["confidence"] = "confidence", NUMBER
    names = {column: fields.reserve_name(column) for column in results}
    root = _node_element(model.root, task, fields)
    if root is None:
        root = element("Node", element("False"))
    if answer_flag := fields.derive_answer_flag(_reaches_answer(model.root, fields)):
        # pypmml does not test the predicate of a root, so this one goes a level below it.
        root = element("Node", element("True"), element("Node", is_present(answer_flag), root, id="answered"), id="all")
        outputs = []
        for column, (feature, field_type) in results.items():
            leaf_result = fields.reserve_name(f"{column} of the leaf")
            passed_on = output_field(names[column], field_type, if_present(answer_flag, field_ref(leaf_result)))
            outputs += [intermediate_field(leaf_result, feature, field_type), passed_on]
    else:
        outputs = [
            element("OutputField", name=names[column], feature=feature, **field_type)
            for column, (feature, field_type) in results.items()
        ]
    if task.predicts_number:
        target = element("DataField", name=fields.reserve_name(task.noun), **NUMBER)
    else:
        classes = (element("Value", value=label) for label in task.values)
        target = element("DataField", *classes, name=task.name, **_answer_type(task))
    tree = element(
        "TreeModel",
        fields.mining_schema(target),
        element("Output", *outputs),
        *fields.local_transformations(),
        root,
        modelName=one_line(str(stored)),
        functionName="regression" if task.predicts_number else "classification",
        missingValueStrategy="none",
        noTrueChildStrategy="returnNullPrediction",
    )
    return write_document(stored, fields.data_dictionary(target), tree)


def leaves_without_confidence(model: FirstMatch) -> list[int]:
    """Return the numbers of the rules or leaves whose confidence is NULL. An evaluator would give 0, or an error."""
    task = model.target
    return [leaf.number for leaf in model.leaves for name in task.details if task.detail(name, leaf) is None]


def _answer_type(task: Task) -> dict[str, str]:
    if task.predicts_number:
        return NUMBER
    if task.domain is Domain.BOOLEAN:
        return TEXT | {"dataType": "boolean"}
    if task.domain is Domain.REAL and not {math.inf, -math.inf} & set(task.values):
        return TEXT | {"dataType": "double"}
    are_integers = all(isinstance(label, int) and abs(label) < 2**31 for label in task.values)
    return TEXT | {"dataType": "integer"} if are_integers else TEXT


def _reaches_answer(node: Node, fields: Fields) -> Element | None:
    """Return an expression for whether a row at this node gets an answer, or None if every row does."""
    if node.decides:
        return None
    branches = [(child.condition, _reaches_answer(child, fields)) for child in node.children]
    if any(not condition and below is None for condition, below in branches):
        return None
    paths = [
        expression(condition, fields) if below is None else apply("and", expression(condition, fields), below)
        for condition, below in branches
    ]
    return apply_to_all("or", paths) if paths else constant(False)


def _node_element(node: Node, task: Task, fields: Fields) -> Element | None:
    """Return a node with its subtree, or None if it leads to no answer. A row that no branch takes gets none anyway."""
    subtrees = [_node_element(child, task, fields) for child in node.children]
    children = [subtree for subtree in subtrees if subtree is not None]
    if not children and not node.decides:
        return None
    n_rows = None if node.counts is None else task.total(node.counts)
    content = children or _score_distribution(node, task)
    score = node.label if node.decides else None
    return element("Node", predicate(node.condition, fields), *content, id=node.number, score=score, recordCount=n_rows)


def _score_distribution(leaf: Node, task: Task) -> list[Element]:
    """Return a leaf's training rows by class or, if it has none, the shares that AQDT estimated from the rules."""
    if (confidence := task.detail("confidence", leaf)) is None:
        return []
    if leaf.counts and any(leaf.counts):
        statistics = [{"recordCount": n_rows} for n_rows in leaf.counts]
        if task.weight_column:  # an evaluator would otherwise take the probabilities from the numbers of rows
            weights = by_weight(leaf.counts)
            for attributes, weight in zip(statistics, weights, strict=True):
                attributes["probability"] = weight / sum(weights)
    else:
        statistics = [{"recordCount": 0, "probability": share} for share in leaf.shares or ()]
    return [
        element("ScoreDistribution", value=label, **attributes, confidence=confidence if label == leaf.label else None)
        for label, attributes in zip(task.values, statistics, strict=True)
        if label == leaf.label or any(attributes.values())
    ]
