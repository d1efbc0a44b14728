"""Turning fitted coefficients into the short points that a card shows.

Rounding each line alone would let the errors add up. So the lines are rounded one at a time, the largest first, and
after each the remaining coefficients are refitted to make up for it. This is known as sequential rounding.
"""

from collections.abc import Mapping

import numpy as np

from inductdb.arrays import Floats
from inductdb.models import Estimate, Line
from inductdb.search.linear import Posterior
from inductdb.search.losses import Scaling


def points_per_coefficient(line: Line, task: Estimate, scale: float) -> float:
    """Return the points of a line whose coefficient is 1, for a target that was divided by `scale`."""
    width = line.slope.high - line.slope.low if line.slope else 1.0  # a slope's points are for each unit of its column
    return task.points_per_unit * scale / width


def start_points(intercept: float, task: Estimate, scaling: Scaling) -> float:
    """Return the rounded points of START, for an intercept that was fitted to a scaled target."""
    return task.round_start(task.points_per_unit * (scaling.offset + scaling.scale * intercept))


def round_points(
    posterior: Posterior, lines: Mapping[int, Line], task: Estimate, scale: float, max_digit_loss: float
) -> tuple[dict[int, float], Floats]:
    """Return the points of some lines, given by the indexes of their coefficients, and the coefficients that result.

    Points are whole numbers where the task asks for that, except on a slope. Other points get two significant digits,
    or three if two would raise the loss by `max_digit_loss`. The coefficients of all other lines come back as 0.
    """
    points, rounded_coefficients = {}, np.zeros(len(posterior.coefficients))
    signs, sizes = np.sign(posterior.coefficients), np.abs(posterior.coefficients)
    for index in sorted(lines, key=lambda index: -sizes[index]):
        unit = points_per_coefficient(lines[index], task, scale)
        exact = float(posterior.coefficients[index] * unit)
        if exact * signs[index] <= 0:  # making up for other lines must not reverse this one
            points[index] = 0.0
        elif task.has_whole_points and not lines[index].slope:
            points[index] = float(round(exact))
        else:
            two_digits, three_digits = float(f"{exact:.2g}"), float(f"{exact:.3g}")
            two_suffice = posterior.cost_of_moving(index, two_digits / unit) < max_digit_loss
            points[index] = two_digits if two_suffice else three_digits
        rounded_coefficients[index] = points[index] / unit
        posterior = posterior.given(index, rounded_coefficients[index])
    return points, rounded_coefficients
