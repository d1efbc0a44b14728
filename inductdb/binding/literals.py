"""Numbers and values as a statement gives them, checked."""

from datetime import datetime

from inductdb.binding.context import Context
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Attribute, Domain, Value, literal


def whole_number(given: nodes.Literal | None, clause: str, least: int, most: int, default: int = 0) -> int:
    if given is None:
        return default
    if type(given.value) is not int or not least <= given.value <= most:
        allowed = f"a whole number from {least:,} to {most:,}"
        raise Error(f"{clause} must be {allowed}, not {literal(given.value)}", given.at)
    return given.value


def number(given: nodes.Literal) -> float:
    assert isinstance(given.value, int | float)
    return float(given.value)


def share(given: nodes.Literal, noun: str) -> float:
    if not 0 <= number(given) <= 1:
        raise Error(f"{noun} is a share from 0 to 1, not {literal(given.value)}", given.at)
    return number(given)


def written_value(value: Value, attribute: Attribute, context: Context) -> Value:
    """A literal as a value of a column. DuckDB reads a moment, so the session's time zone applies as in SQL."""
    coerced = attribute.coerce(value)
    if attribute.domain not in (Domain.TIMESTAMP, Domain.INSTANT):
        return coerced
    if isinstance(value, str):  # a TIMESTAMP ignores the offset in a text
        parsed = datetime.fromisoformat(value)
        value = parsed if attribute.domain is Domain.INSTANT else parsed.replace(tzinfo=None)
    moment = f"CAST({literal(value)} AS {attribute.domain.value})"
    [(microseconds,)] = context.engine.run(f"SELECT epoch_us({moment})")
    return attribute.value_at(microseconds)
