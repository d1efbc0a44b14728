"""Rules in the notation of Michalski's attributional calculus."""

import re
from collections.abc import Iterator, Sequence

from inductdb.models import Condition, Node, Task, Test, Value, identifier, literal, plain


def attributional_rule(target: Task, rule: Node, exceptions: list[Condition]) -> Iterator[str]:
    assert rule.label is not None
    p, n = target.outcome(rule)
    counts = "" if p is None else f" : p = {p}, n = {n}"
    if target.predicts_number and rule.counts:
        counts = f" : rows = {target.total(rule.counts)}"
    decision = f"[{target.title} {'is' if target.predicts_number else '='} {_word(rule.label)}]"
    *first, last = [
        f"{decision} <= {_complex(rule.condition)}",
        *(f"    except {_complex(each)}" for each in exceptions),
    ]
    yield from (*first, last + counts)


def attributional_requirement(target: Task, columns: Sequence[str]) -> str:
    lacking = " v ".join(f"[{identifier(name)} = ?]" for name in columns)
    return f"[{target.title} = ?] <= {lacking}, and then no other rule applies"


def _complex(condition: Condition) -> str:
    return " ".join(map(_selector, condition)) or "[true]"


def _word(value: Value) -> str:
    """A value bare, unless it could be taken for part of the notation."""
    if isinstance(value, str):
        return value if re.fullmatch(r"[\w-]+", value) and value != "v" else literal(value)
    return plain(value).removesuffix(".0")


def _selector(test: Test) -> str:
    """A question mark stands for a missing value."""
    values = (".." if test.operator == "BETWEEN" else " v ").join(map(_word, test.operands)) or "?"
    relation = {"IN": "=", "BETWEEN": "=", "IS NULL": "=", "NOT IN": "<>", "IS NOT NULL": "<>"}
    selector = f"[{test.term} {relation.get(test.operator, test.operator)} {values}]"
    return f"({selector} v [{test.term} = ?])" if test.or_null else selector
