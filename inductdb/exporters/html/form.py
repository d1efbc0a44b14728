"""The form that tries one case. It runs the JavaScript export, so no condition is evaluated by code of the page."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from inductdb.exporters.html.intervals import bins_of
from inductdb.exporters.html.numbers import estimate
from inductdb.exporters.javascript import JavaScript
from inductdb.models import (
    Attribute,
    Discretization,
    Domain,
    FirstMatch,
    Line,
    Node,
    Predictor,
    Quantity,
    Scorecard,
    Stored,
    Summary,
    Task,
    Value,
    condition_text,
    plain,
)

_INPUTS = {
    Domain.INTEGER: "number",
    Domain.REAL: "number",
    Domain.DATE: "date",
    Domain.TIMESTAMP: "datetime-local",
    Domain.INSTANT: "datetime-local",
    Domain.TIME: "time",
}


class Field(NamedTuple):
    name: str
    input: str  # its type in HTML; but a number is typed as text, since a browser would drop the comma of 0,3
    choices: list[str]  # if it is picked from a list
    other: str | None  # a text that is none of them
    type: str  # in SQL
    is_required: bool


class Form(NamedTuple):
    script: str  # the template that shows what the code gives
    code: str
    fields: list[Field]
    parts: object  # what that template knows of each, as JSON


def deciding(stored: Stored[FirstMatch]) -> Form:
    """The code is that of the model with each answer replaced by the number of the node at which a row stops.

    It has no REQUIRES, so that the path so far shows which fields to ask for. The form itself insists on those.
    """
    model = stored.model

    def numbering(node: Node) -> Node:
        stop = Node((), node.number, number=node.number)
        if not node.children:
            return replace(stop, condition=node.condition)
        return replace(node, children=(*map(numbering, node.children), stop))

    numbered = replace(model, root=numbering(model.root), required=())
    places = {name: place for place, name in enumerate(model.inputs)}
    parents = {child.number: node.number for node in model.root.walk() for child in node.children}
    parts = {
        node.number: {
            "parent": parents.get(node.number),
            "children": [child.number for child in node.children],
            "fields": [places[name] for test in node.condition for name in test.term.columns],
            "condition": condition_text(node.condition) if node.condition else "otherwise",
            "answer": _answer(node.label, model.target) if node.label is not None and node.decides else None,
        }
        for node in model.root.walk()
    }
    code = JavaScript(replace(stored, model=numbered)).deciding(numbered)
    return Form("forms/deciding.js", _inert(code), _fields(model, stored.summaries), parts)


def adding(stored: Stored[Scorecard]) -> Form:
    card = stored.model
    parts = ["START", *(line.subject for line in card.lines[1:])]
    lenient = card.requiring(())  # the form itself insists on the required fields
    code = JavaScript(replace(stored, model=lenient)).adding(lenient)
    return Form("forms/adding.js", _inert(code), _fields(card, stored.summaries), parts)


def binning(stored: Stored[Discretization]) -> Form:
    """The code is that of a card with a point for each interval that holds the case."""
    bins = bins_of(stored.model).values()
    lines = Line(0.0), *(Line(1.0, each.condition) for each in bins)
    card = Scorecard(stored.model.attributes, Quantity.of(Attribute("intervals", "DOUBLE"), 0, 0, 0), lines)
    code = JavaScript(Stored(stored.name, stored.version, card, stored.provenance, stored.spec)).adding(card)
    parts = [None, *((each.column, each.interval and str(each.interval)) for each in bins)]
    return Form("forms/binning.js", _inert(code), _fields(card, ()), parts)


def _answer(label: Value, target: Task) -> str:
    return estimate(float(str(label)), target) if target.predicts_number else plain(label)


def _inert(code: str) -> str:
    """Code that cannot end its script element. Such text stands only in its comments and strings."""
    return re.sub(r"<(?=/?script|!--)", r"\\u003c", code, flags=re.IGNORECASE)


def _fields(model: Predictor, summaries: Sequence[Summary]) -> list[Field]:
    known: dict[str | None, list[Value]] = defaultdict(list)
    for test in model.tests:
        known[test.term.column] += test.operands
    for summary in summaries:
        known[summary.attribute] += summary.values or ()
    return [
        _field(attribute, known[name], is_required=name in model.required) for name, attribute in model.inputs.items()
    ]


def _field(attribute: Attribute, known: list[Value], *, is_required: bool) -> Field:
    domain, values = attribute.domain, {*attribute.values, *known}
    is_listed = domain is Domain.TEXT and attribute.nominal
    choices = ["false", "true"] if domain is Domain.BOOLEAN else sorted(map(plain, values)) if is_listed else []
    other = "x" * (max(map(len, choices)) + 1) if choices and is_listed else None
    return Field(attribute.name, _INPUTS.get(domain, "text"), choices, other, attribute.type, is_required)
