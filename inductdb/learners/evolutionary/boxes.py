"""A DQ rule as a box with separate faces, which is the form that `face_fitting` improves."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.index import Ees
from inductdb.learners.evolutionary.population import BEST, Population, best_selectors
from inductdb.learners.evolutionary.rotation import Rotation, ScaledAxes, rotate
from inductdb.search.selectors import Selector


class Face(NamedTuple):
    """A test that a row passes if its projection on a direction is above `low`, and at most `high`."""

    direction: Floats  # (n_axes,): a unit vector in the scaled axes
    low: float
    high: float
    missing: bool  # whether a row passes if it lacks a value that the direction uses


class RotatedBox(NamedTuple):
    label: int
    fixed_selectors: list[Selector]  # the tests on attributes that cannot be rotated
    faces: list[Face]


def best_box(ees: Ees, rotation: Rotation, axes: ScaledAxes, population: Population) -> RotatedBox:
    """Return the box of the best individual."""
    rotate(rotation, population, BEST)
    selectors, faces = best_selectors(ees, population), []
    for axis, attribute in enumerate(axes.attributes):
        selector = selectors.pop(attribute, None)
        if selector is None:
            continue
        if rotation.is_rotated[attribute]:
            low, high = rotation.limits[axis]
            faces.append(Face(rotation.directions[axis].copy(), low, high, missing=False))
        else:
            low = -np.inf if selector.low is None else float(axes.scale(np.array(selector.low), axis))
            high = np.inf if selector.high is None else float(axes.scale(np.array(selector.high), axis))
            along_axis = np.eye(1, len(axes.attributes), axis)[0]
            faces.append(Face(along_axis, low, high, selector.missing))
    return RotatedBox(int(population.label[BEST]), list(selectors.values()), faces)
