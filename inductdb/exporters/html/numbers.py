"""Numbers with the digits that a reader needs."""

from decimal import Decimal

from inductdb.models import Task, literal

_NONE = "\N{EN DASH}"


def figure(number: float | None) -> str:
    if number is None:
        return _NONE
    return f"{number:,.0f}" if not number or 100 <= abs(number) < 1e15 else f"{number:#.3g}".rstrip(".")


def percent(share: float | None) -> str:
    """Only none is 0%, and only all is 100%."""
    if share is None:
        return _NONE
    nearest_end = min(share, 1 - share)
    if nearest_end <= 0 or 0.0995 <= share <= 0.99:
        return f"{share:.0%}"
    if nearest_end < 0.00005:
        return "<0.01%" if share < 0.5 else ">99.99%"
    return f"{share:.1%}" if nearest_end >= 0.001 else f"{share:.2%}"


def exact(number: float) -> str:
    """A model's own number, with every digit."""
    return f"{Decimal(literal(number)):,f}" if 1 <= abs(number) < 1e15 else literal(number)


def estimate(number: float, target: Task) -> str:
    """A risk is a percentage, like the figures beside it."""
    return f"{Decimal(literal(number)):%}" if target.values and not 0 < number < 1e-9 else exact(number)


def signed(points: float) -> str:
    return "+" * (points > 0) + exact(points)
