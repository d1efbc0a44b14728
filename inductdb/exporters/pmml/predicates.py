"""Conditions as PMML's predicates. As in SQL, a comparison with a missing value is not true."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from inductdb.errors import Error
from inductdb.exporters.pmml.elements import element, spelt
from inductdb.exporters.pmml.fields import Fields
from inductdb.models import Condition, Domain, Test, Value
from inductdb.models.conditions import RANGE_OPERATORS

_OPERATORS = {
    "=": "equal",
    "<>": "notEqual",
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "IS NULL": "isMissing",
    "IS NOT NULL": "isNotMissing",
}


def predicate(condition: Condition, fields: Fields) -> Element:
    return _joined("and", [_test(test, fields) for test in condition]) if condition else element("True")


def _test(test: Test, fields: Fields) -> Element:
    field, domain = fields.of(test.term), fields.domain(test.term)
    if test.is_exact:
        raise Error(f"PMML cannot say {test}: its numbers are not exact past 2^53")
    if test.operator in RANGE_OPERATORS and not domain.ordered:
        raise Error(f"PMML cannot say {test}: it has no order for {domain.noun}; list the values instead")
    if test.operator == "BETWEEN":
        low, high = test.operands
        passing = _joined("and", [_simple(field, ">=", low), _simple(field, "<=", high)])
    elif test.operator in ("IN", "NOT IN"):
        passing = _member(field, domain, test.operands, negated=test.operator == "NOT IN")
    else:
        passing = _simple(field, test.operator, *test.operands)
    return _joined("or", [passing, _simple(field, "IS NULL")]) if test.or_null else passing


def _member(field: str, domain: Domain, values: Sequence[Value], *, negated: bool) -> Element:
    """An array holds only finite numbers or text, and has no escape for a backslash or a line end."""
    texts = list(map(spelt, values))
    if domain.numeric and not {"INF", "-INF"} & set(texts):
        array = element("Array", text=" ".join(texts), n=len(texts), type="real")
    elif domain is Domain.TEXT and all(text.isprintable() and "\\" not in text for text in texts):
        quoted = ('"' + text.replace('"', '\\"') + '"' for text in texts)
        array = element("Array", text=" ".join(quoted), n=len(texts), type="string")
    else:
        return _joined("and" if negated else "or", [_simple(field, "<>" if negated else "=", each) for each in values])
    return element("SimpleSetPredicate", array, field=field, booleanOperator="isNotIn" if negated else "isIn")


def _simple(field: str, operator: str, value: Value | None = None) -> Element:
    return element("SimplePredicate", field=field, operator=_OPERATORS[operator], value=value)


def _joined(operator: str, predicates: list[Element]) -> Element:
    return element("CompoundPredicate", *predicates, booleanOperator=operator) if predicates[1:] else predicates[0]
