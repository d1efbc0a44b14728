"""A model as PMML 4.4. Its outputs are named as PREDICT's columns are."""

import sys
from collections.abc import Iterator
from xml.etree.ElementTree import Element, indent, tostring

from inductdb.exporters.heading import heading
from inductdb.exporters.pmml.elements import applied, element, reference
from inductdb.exporters.pmml.fields import DATA_TYPES, Fields
from inductdb.exporters.pmml.predicates import predicate
from inductdb.models import Domain, FirstMatch, Line, Node, Predictor, Scorecard, Stored, Term, Test
from inductdb.models.adding import REASONS
from inductdb.models.questions import Question
from inductdb.wording import one_line

_NUMBER = {"optype": "continuous", "dataType": "double"}
_WORD = {"optype": "categorical", "dataType": "string"}


def tree_model(stored: Stored[FirstMatch]) -> str:
    """A list is a tree of one level, since a row takes the first branch that is true. A RuleSetModel would do for
    classes only."""
    model, fields = stored.model, Fields(stored.model)
    question = model.target
    prediction, rule = fields.new("prediction"), fields.new("rule")
    outputs = [_output(prediction, "predictedValue", _answer_type(question)), _output(rule, "entityId", _WORD)]
    if question.is_estimated:
        target = element("DataField", name=fields.new(question.noun), **_NUMBER)
    else:
        if not lacking_confidence(model):
            outputs.append(_output(fields.new("confidence"), "confidence", _NUMBER))
        classes = (element("Value", value=each) for each in question.values)
        target = element("DataField", *classes, name=question.name, **_answer_type(question))
    root = next(_nodes(model.root, question, fields), element("Node", element("False")))
    tree = element(
        "TreeModel",
        fields.schema(target),
        element("Output", *outputs),
        *fields.transformations(),
        root,
        modelName=one_line(str(stored)),
        functionName="regression" if question.is_estimated else "classification",
        missingValueStrategy="none",
        noTrueChildStrategy="returnNullPrediction",
    )
    return _document(stored, fields.dictionary(target), tree)


def lacking_confidence(model: FirstMatch) -> list[int]:
    """The rules or leaves whose confidence is NULL. An evaluator would give 0 for it, or an error."""
    question = model.target
    return [leaf.number for leaf in model.leaves for name in question.details if question.detail(name, leaf) is None]


def scorecard(stored: Stored[Scorecard]) -> str:
    """Each line is a characteristic, and its number a reason code."""
    card, fields = stored.model, Fields(stored.model)
    prediction, points = fields.new("prediction"), fields.new("points")
    estimate = _estimate(card, reference(points))
    outputs = [_output(points, "predictedValue", _NUMBER), _output(prediction, "transformedValue", _NUMBER, estimate)]
    for rank in range(1, REASONS + 1):
        outputs.append(
            element("OutputField", name=fields.new(f"reason_{rank}"), feature="reasonCode", rank=rank, **_WORD)
        )
    target = element("DataField", name=fields.new("score"), **_NUMBER)
    lines = card.lines[1:] or [Line(0.0)]  # PMML needs one
    characteristics = [_characteristic(number, line, fields) for number, line in enumerate(lines, 1)]
    model = element(
        "Scorecard",
        fields.schema(target),
        element("Output", *outputs),
        *fields.transformations(),
        element("Characteristics", *characteristics),
        modelName=one_line(str(stored)),
        functionName="regression",
        initialScore=card.lines[0].points,
        useReasonCodes=True,
        reasonCodeAlgorithm="pointsAbove",
        baselineScore=sys.float_info.min,  # just above 0, or a line that adds nothing would be a reason
        baselineMethod="other",
    )
    return _document(stored, fields.dictionary(target), model)


def _document(stored: Stored[Predictor], dictionary: Element, model: Element) -> str:
    notes = (element("Annotation", text=line.strip()) for line in heading(stored, "") if line)
    header = element("Header", element("Application", name="inductdb"), *notes)
    document = element("PMML", header, dictionary, model, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, encoding="unicode")}\n'


def _output(name: str, feature: str, kind: dict[str, str], *expression: Element) -> Element:
    return element("OutputField", *expression, name=name, feature=feature, **kind)


def _answer_type(question: Question) -> dict[str, str]:
    if question.is_estimated:
        return _NUMBER
    if question.domain in (Domain.BOOLEAN, Domain.REAL):
        return _WORD | {"dataType": DATA_TYPES[question.domain]}
    are_integers = all(isinstance(each, int) and abs(each) < 2**31 for each in question.values)
    return _WORD | {"dataType": "integer"} if are_integers else _WORD


def _nodes(node: Node, question: Question, fields: Fields) -> Iterator[Element]:
    """A node, unless it leads to no answer: a row that no branch takes is unknown as it is."""
    children = [each for child in node.children for each in _nodes(child, question, fields)]
    if children or node.decides:
        rows = None if node.counts is None else question.total(node.counts)
        below = children or _distribution(node, question)
        score = node.label if node.decides else None
        yield element("Node", predicate(node.condition, fields), *below, id=node.number, score=score, recordCount=rows)


def _distribution(leaf: Node, question: Question) -> list[Element]:
    """The classes of a leaf's training rows or, where it has none, their shares by the rules."""
    if (confidence := question.detail("confidence", leaf)) is None:
        return []
    if leaf.counts and any(leaf.counts):
        figures = [{"recordCount": rows} for rows in leaf.counts]
    else:
        figures = [{"recordCount": 0, "probability": share} for share in leaf.shares or ()]
    return [
        element("ScoreDistribution", value=label, **own, confidence=confidence if label == leaf.label else None)
        for label, own in zip(question.values, figures, strict=True)
        if label == leaf.label or any(own.values())
    ]


def _characteristic(number: int, line: Line, fields: Fields) -> Element:
    if line.slope:
        column, low, high = line.slope
        amount = applied("*", line.points, applied("-", applied("min", reference(column), high), low))
        above = predicate((Test(Term.of(column), ">", (low,)),), fields)
        adding = element("Attribute", above, element("ComplexPartialScore", amount))
    else:
        adding = element("Attribute", predicate(line.condition, fields), partialScore=line.points)
    otherwise = element("Attribute", element("True"), partialScore=0)
    return element("Characteristic", adding, otherwise, name=f"line {number}", reasonCode=number)


def _estimate(card: Scorecard, points: Element) -> Element:
    if not (doubling := card.target.points_to_double):
        return points
    return applied("/", 1.0, applied("+", 1.0, applied("pow", 2.0, applied("/", points, -doubling))))
