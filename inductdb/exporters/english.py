"""Rules as sentences."""

from collections.abc import Iterator

from inductdb.exporters.rulesets import rulesets
from inductdb.models import Condition, FirstMatch, Node, Question, Test, literal
from inductdb.models.layout import LINE_WIDTH, wrapped
from inductdb.wording import how_many, listed

_RELATIONS = {
    "=": "is",
    "<>": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "BETWEEN": "is from",
    "IN": "is",
    "NOT IN": "is neither",
    "IS NULL": "is missing",
    "IS NOT NULL": "is known",
}
_JOINTS = {"BETWEEN": "to", "NOT IN": "nor"}
_FOOTNOTE = "A missing value meets a condition only where that says so."


def english_text(model: FirstMatch) -> str:
    return f"{rulesets(model, _rule)}\n\n{_FOOTNOTE}"


def _rule(target: Question, rule: Node, exceptions: list[Condition]) -> Iterator[str]:
    opening = f"{target.title} is {literal(rule.label)}"
    clauses = [[opening, *_clause("if", rule.condition)] if rule.condition else [opening]]
    clauses += [_clause("  and except if" if place else "  except if", each) for place, each in enumerate(exceptions)]
    for clause in clauses:
        clause[-1] += "." if clause is clauses[-1] else ","
        yield from wrapped(clause, LINE_WIDTH, " " * 6)
    if rule.counts is not None:
        yield f"  {_evidence(target, rule)}."


def _evidence(target: Question, rule: Node) -> str:
    correct, _ = target.outcome(rule)
    rows = target.total(rule.counts or ())
    if correct is not None and rows:
        return f"That is right for {correct:,} of the {how_many(rows, 'such row')} in training"
    return f"In training: {target.describe(rule) if rows else 'no such row'}"


def _clause(opening: str, condition: Condition) -> list[str]:
    phrases = [f"{'and' if place else opening} {_test(test)}" for place, test in enumerate(condition)]
    return phrases or [f"{opening} anything holds"]


def _test(test: Test) -> str:
    operator = "<>" if test.operator == "NOT IN" and len(test.operands) == 1 else test.operator
    values = listed(map(literal, test.operands), _JOINTS.get(operator, "or"), most=len(test.operands))
    return f"{test.term} {_RELATIONS[operator]} {values}".rstrip() + " (or missing)" * test.or_null
