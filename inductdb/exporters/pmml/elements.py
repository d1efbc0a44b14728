"""Values, expressions and other elements as PMML spells them."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from xml.etree.ElementTree import Element

from inductdb.errors import Error
from inductdb.models import Value, literal
from inductdb.models.spelling import plain
from inductdb.wording import visible

NUMBER = {"optype": "continuous", "dataType": "double"}
TEXT = {"optype": "categorical", "dataType": "string"}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def spelt(value: Value) -> str:
    if isinstance(value, float):
        return repr(float(value))
    if isinstance(value, date | time):
        return (value.replace(tzinfo=None) if isinstance(value, datetime) else value).isoformat()
    if found := _NOT_IN_XML.search(text := plain(value)):
        raise Error(f"PMML cannot hold the character U+{ord(found[0]):04X}, as in {visible(literal(text[:60]))}")
    return text


def element(tag: str, *children: Element, text: Value | None = None, **attributes: Value | None) -> Element:
    """An attribute that is None is left out."""
    made = Element(tag, {name: spelt(value) for name, value in attributes.items() if value is not None})
    made.extend(children)
    made.text = None if text is None else spelt(text)
    return made


def constant(value: Value) -> Element:
    """Constants are written without escapes, so none may hold a user's text."""
    data_type = "boolean" if isinstance(value, bool) else "string" if isinstance(value, str) else "double"
    return element("Constant", text=value, dataType=data_type)


def applied(function: str, *arguments: Element | Value) -> Element:
    """A result that is no number, such as the sum of opposite infinities, is missing."""
    expressions = (each if isinstance(each, Element) else constant(each) for each in arguments)
    return element("Apply", *expressions, function=function, invalidValueTreatment="asMissing")


def combined(function: str, expressions: Sequence[Element]) -> Element:
    """Apply a function that takes no fewer than two arguments, such as `and`."""
    return applied(function, *expressions) if expressions[1:] else expressions[0]


def if_present(field: str, expression: Element) -> Element:
    """Return an expression that is missing where a field is. Evaluators differ in what functions make of that."""
    return applied("if", applied("isNotMissing", reference(field)), expression)


def reference(field: str) -> Element:
    return element("FieldRef", field=field)
