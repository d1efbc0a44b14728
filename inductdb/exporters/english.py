"""Rules as sentences."""

from collections.abc import Iterator, Sequence

from inductdb.models import Condition, Node, Task, Test, identifier, literal
from inductdb.models.floats import operand_literals
from inductdb.models.layout import LINE_WIDTH, wrapped
from inductdb.wording import how_many, listed

_RELATIONS = {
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
_JOINTS = {"BETWEEN": "to", "NOT IN": "nor"}


def english_rule(target: Task, rule: Node, exceptions: list[Condition]) -> Iterator[str]:
    opening = f"{target.title} is {literal(rule.label)}"
    clauses = [[opening, *_clause("if", rule.condition)] if rule.condition else [opening]]
    clauses += [_clause("  and except if" if place else "  except if", each) for place, each in enumerate(exceptions)]
    for clause in clauses:
        clause[-1] += "." if clause is clauses[-1] else ","
        yield from wrapped(clause, LINE_WIDTH, " " * 6)
    if rule.counts is not None:
        yield f"  {_evidence(target, rule)}."


def english_requirement(target: Task, columns: Sequence[str]) -> str:
    names = listed(map(identifier, columns), "or", most=len(columns))
    return f"{target.title} is unknown if {names} is missing. The rules below are for all other rows."


def _evidence(target: Task, rule: Node) -> str:
    correct, _ = target.outcome(rule)
    rows = target.total(rule.counts or ())
    if correct is not None and rows:
        return f"That is right for {correct:,} of the {how_many(rows, 'such row')} in training"
    return f"In training: {target.describe(rule) if rows else 'no such row'}"


def _clause(opening: str, condition: Condition) -> list[str]:
    phrases = [f"{'and' if place else opening} {_test(test)}" for place, test in enumerate(condition)]
    return phrases or ["  but an earlier rule always takes these rows"]


def _test(test: Test) -> str:
    operator = "<>" if test.operator == "NOT IN" and len(test.operands) == 1 else test.operator
    values = listed(operand_literals(test.operands), _JOINTS.get(operator, "or"), most=len(test.operands))
    return f"{test.term} is {'missing or ' * test.or_null}{' '.join(filter(None, (_RELATIONS[operator], values)))}"
