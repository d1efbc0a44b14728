"""Formats numbers for a page, with as many digits as a reader needs."""

from decimal import Decimal

from inductdb.models import Task
from inductdb.sql_text import literal

_NO_VALUE = "\N{EN DASH}"


def approximate(number: float | None) -> str:
    """Return a measured number to three significant digits, or to a whole number if it is larger."""
    if number is None:
        return _NO_VALUE
    return f"{number:,.0f}" if not number or 100 <= abs(number) < 1e15 else f"{number:#.3g}".rstrip(".")


def measure(number: float) -> str:
    """Return a measure such as an AUC or a ratio, with three decimals unless it is large."""
    return f"{number:z.3f}" if abs(number) < 10 else approximate(number)


def percent(share: float | None) -> str:
    """Return a share as a percentage, with enough digits that only 0 shows as 0% and only 1 as 100%."""
    if share is None:
        return _NO_VALUE
    distance_to_end = min(share, 1 - share)
    if distance_to_end <= 0 or 0.0995 <= share <= 0.99:
        return f"{share:.0%}"
    if distance_to_end < 0.00005:
        return "<0.01%" if share < 0.5 else ">99.99%"
    return f"{share:.1%}" if distance_to_end >= 0.001 else f"{share:.2%}"


def exact(number: float) -> str:
    """Return a number of the model itself, with every digit."""
    return f"{Decimal(literal(number)):,f}" if 1 <= abs(number) < 1e15 else literal(number)


def estimate(number: float, target: Task) -> str:
    """Return a model's estimate with every digit. A risk is shown as a percentage, like the statistics beside it."""
    return f"{Decimal(literal(number)):%}" if target.values and not 0 < number < 1e-9 else exact(number)


def signed(points: float) -> str:
    return f"+{exact(points)}" if points > 0 else exact(points)
