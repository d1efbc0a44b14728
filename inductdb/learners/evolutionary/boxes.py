"""A DQ rule as a box with faces, read from an individual or drawn directly around a class."""

from typing import NamedTuple

import numpy as np

from inductdb.ees.examples import Examples, Floats
from inductdb.ees.index import Ees
from inductdb.learners.common.selectors import Selector
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.population import BEST, Population, best_selectors
from inductdb.learners.evolutionary.rotation import Axes, Frame, turn

_JUST_BELOW = 1e-9  # an interval is open at its lower end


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


def enclosing_box(examples: Examples, axes: Axes) -> Box | None:
    """A box in a plane that holds all of one class and nearly nothing else, trying the rarest class first.

    Evolution seldom finds such a box, since it is drawn to the half-planes around it.
    """
    coordinates = np.nan_to_num(axes.coordinates(examples), nan=0.5)
    angles = np.radians(np.arange(0, 90, tuning.ENCLOSING_DEGREES))[:, None]
    sides = [(np.cos(angles), np.sin(angles)), (-np.sin(angles), np.cos(angles))]  # at right angles
    units = np.eye(len(coordinates))
    for label in np.argsort(examples.class_counts, kind="stable").tolist():
        own = examples.labels == label
        if own.sum() < tuning.FEWEST_ENCLOSED:
            continue
        # The plane is that of the two axes along which the class is narrowest.
        one, other = np.argsort(np.ptp(coordinates[:, own], axis=1), kind="stable")[:2]
        projections = np.array([a * coordinates[one] + b * coordinates[other] for a, b in sides])  # side, angle, row
        lows = projections[..., own].min(axis=2, keepdims=True)
        highs = projections[..., own].max(axis=2, keepdims=True)
        inside = ((projections >= lows) & (projections <= highs)).all(axis=0)
        intruders = inside[:, ~own].sum(axis=1)
        best = intruders.argmin()
        if intruders[best] <= tuning.INTRUDER_SHARE * min(own.sum(), (~own).sum()):
            faces = [
                Face(a[best] * units[one] + b[best] * units[other], low[best, 0] - _JUST_BELOW, high[best, 0], False)
                for (a, b), low, high in zip(sides, lows, highs, strict=True)
            ]
            return Box(label, [], faces)
    return None
