"""Maps values to pixels in a chart, and picks its ticks. All charts have one width, small enough for a phone."""

import math
from collections.abc import Iterable
from typing import NamedTuple

WIDTH, HEIGHT = 280, 220
_MAX_TICKS = 5
_MIN_LOG_TICKS = 3  # a logarithmic axis that is too short for these gets evenly spaced factors
_MAX_WHOLE_TICKS = 12  # on an axis of whole numbers that spans no more than this, each gets a tick
_SUFFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))

Point = tuple[float, float]


class Scale(NamedTuple):
    """The range of one axis."""

    low: float
    high: float
    is_share: bool = False  # whether its ticks are percentages
    is_whole: bool = False  # whether its values are whole numbers
    is_logarithmic: bool = False  # whether its values are the natural logarithms of factors, which its ticks show

    @classmethod
    def around(cls, values: Iterable[float]) -> "Scale":
        """Return a scale that holds some values, with a margin at both ends."""
        all_values = list(values)
        low, high = min(all_values), max(all_values)
        are_all_equal = high - low <= 1e-300
        margin = 0.1 * abs(high) + 1 if are_all_equal else max(0.04 * (high - low), 1e-9 * abs(high))
        return cls(low - margin, high + margin)

    def fraction(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The value and the label of each tick."""
        if self.is_logarithmic:
            return [(math.log(factor), f"\N{MULTIPLICATION SIGN}{factor:.10g}") for factor in self._round_factors()]
        step = self._tick_step()
        if self.is_share:
            unit, suffix = 0.01, "%"
        else:
            unit, suffix = next(((size, letter) for size, letter in _SUFFIXES if size <= step < 1000 * size), (1.0, ""))
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
        values = (step * multiple for multiple in multiples)
        return [(value, f"{value / unit:.10g}{suffix}" if value else "0") for value in values]

    def _round_factors(self) -> list[float]:
        """Return the factors at which a logarithmic axis has ticks: 1, 2, 5, 10 and so on, if that gives a few."""
        low, high = math.exp(self.low), math.exp(self.high)
        exponents = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        factors = [digit * 10.0**exponent for exponent in exponents for digit in (1, 2, 5)]
        factors = [factor for factor in factors if low <= factor <= high]
        if len(factors) < _MIN_LOG_TICKS:
            return sorted({1.0, *(round(factor, 12) for factor, _ in Scale(low, high).ticks)})
        if len(factors) <= _MAX_TICKS + 2:
            return factors
        powers = [exponent for exponent in exponents if low <= 10.0**exponent <= high]
        return [10.0**exponent for exponent in powers if exponent % math.ceil(len(powers) / _MAX_TICKS) == 0]

    def _tick_step(self) -> float:
        """Return the smallest round distance between ticks that does not give too many."""
        span = self.high - self.low
        if self.is_whole and span <= _MAX_WHOLE_TICKS:
            return 1
        power = 10.0 ** math.floor(math.log10(span / _MAX_TICKS))
        return next(power * factor for factor in (1, 2, 5, 10, 20) if span / (power * factor) < _MAX_TICKS + 0.5)


class Axes(NamedTuple):
    """The two axes of a chart. Pixels are counted from the top left, as in SVG."""

    x_scale: Scale
    y_scale: Scale
    height: int = HEIGHT

    def x(self, value: float) -> float:
        return round(WIDTH * self.x_scale.fraction(value), 1)

    def y(self, value: float) -> float:
        return round(self.height * (1 - self.y_scale.fraction(value)), 1)

    def path(self, points: Iterable[Point]) -> str:
        """Return the `points` attribute of an SVG polyline or polygon."""
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)
