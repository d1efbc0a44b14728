"""Writes rules in the notation of Michalski's attributional calculus.

There a test such as [size = 1..3] is a *selector*, and a conjunction of selectors is a *complex*. The letter v means
"or", and ? is a missing value. p and n count the positive and negative training rows that a rule covers.
"""

import re
from collections.abc import Iterator, Sequence

from inductdb.models import Condition, Node, Task, Test
from inductdb.sql_text import Value, identifier, literal, plain

_RELATIONS = {"IN": "=", "BETWEEN": "=", "IS NULL": "=", "NOT IN": "<>", "IS NOT NULL": "<>"}


def attributional_rule(target: Task, rule: Node, exceptions: list[Condition]) -> Iterator[str]:
    """Yield a line for a rule and one for each of its exceptions. The last line ends with the training counts."""
    assert rule.label is not None
    decision = f"[{target.title} {'is' if target.predicts_number else '='} {_format_value(rule.label)}]"
    lines = [f"{decision} <= {_format_complex(rule.condition)}"]
    lines += [f"    except {_format_complex(exception)}" for exception in exceptions]
    p, n = target.outcome(rule)
    if target.predicts_number and rule.counts:
        lines[-1] += f" : rows = {target.total(rule.counts)}"
    elif p is not None:
        lines[-1] += f" : p = {p}, n = {n}"
    yield from lines


def attributional_requirement(target: Task, columns: Sequence[str]) -> str:
    """Return the rule that stands for a model's REQUIRES clause."""
    any_missing = " v ".join(f"[{identifier(name)} = ?]" for name in columns)
    return f"[{target.title} = ?] <= {any_missing}, and then no other rule applies"


def _format_complex(condition: Condition) -> str:
    return " ".join(map(_format_selector, condition)) or "[true]"


def _format_selector(test: Test) -> str:
    separator = ".." if test.operator == "BETWEEN" else " v "
    values = separator.join(map(_format_value, test.operands)) or "?"
    selector = f"[{test.term} {_RELATIONS.get(test.operator, test.operator)} {values}]"
    return f"({selector} v [{test.term} = ?])" if test.or_null else selector


def _format_value(value: Value) -> str:
    """Return a value without quotes, unless it could be taken for a part of the notation."""
    if isinstance(value, str):
        return value if re.fullmatch(r"[\w-]+", value) and value != "v" else literal(value)
    return plain(value).removesuffix(".0")
