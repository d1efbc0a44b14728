"""Numbers that are compared with a FLOAT column.

SQL rounds the literal 0.3 to a FLOAT before it compares it with one, but takes 0.3e0 for a DOUBLE. A model holds the
exact number that is compared, so everything can compare DOUBLEs. The two classes here differ from `float` only in
printing as the literal that means this number beside a FLOAT.
"""

import math
from array import array
from collections.abc import Sequence

import numpy as np

from inductdb.sql_text import Value, literal

# Exports for systems that have no FLOAT round with DOUBLE arithmetic alone, by Veltkamp's splitting: x becomes
# c - (c - x), where c is SUBNORMAL_SPLIT if abs(x) < SMALLEST_NORMAL, x * SPLIT_FACTOR if abs(x) < FLOAT_LIMIT,
# and otherwise 0.
SPLIT_FACTOR = 2.0**29 + 1
SMALLEST_NORMAL = 2.0**-126
SUBNORMAL_SPLIT = 1.5 * 2.0**-97
FLOAT_LIMIT = 2.0**128


class Float32(float):
    """A number that a FLOAT can hold. It prints with the fewest digits that round to it."""

    def __str__(self) -> str:
        if not 1e-9 <= abs(self) < 1e15:  # These need an exponent, and with it all the digits of a DOUBLE.
            return repr(self)
        return np.format_float_positional(np.float32(self), trim="0")


class Float64(float):
    """A number that no FLOAT can hold. It prints with an exponent, so that SQL does not round it."""

    def __str__(self) -> str:
        return repr(self) if "e" in repr(self) else f"{repr(self).removesuffix('.0')}e0"


def nearest_float32(number: float) -> float:
    """Round a number to a FLOAT. One that is too large becomes infinite."""
    return array("f", [number])[0]


def floor_float32(number: float) -> Float32:
    """Return the largest FLOAT that is at most a number. As a threshold, it splits FLOATs as the number does."""
    nearest = nearest_float32(number)
    return Float32(nearest if nearest <= number else np.nextafter(np.float32(nearest), np.float32(-math.inf)))


def operand_literals(operands: Sequence[Value]) -> list[str]:
    """Return the operands of one test as a person would write them in SQL."""
    texts = list(map(_short_literal, operands))
    if not any("e" in text for text in texts):
        return texts
    # One DOUBLE among them makes SQL take them all for DOUBLEs.
    return [
        literal(operand) if isinstance(operand, Float32) else text
        for operand, text in zip(operands, texts, strict=True)
    ]


def _short_literal(value: Value) -> str:
    if isinstance(value, Float32 | Float64) and math.isfinite(value):
        return str(value).removesuffix(".0")
    return literal(value)
