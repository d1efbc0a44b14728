"""Writes rules as English sentences."""

from collections.abc import Iterator, Sequence

from inductdb.models import Condition, Node, Task, Test
from inductdb.models.floats import operand_literals
from inductdb.models.layout import LINE_WIDTH, wrap_phrases
from inductdb.sql_text import identifier, literal
from inductdb.wording import how_many, listed

_OPERATOR_WORDS = {
    "=": "",
    "<>": "not",
    "<": "below",
    "<=": "at most",
    ">": "above",
    ">=": "at least",
    "BETWEEN": "from",
    "IN": "",
    "NOT IN": "neither",
    "IS NULL": "missing",
    "IS NOT NULL": "known",
}
_WORD_BEFORE_LAST_VALUE = {"BETWEEN": "to", "NOT IN": "nor"}


def english_rule(target: Task, rule: Node, exceptions: list[Condition]) -> Iterator[str]:
    """Yield the lines of a sentence for a rule and its exceptions, and then a line on its training rows."""
    conclusion = f"{target.title} is {literal(rule.label)}"
    clauses = [[conclusion, *_format_clause("if", rule.condition)] if rule.condition else [conclusion]]
    for index, exception in enumerate(exceptions):
        clauses.append(_format_clause("  except if" if index == 0 else "  and except if", exception))
    for clause in clauses:
        clause[-1] += "." if clause is clauses[-1] else ","
        yield from wrap_phrases(clause, LINE_WIDTH, " " * 6)
    if rule.counts is not None:
        yield f"  {_describe_training_rows(target, rule)}."


def english_requirement(target: Task, columns: Sequence[str]) -> str:
    """Return the sentences that stand for a model's REQUIRES clause."""
    names = listed(map(identifier, columns), "or", max_items=len(columns))
    return f"{target.title} is unknown if {names} is missing. The rules below are for all other rows."


def _describe_training_rows(target: Task, rule: Node) -> str:
    n_correct, _ = target.outcome(rule)
    n_rows = target.total(rule.counts or ())
    if n_correct is not None and n_rows and target.is_observed:
        return f"That is right for {n_correct:,} of the {how_many(n_rows, 'such row')} in training"
    return f"In training: {target.describe(rule) if n_rows else 'no such row'}"


def _format_clause(opening: str, condition: Condition) -> list[str]:
    """Return a phrase for each test of a condition. A line may be broken between phrases."""
    if not condition:  # an exception that always holds
        return ["  but an earlier rule always takes these rows"]
    first, *others = map(_format_test, condition)
    return [f"{opening} {first}", *(f"and {test}" for test in others)]


def _format_test(test: Test) -> str:
    operator = "<>" if test.operator == "NOT IN" and len(test.operands) == 1 else test.operator
    conjunction = _WORD_BEFORE_LAST_VALUE.get(operator, "or")
    values = listed(operand_literals(test.operands), conjunction, max_items=len(test.operands))
    comparison = " ".join(filter(None, (_OPERATOR_WORDS[operator], values)))
    return f"{test.term} is missing or {comparison}" if test.or_null else f"{test.term} is {comparison}"
