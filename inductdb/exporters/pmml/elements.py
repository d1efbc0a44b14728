"""Small builders of PMML's values, expressions and other XML elements."""

import ast
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from xml.etree.ElementTree import Element

from inductdb.errors import Error
from inductdb.models.card_forms import Functions
from inductdb.sql_text import Value, literal, plain
from inductdb.wording import escape_controls

# The attributes that declare a field's type.
NUMBER = {"optype": "continuous", "dataType": "double"}
TEXT = {"optype": "categorical", "dataType": "string"}
FUNCTIONS = Functions("pow", "min", "max")
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def format_value(value: Value) -> str:
    """Return a value as the text of an XML attribute or element, or raise an Error if XML cannot hold it."""
    if isinstance(value, float):
        return repr(float(value))
    if isinstance(value, date | time):
        return (value.replace(tzinfo=None) if isinstance(value, datetime) else value).isoformat()
    if illegal := _NOT_IN_XML.search(text := plain(value)):
        raise Error(
            f"PMML cannot hold the character U+{ord(illegal[0]):04X}, as in {escape_controls(literal(text[:60]))}"
        )
    return text


def element(tag: str, *children: Element, text: Value | None = None, **attributes: Value | None) -> Element:
    """Return an XML element. An attribute whose value is None is left out."""
    node = Element(tag, {name: format_value(value) for name, value in attributes.items() if value is not None})
    node.extend(children)
    node.text = None if text is None else format_value(text)
    return node


def constant(value: Value) -> Element:
    """Return a Constant. It is written as CDATA, without escapes, so it must never hold text from the user."""
    if isinstance(value, bool):
        data_type = "boolean"
    elif isinstance(value, str):
        data_type = "string"
    else:
        data_type = "double"
    return element("Constant", text=value, dataType=data_type)


def apply(function: str, *arguments: Element | Value) -> Element:
    """Return a call of a PMML function. An invalid result, such as the sum of opposite infinities, is missing."""
    expressions = (argument if isinstance(argument, Element) else constant(argument) for argument in arguments)
    return element("Apply", *expressions, function=function, invalidValueTreatment="asMissing")


def apply_to_all(function: str, expressions: Sequence[Element]) -> Element:
    """Return a call of a function such as `and`, which needs two or more arguments, or else the one expression."""
    return apply(function, *expressions) if len(expressions) > 1 else expressions[0]


def translate_formula(formula: Callable[[str], str], argument: Element) -> Element:
    """Return the expression for a formula that the models write for SQL and code, given that for its one argument.

    Such a formula has only arithmetic and FUNCTIONS, so Python's parser can read it. Nothing is run.
    """

    def translate(node: ast.expr) -> Element:
        match node:
            case ast.BinOp(left, operator, right):
                return apply(_OPERATORS[type(operator)], translate(left), translate(right))
            case ast.Call(ast.Name(function), arguments):
                return apply(function, *map(translate, arguments))
            case ast.Name():
                return argument
            case ast.UnaryOp(ast.USub(), operand) if not isinstance(operand, ast.Constant):
                return apply("-", 0.0, translate(operand))
        return constant(float(ast.literal_eval(node)))

    return translate(ast.parse(formula("argument"), mode="eval").body)


def if_present(field: str, expression: Element) -> Element:
    """Return an expression that is missing wherever a field is. Evaluators differ in how functions treat that case."""
    return apply("if", apply("isNotMissing", field_ref(field)), expression)


def field_ref(field: str) -> Element:
    return element("FieldRef", field=field)
