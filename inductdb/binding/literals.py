"""Checks the numbers and values that are written in a statement."""

from datetime import datetime

from inductdb.binding.context import Context
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Attribute, Domain
from inductdb.sql_text import Value, literal


def bind_whole_number(node: nodes.Literal | None, clause: str, minimum: int, maximum: int, default: int = 0) -> int:
    """Return the whole number of a clause, which must lie within these limits, or `default` if it is absent."""
    if node is None:
        return default
    if type(node.value) is not int or not minimum <= node.value <= maximum:
        allowed = f"a whole number from {minimum:,} to {maximum:,}"
        raise Error(f"{clause} must be {allowed}, not {literal(node.value)}", node.at)
    return node.value


def number(node: nodes.Literal) -> float:
    assert isinstance(node.value, int | float)
    return float(node.value)


def share(node: nodes.Literal, noun: str) -> float:
    """Return a number that must lie from 0 to 1. `noun` names it in the error."""
    if not 0 <= number(node) <= 1:
        raise Error(f"{noun} is a share from 0 to 1, not {literal(node.value)}", node.at)
    return number(node)


def bind_value(value: Value, attribute: Attribute, context: Context) -> Value:
    """Return a literal as a value of a column. DuckDB reads a timestamp, so that the session's time zone applies."""
    coerced = attribute.coerce(value)
    if attribute.domain not in (Domain.TIMESTAMP, Domain.INSTANT):
        return coerced
    if isinstance(value, str):  # a TIMESTAMP ignores the offset in a text
        parsed = datetime.fromisoformat(value)
        value = parsed if attribute.domain is Domain.INSTANT else parsed.replace(tzinfo=None)
    timestamp = f"CAST({literal(value)} AS {attribute.domain.value})"
    [(microseconds,)] = context.engine.run(f"SELECT epoch_us({timestamp})")
    return attribute.value_at(microseconds)
