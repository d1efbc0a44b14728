"""Rules in the notation of Michalski's attributional calculus."""

import re

from inductdb.models import FirstMatch, Test, Value, literal, plain


def attributional_text(model: FirstMatch) -> str:
    target, lines = model.target, []
    for rule in model.flat:
        assert rule.label is not None
        p, n = target.outcome(rule)
        premise = " ".join(map(_selector, rule.condition)) or "[true]"
        counts = "" if p is None else f" : p = {p}, n = {n}"
        if target.is_estimated and rule.counts:
            counts = f" : rows = {target.total(rule.counts)}"
        lines.append(
            f"[{target.title} {'is' if target.is_estimated else '='} {_word(rule.label)}] <= {premise}{counts}"
        )
    return "\n".join(lines)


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
