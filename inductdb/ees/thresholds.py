"""Choosing a threshold with few digits inside the gap between two training values."""

import math
import sys
from collections.abc import Iterator

from inductdb.arrays import Floats
from inductdb.models import Attribute, Domain
from inductdb.models.floats import nearest_float32

# A day, an hour, a minute, a second, a millisecond and a microsecond, in microseconds.
_CLOCK_STEPS = (86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000, 1_000, 1)
# To become shorter, a threshold may move from the middle of its gap by this share of the gap's width.
_MAX_SHIFT_SHARE = 0.3
_DOUBLE_DIGITS = 17
_MIN_DECIMALS = -307  # rounding to a still larger power of ten could overflow


def threshold_between(low: float, high: float, attribute: Attribute, avoided: Floats | None = None) -> float:
    """Return a finite number t with low <= t < high, near the middle of the gap and with as few digits as possible.

    For a real attribute, t equals neither `low` nor any `avoided` value, unless the gap holds no other number.
    """
    low, high, domain = float(low), float(high), attribute.domain
    if math.isinf(low):
        low = -1.0 if math.isinf(high) else max(high - max(abs(high), 1.0), -sys.float_info.max)
    if math.isinf(high):
        high = min(low + max(abs(low), 2.0), sys.float_info.max)
    # Each end is halved first, so that nothing overflows.
    middle = low / 2 + high / 2
    max_shift = 2 * _MAX_SHIFT_SHARE * (high / 2 - low / 2)
    if domain is not Domain.REAL:
        middle -= 0.5  # on whole numbers, x <= t divides the rows at t + 0.5
    for rounding in _roundings(middle, max_shift, domain):
        candidate = nearest_float32(rounding) if attribute.is_float32 else rounding
        if abs(candidate - middle) <= max_shift and low <= candidate < high:
            is_a_value = candidate == low or (avoided is not None and bool((avoided == candidate).any()))
            if domain is not Domain.REAL or not is_a_value:
                return candidate + 0.0  # this turns -0.0 into 0.0
    return low


def _roundings(middle: float, max_shift: float, domain: Domain) -> Iterator[float]:
    """Yield round numbers near the middle, the roundest first."""
    if not domain.numeric:
        steps = (1,) if domain in (Domain.DATE, Domain.TEXT, Domain.BOOLEAN) else _CLOCK_STEPS
        for step in steps:
            yield float(round(middle / step) * step)
    elif max_shift > 0:
        min_decimals = max(-math.floor(math.log10(max_shift)) - 2, _MIN_DECIMALS)
        max_decimals = min_decimals + _DOUBLE_DIGITS if domain is Domain.REAL else 0
        for decimals in range(min_decimals, max_decimals + 1):
            for nearby in (middle, middle - max_shift / 2, middle + max_shift / 2):
                if decimals < 0:
                    yield float(f"{round(nearby * 10.0**decimals)}e{-decimals}")
                else:
                    yield round(nearby, decimals)
