"""Where numbers fall in a chart. All charts have one frame, small enough for a phone."""

import math
from collections.abc import Iterable
from typing import NamedTuple

WIDTH, HEIGHT = 280, 220
_MAX_TICKS = 5
_MAX_LEVELS = 12  # whole numbers that each get a tick
_SUFFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))

Point = tuple[float, float]


class Scale(NamedTuple):
    low: float
    high: float
    is_share: bool = False
    is_whole: bool = False

    @classmethod
    def around(cls, values: Iterable[float]) -> "Scale":
        listed = list(values)
        low, high = min(listed), max(listed)
        margin = max(0.04 * (high - low), 1e-9 * abs(high)) if high - low > 1e-300 else 0.1 * abs(high) + 1
        return cls(low - margin, high + margin)

    def fraction(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        span = self.high - self.low
        power = 10.0 ** math.floor(math.log10(span / _MAX_TICKS))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if span / (power * factor) < _MAX_TICKS + 0.5)
        step = 1 if self.is_whole and span <= _MAX_LEVELS else step
        unit, suffix = next((each for each in _SUFFIXES if 1000 * each[0] > step >= each[0]), (1.0, ""))
        unit, suffix = (0.01, "%") if self.is_share else (unit, suffix)
        places = range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
        return [(step * each, f"{step * each / unit:.10g}{suffix}" if each else "0") for each in places]


class Frame(NamedTuple):
    across: Scale
    up: Scale
    height: int = HEIGHT

    def x(self, value: float) -> float:
        return round(WIDTH * self.across.fraction(value), 1)

    def y(self, value: float) -> float:
        return round(self.height * (1 - self.up.fraction(value)), 1)

    def path(self, points: Iterable[Point]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)
