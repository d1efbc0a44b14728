"""Sums that do not depend on the order of the rows, as a sum of DOUBLEs does.

The values are grouped by their magnitude. Each group is scaled by a power of two to whole numbers, whose sum is exact.
"""

from fractions import Fraction


def exponent_sql(value: str) -> str:
    """Return SQL for the power of two by which a value is divided. A query must group by it."""
    return f"CAST(floor(log2(greatest(abs({value}), 1e-280))) AS INTEGER) - 58"


def scaled_sql(value: str, exponent: str) -> str:
    """Return SQL for the whole number that stands for a value."""
    return f"CAST({value} * pow(2, -{exponent}) AS BIGINT)"


def exact_sum(scaled_sum: float, exponent: int) -> Fraction:
    """Return the sum of the values in one group, given the sum of their whole numbers."""
    return Fraction(scaled_sum) * Fraction(2) ** exponent
