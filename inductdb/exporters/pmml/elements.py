"""Values, expressions and other elements as PMML spells them."""

import math
import re
from datetime import date, datetime, time
from xml.etree.ElementTree import Element

from inductdb.errors import Error
from inductdb.models import Value, literal
from inductdb.models.spelling import plain
from inductdb.wording import visible

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def spelt(value: Value) -> str:
    if isinstance(value, float) and math.isinf(value):
        return "-" * (value < 0) + "INF"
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


def applied(function: str, *arguments: Element | float) -> Element:
    """A result that is no number, such as the sum of opposite infinities, is missing."""
    constants = (
        each if isinstance(each, Element) else element("Constant", text=each, dataType="double") for each in arguments
    )
    return element("Apply", *constants, function=function, invalidValueTreatment="asMissing")


def reference(field: str) -> Element:
    return element("FieldRef", field=field)
