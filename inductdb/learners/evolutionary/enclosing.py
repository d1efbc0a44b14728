"""A turned box that encloses a class, but for noise.

Evolution seldom finds such a box, since it is drawn to the half-planes around it.
"""

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.dataset import Dataset
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.boxes import Box, Face
from inductdb.learners.evolutionary.rotation import Axes

_JUST_BELOW = 1e-9  # an interval is open at its lower end


def enclosing_box(dataset: Dataset, axes: Axes) -> Box | None:
    """A box in a plane that holds nearly all of one class and nearly nothing else, trying the rarest class first."""
    coordinates = np.nan_to_num(axes.coordinates(dataset), nan=0.5)
    for label in np.argsort(dataset.class_counts[: dataset.n_predicted_classes], kind="stable").tolist():
        own = dataset.labels == label
        if own.sum() >= tuning.MIN_ENCLOSED and (faces := _enclosing_faces(coordinates, own)):
            return Box(label, [], faces)
    return None


def _enclosing_faces(coordinates: Floats, own: Mask) -> list[Face]:
    """At each angle a box starts around the core of the class, and each side in turn moves to where it errs least."""
    # The plane is that of the two axes along which the core is narrowest.
    lows, highs = _core(coordinates, own)
    one, other = np.argsort((highs - lows)[:, 0], kind="stable")[:2]
    angles = np.radians(np.arange(0, 90, tuning.ENCLOSING_DEGREES))[:, None]
    sides = [(np.cos(angles), np.sin(angles)), (-np.sin(angles), np.cos(angles))]  # at right angles
    projections = np.array([a * coordinates[one] + b * coordinates[other] for a, b in sides])  # side, angle, row
    lows, highs = _core(projections, own)

    def inside(side: int) -> Mask:
        rows: Mask = (projections[side] >= lows[side]) & (projections[side] <= highs[side])
        return rows

    smaller_side = min(own.sum(), (~own).sum())
    if (inside(0) & inside(1) & ~own).sum(axis=1).min() > tuning.INTRUDER_SHARE * smaller_side:
        return []
    for side in (0, 1) * tuning.FITTING_ROUNDS:
        lows[side], highs[side] = _richest_intervals(projections[side], np.where(own, 1, -1) * inside(1 - side))
    boxes = inside(0) & inside(1)
    best = (boxes != own).sum(axis=1).argmin()
    if _borne_out(projections[:, best], own, boxes[best] != own) > tuning.MISFIT_SHARE * smaller_side:
        return []
    units = np.eye(len(coordinates))
    return [
        Face(a[best] * units[one] + b[best] * units[other], low[best, 0] - _JUST_BELOW, high[best, 0], missing=False)
        for (a, b), low, high in zip(sides, lows, highs, strict=True)
    ]


def _core(projections: Floats, own: Mask) -> tuple[Floats, Floats]:
    """Along each direction, the interval that holds a class but for its two ends."""
    rising, trimmed = np.sort(projections[..., own]), int(tuning.TRIMMED_SHARE * own.sum())
    return rising[..., [trimmed]], rising[..., [-1 - trimmed]]


def _richest_intervals(projections: Floats, gains: Floats) -> tuple[Floats, Floats]:
    """Along each direction, the first and the last projection of the run of rows that gains most."""
    order = projections.argsort(axis=1, kind="stable")
    projections, gains = np.take_along_axis(projections, order, 1), np.take_along_axis(gains, order, 1)
    after = gains.cumsum(axis=1)
    before = after - gains
    last = (after - np.minimum.accumulate(before, axis=1)).argmax(axis=1, keepdims=True)
    may_start = (np.arange(gains.shape[1]) <= last) & (gains > 0)
    first = np.where(may_start, before, np.inf).argmin(axis=1, keepdims=True)
    return np.take_along_axis(projections, first, 1), np.take_along_axis(projections, last, 1)


def _borne_out(points: Floats, own: Mask, misfits: Mask) -> int:
    """How many rows on the wrong side of a box have a nearest neighbour of their kind. Noise seldom has."""
    rows = np.flatnonzero(misfits)
    distances = ((points[:, rows, None] - points[:, None]) ** 2).sum(axis=0)
    distances[np.arange(len(rows)), rows] = np.inf
    return int((own[distances.argmin(axis=1)] == own[rows]).sum())
