"""Builds the form in which a reader of a page tries a case.

The form runs the model's JavaScript export, so the page has no second implementation of conditions.
"""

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
    condition_text,
)
from inductdb.models.card_forms import Sum
from inductdb.sql_text import Value, plain

_INPUT_TYPES = {
    Domain.INTEGER: "number",
    Domain.REAL: "number",
    Domain.DATE: "date",
    Domain.TIMESTAMP: "datetime-local",
    Domain.INSTANT: "datetime-local",
    Domain.TIME: "time",
}


class FormField(NamedTuple):
    """One input of the form. form.js gets it as a JSON array, so the order of these members matters."""

    name: str
    input: str  # its type in HTML; but "number" becomes a text box, since a browser would drop the comma of 0,3
    choices: list[str]  # empty unless it is picked from a list
    unlisted_value: str | None  # text that equals none of the choices, to stand for "any other value"
    type: str  # in SQL
    is_required: bool


class Form(NamedTuple):
    script: str  # the name of the template that shows the result of `code`
    code: str  # the model in JavaScript
    fields: list[FormField]
    parts: object  # what the script needs to know about each part of the model; it is passed as JSON


def first_match_form(stored: Stored[FirstMatch]) -> Form:
    """Return the form for rules or a tree. Its code returns the number of the node at which a row stops.

    The code ignores REQUIRES, so that the path so far can show which fields to ask for. form.js enforces it instead.
    """
    model = stored.model

    def answer_with_number(node: Node) -> Node:
        # A last, unconditional child catches the rows that take no branch of this node.
        stop = Node((), node.number, number=node.number)
        if not node.children:
            return replace(stop, condition=node.condition)
        return replace(node, children=(*map(answer_with_number, node.children), stop))

    numbered = replace(model, root=answer_with_number(model.root), required=())
    field_indexes = {name: index for index, name in enumerate(model.inputs)}
    parents = {child.number: node.number for node in model.root.walk() for child in node.children}
    parts = {
        node.number: {
            "parent": parents.get(node.number),
            "children": [child.number for child in node.children],
            "fields": [field_indexes[name] for test in node.condition for name in test.term.columns],
            "condition": condition_text(node.condition) if node.condition else "otherwise",
            "answer": _format_answer(node.label, model.target) if node.label is not None and node.decides else None,
        }
        for node in model.root.walk()
    }
    code = JavaScript(replace(stored, model=numbered)).first_match_source(numbered)
    return Form("forms/first_match.js", _escape_script(code), _fields(model, stored.summaries), parts)


def scorecard_form(stored: Stored[Scorecard]) -> Form:
    """Return the form for a scorecard."""
    card = stored.model
    parts = ["START", *(line.subject for line in card.lines[1:])]
    code = JavaScript(stored).scorecard_source(card)
    return Form("forms/scorecard.js", _escape_script(code), _fields(card, stored.summaries), parts)


def discretization_form(stored: Stored[Discretization]) -> Form:
    """Return the form for a discretization. Its code is a scorecard with a point for each matching interval."""
    bins = bins_of(stored.model).values()
    lines = Line(0.0), *(Line(1.0, bin_.condition) for bin_ in bins)
    card = Scorecard(stored.model.attributes, Quantity.of(Attribute("intervals", "DOUBLE"), 0, 0, 0), lines, Sum())
    code = JavaScript(Stored(stored.name, stored.version, card, stored.provenance, stored.spec)).scorecard_source(card)
    parts = [None, *((bin_.column, bin_.interval and str(bin_.interval)) for bin_ in bins)]
    return Form("forms/discretization.js", _escape_script(code), _fields(card, ()), parts)


def _format_answer(label: Value, target: Task) -> str:
    return estimate(float(str(label)), target) if target.predicts_number else plain(label)


def _escape_script(code: str) -> str:
    """Return code that cannot end its script element. Such text occurs only in comments and strings, so it is safe."""
    return re.sub(r"<(?=/?script|!--)", r"\\u003c", code, flags=re.IGNORECASE)


def _fields(model: Predictor, summaries: Sequence[Summary]) -> list[FormField]:
    known_values: dict[str | None, list[Value]] = defaultdict(list)
    for test in model.tests:
        known_values[test.term.column] += test.operands
    for summary in summaries:
        known_values[summary.attribute] += summary.values or ()
    return [
        _field(attribute, known_values[name], is_required=name in model.required)
        for name, attribute in model.inputs.items()
    ]


def _field(attribute: Attribute, known_values: list[Value], *, is_required: bool) -> FormField:
    choices, unlisted_value = [], None
    if attribute.domain is Domain.BOOLEAN:
        choices = ["false", "true"]
    elif attribute.domain is Domain.TEXT and attribute.nominal:
        choices = sorted(map(plain, {*attribute.values, *known_values}))
        if choices:
            unlisted_value = "x" * (max(map(len, choices)) + 1)  # longer than every choice
    input_type = _INPUT_TYPES.get(attribute.domain, "text")
    return FormField(attribute.name, input_type, choices, unlisted_value, attribute.type, is_required)
