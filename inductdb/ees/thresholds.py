"""Choosing a short threshold inside the gap between two training values."""

import math
import sys
from collections.abc import Iterator

from inductdb.arrays import Floats
from inductdb.models import Attribute, Domain
from inductdb.models.floats import nearest_float32

_CLOCK_STEPS = (86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000, 1_000, 1)
_LEEWAY = 0.3  # how far from the middle, as a share of the gap, a threshold may go to be shorter


def threshold_between(low: float, high: float, attribute: Attribute, avoided: Floats | None = None) -> float:
    """A finite number t with low <= t < high, near the middle and as short as can be.

    A fractional one equals neither end nor any `avoided` value, unless the gap holds no other number.
    """
    low, high, domain = float(low), float(high), attribute.domain
    if math.isinf(low):
        low = -1.0 if math.isinf(high) else max(high - max(abs(high), 1.0), -sys.float_info.max)
    if math.isinf(high):
        high = min(low + max(abs(low), 2.0), sys.float_info.max)
    middle = low / 2 + high / 2
    leeway = 2 * _LEEWAY * (high / 2 - low / 2)
    if domain is not Domain.REAL:
        middle -= 0.5  # t parts the whole numbers at t + 0.5
    for short in _roundings(middle, leeway, domain):
        candidate = nearest_float32(short) if attribute.is_float32 else short
        if abs(candidate - middle) <= leeway and low <= candidate < high:
            taken = candidate == low or (avoided is not None and bool((avoided == candidate).any()))
            if domain is not Domain.REAL or not taken:
                return candidate + 0.0
    return low


def _roundings(middle: float, leeway: float, domain: Domain) -> Iterator[float]:
    """Numbers beside the middle, roundest first."""
    if not domain.numeric:
        for step in (1,) if domain in (Domain.DATE, Domain.TEXT, Domain.BOOLEAN) else _CLOCK_STEPS:
            yield float(round(middle / step) * step)
    elif leeway > 0:
        coarsest = max(-math.floor(math.log10(leeway)) - 2, -307)
        finest = coarsest + 17 if domain is Domain.REAL else 0  # a DOUBLE has 17 digits
        for digits in range(coarsest, finest + 1):
            for nearby in (middle, middle - leeway / 2, middle + leeway / 2):
                yield (float(f"{round(nearby * 10.0**digits)}e{-digits}") if digits < 0 else round(nearby, digits))
