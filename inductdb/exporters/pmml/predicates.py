"""Conditions as PMML's predicates and expressions. As in SQL, a comparison with a missing value is not true."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from inductdb.errors import Error
from inductdb.exporters.pmml.elements import applied, combined, constant, element, reference, spelt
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
    return _joined("and", [_test_predicate(test, fields) for test in condition]) if condition else element("True")


def expression(condition: Condition, fields: Fields) -> Element:
    """Return a condition as an expression, which a derived field can hold. It is never missing."""
    return combined("and", [_test_expression(test, fields) for test in condition]) if condition else constant(True)


def is_present(field: str) -> Element:
    return _simple(field, "IS NOT NULL")


def _comparisons(test: Test, fields: Fields) -> tuple[str, list[tuple[str, str, Value]]]:
    """Return `and` or `or`, and the comparisons that it joins. Each is a field, an operator and a constant."""
    domain = fields.domain(test.term)
    if test.is_exact:
        raise Error(f"PMML cannot say {test}: its numbers are not exact past 2^53")
    if test.operator in RANGE_OPERATORS and not domain.ordered:
        raise Error(f"PMML cannot say {test}: it has no order for {domain.noun}; list the values instead")
    count = len(test.operands)
    operators = {"BETWEEN": [">=", "<="], "IN": ["="] * count, "NOT IN": ["<>"] * count}
    comparisons = []
    for operator, operand in zip(operators.get(test.operator, [test.operator]), test.operands, strict=True):
        field, value = fields.compared(test.term, operand)
        comparisons.append((field, operator, value))
    return "or" if test.operator == "IN" else "and", comparisons


def _test_predicate(test: Test, fields: Fields) -> Element:
    field = fields.of(test.term)
    if not test.operands:
        passing = _simple(field, test.operator)
    else:
        joint, comparisons = _comparisons(test, fields)
        if test.operator in ("IN", "NOT IN") and (array := _array(fields.domain(test.term), test.operands)) is not None:
            operator = "isIn" if test.operator == "IN" else "isNotIn"
            passing = element("SimpleSetPredicate", array, field=field, booleanOperator=operator)
        else:
            passing = _joined(joint, [_simple(*each) for each in comparisons])
    return _joined("or", [passing, _simple(field, "IS NULL")]) if test.or_null else passing


def _test_expression(test: Test, fields: Fields) -> Element:
    if test.operands:
        joint, comparisons = _comparisons(test, fields)
        passing = combined(joint, [_compared(*each) for each in comparisons])
    else:
        passing = constant(test.operator == "IS NOT NULL")
    # Evaluators differ in what a comparison with a missing value gives.
    return applied("if", applied("isMissing", reference(fields.of(test.term))), test.accepts_missing, passing)


def _compared(field: str, operator: str, value: Value) -> Element:
    if isinstance(value, str):  # NormDiscrete is 1 for this text, and 0 for any other.
        return applied(_OPERATORS[operator], element("NormDiscrete", field=field, value=value), 1.0)
    return applied(_OPERATORS[operator], reference(field), value)


def _array(domain: Domain, values: Sequence[Value]) -> Element | None:
    """An array holds only finite numbers or text, and the evaluators share no escapes in it."""
    texts = list(map(spelt, values))
    if domain.numeric and not {"inf", "-inf"} & set(texts):
        return element("Array", text=" ".join(texts), n=len(texts), type="real")
    if domain is Domain.TEXT and all(text.isprintable() and not {"\\", '"'} & set(text) for text in texts):
        quoted = (f'"{text}"' for text in texts)
        return element("Array", text=" ".join(quoted), n=len(texts), type="string")
    return None


def _simple(field: str, operator: str, value: Value | None = None) -> Element:
    return element("SimplePredicate", field=field, operator=_OPERATORS[operator], value=value)


def _joined(operator: str, predicates: list[Element]) -> Element:
    return element("CompoundPredicate", *predicates, booleanOperator=operator) if predicates[1:] else predicates[0]
