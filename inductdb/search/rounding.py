"""Turning fitted coefficients into the short points that a card shows.

Rounding each line alone would let the errors add up. So the lines are rounded one at a time, the largest first, and
after each the remaining coefficients are refitted to make up for it. This is known as sequential rounding.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.models import CardForm, Estimate, Line
from inductdb.search.linear import Posterior
from inductdb.search.losses import Loss, Scaling

_START_DIGITS = 3  # of a card that multiplies, so that its mean is off by at most half a percent


class PointUnits(NamedTuple):
    """Converts between the points of a card and the coefficients that are fitted to its scaled target."""

    form: CardForm
    raw_scaling: Scaling

    @classmethod
    def of(cls, form: CardForm, loss: Loss, scaling: Scaling) -> "PointUnits":
        return cls(form, loss.raw_scaling(scaling))

    def points(self, line: Line, coefficient: float) -> float:
        """Return the exact points of a line with a coefficient. A slope's points are for each unit of its column."""
        return self.form.points_for(coefficient * self.raw_scaling.scale / _width(line))

    def coefficient(self, line: Line) -> float:
        return self.form.effect_of(line.points) * _width(line) / self.raw_scaling.scale

    def intercept(self, start: float) -> float:
        return (self.form.intercept_of(start) - self.raw_scaling.offset) / self.raw_scaling.scale

    def start(self, intercept: float, task: Estimate) -> float:
        """Return the rounded points of START."""
        exact = self.form.start_for(self.raw_scaling.offset + self.raw_scaling.scale * intercept)
        if self.form.has_whole_points:
            return float(round(exact))
        return float(f"{exact:.{_START_DIGITS}g}") if self.form.multiplies else task.round_estimate(exact)


def _width(line: Line) -> float:
    return line.slope.high - line.slope.low if line.slope else 1.0


def round_points(
    posterior: Posterior, lines: Mapping[int, Line], units: PointUnits, max_digit_loss: float
) -> tuple[dict[int, float], Floats]:
    """Return the points of some lines, given by the indexes of their coefficients, and the coefficients that result.

    Points are whole numbers where the form asks for that, except on a slope. Other points get two significant digits,
    or three if two would raise the loss by `max_digit_loss`. The coefficients of all other lines come back as 0.
    """
    points, rounded_coefficients = {}, np.zeros(len(posterior.coefficients))
    signs, sizes = np.sign(posterior.coefficients), np.abs(posterior.coefficients)
    for index in sorted(lines, key=lambda index: -sizes[index]):
        line, coefficient = lines[index], float(posterior.coefficients[index])
        is_reversed = coefficient * signs[index] <= 0  # making up for other lines must not do that to this one
        exact = units.points(line, 0.0 if is_reversed else coefficient) + 0.0
        if units.form.has_whole_points and not line.slope:
            points[index] = float(round(exact))
        else:
            two_digits, three_digits = (units.form.round_points(exact, digits) for digits in (2, 3))
            cost = posterior.cost_of_moving(index, units.coefficient(replace(line, points=two_digits)))
            points[index] = two_digits if cost < max_digit_loss else three_digits
        rounded_coefficients[index] = units.coefficient(replace(line, points=points[index]))
        posterior = posterior.given(index, rounded_coefficients[index])
    return points, rounded_coefficients
