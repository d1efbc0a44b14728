"""Writes conditions as PMML predicates and expressions. As in SQL, a comparison with a missing value is not true."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from inductdb.errors import Error
from inductdb.exporters.pmml.elements import apply, apply_to_all, constant, element, field_ref, format_value
from inductdb.exporters.pmml.fields import Fields
from inductdb.models import Condition, Domain, Test
from inductdb.models.conditions import RANGE_OPERATORS
from inductdb.sql_text import Value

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
    """Return a condition as a predicate, which a tree's Node or a scorecard's Attribute can hold."""
    if not condition:
        return element("True")
    return _compound_predicate("and", [_test_predicate(test, fields) for test in condition])


def expression(condition: Condition, fields: Fields) -> Element:
    """Return a condition as an expression, which a derived field can hold. It is never missing."""
    return apply_to_all("and", [_test_expression(test, fields) for test in condition]) if condition else constant(True)


def is_present(field: str) -> Element:
    return _simple_predicate(field, "IS NOT NULL")


def _comparisons(test: Test, fields: Fields) -> tuple[str, list[tuple[str, str, Value]]]:
    """Return `and` or `or`, and the comparisons that it joins. Each is a field, an operator and a constant."""
    domain = fields.domain(test.term)
    if test.is_exact:
        raise Error(f"PMML cannot say {test}: its numbers are not exact past 2^53")
    if test.operator in RANGE_OPERATORS and not domain.ordered:
        raise Error(f"PMML cannot say {test}: it has no order for {domain.noun}; list the values instead")
    n_operands = len(test.operands)
    operators = {"BETWEEN": [">=", "<="], "IN": ["="] * n_operands, "NOT IN": ["<>"] * n_operands}
    comparisons = []
    for operator, operand in zip(operators.get(test.operator, [test.operator]), test.operands, strict=True):
        field, value = fields.for_comparison(test.term, operand)
        comparisons.append((field, operator, value))
    return "or" if test.operator == "IN" else "and", comparisons


def _test_predicate(test: Test, fields: Fields) -> Element:
    field = fields.for_term(test.term)
    if not test.operands:
        passes = _simple_predicate(field, test.operator)
    else:
        connective, comparisons = _comparisons(test, fields)
        array = _array(fields.domain(test.term), test.operands) if test.operator in ("IN", "NOT IN") else None
        if array is not None:
            operator = "isIn" if test.operator == "IN" else "isNotIn"
            passes = element("SimpleSetPredicate", array, field=field, booleanOperator=operator)
        else:
            passes = _compound_predicate(connective, [_simple_predicate(*comparison) for comparison in comparisons])
    return _compound_predicate("or", [passes, _simple_predicate(field, "IS NULL")]) if test.or_null else passes


def _test_expression(test: Test, fields: Fields) -> Element:
    if test.operands:
        connective, comparisons = _comparisons(test, fields)
        passes = apply_to_all(connective, [_comparison_expression(*comparison) for comparison in comparisons])
    else:
        passes = constant(test.operator == "IS NOT NULL")
    # Evaluators differ in what a comparison with a missing value gives.
    return apply("if", apply("isMissing", field_ref(fields.for_term(test.term))), test.accepts_missing, passes)


def _comparison_expression(field: str, operator: str, value: Value) -> Element:
    if isinstance(value, str):  # NormDiscrete is 1 for this text, and 0 for any other.
        return apply(_OPERATORS[operator], element("NormDiscrete", field=field, value=value), 1.0)
    return apply(_OPERATORS[operator], field_ref(field), value)


def _array(domain: Domain, values: Sequence[Value]) -> Element | None:
    """Return an Array of finite numbers or of plain text, or else None. The evaluators disagree on escapes in one."""
    texts = list(map(format_value, values))
    if domain.numeric and not {"inf", "-inf"} & set(texts):
        return element("Array", text=" ".join(texts), n=len(texts), type="real")
    if domain is Domain.TEXT and all(text.isprintable() and not {"\\", '"'} & set(text) for text in texts):
        quoted = (f'"{text}"' for text in texts)
        return element("Array", text=" ".join(quoted), n=len(texts), type="string")
    return None


def _simple_predicate(field: str, operator: str, value: Value | None = None) -> Element:
    return element("SimplePredicate", field=field, operator=_OPERATORS[operator], value=value)


def _compound_predicate(operator: str, predicates: list[Element]) -> Element:
    return element("CompoundPredicate", *predicates, booleanOperator=operator) if len(predicates) > 1 else predicates[0]
