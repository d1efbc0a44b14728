"""A DQ rule as a box with faces, read from an individual."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.index import Ees
from inductdb.learners.evolutionary.population import BEST, Population, best_selectors
from inductdb.learners.evolutionary.rotation import Axes, Frame, turn
from inductdb.search.selectors import Selector


class Face(NamedTuple):
    """The rows whose projection on a direction of the scaled axes is in (low, high]."""

    direction: Floats
    low: float
    high: float
    missing: bool


class Box(NamedTuple):
    label: int
    fixed: list[Selector]  # on the attributes that cannot be turned
    faces: list[Face]


def best_box(ees: Ees, frame: Frame, axes: Axes, rules: Population) -> Box:
    """The best individual's box."""
    turn(frame, rules, BEST)
    selectors, faces = best_selectors(ees, rules), []
    for axis, attribute in enumerate(axes.attributes):
        selector = selectors.pop(attribute, None)
        if selector is None:
            continue
        if frame.turned[attribute]:
            low, high = frame.limits[axis]
            faces.append(Face(frame.directions[axis].copy(), low, high, missing=False))
        else:
            low = -np.inf if selector.low is None else float(axes.scaled(np.array(selector.low), axis))
            high = np.inf if selector.high is None else float(axes.scaled(np.array(selector.high), axis))
            faces.append(Face(np.eye(1, len(axes.attributes), axis)[0], low, high, selector.missing))
    return Box(int(rules.label[BEST]), list(selectors.values()), faces)
