"""A direct search for a rotated box, in one plane, that encloses a whole class apart from noise.

Evolution seldom finds such a box, because the half-planes around it are easier to find.
"""

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.dataset import Dataset
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.boxes import Face, RotatedBox
from inductdb.learners.evolutionary.rotation import ScaledAxes

_JUST_BELOW = 1e-9  # a face excludes its lower bound, so that bound is put this far below the first row inside


def enclosing_box(dataset: Dataset, axes: ScaledAxes) -> RotatedBox | None:
    """Return a box that holds nearly all of one class and nearly nothing else. The rarest class is tried first."""
    coordinates = np.nan_to_num(axes.coordinates(dataset), nan=0.5)
    for label in np.argsort(dataset.class_counts[: dataset.n_predicted_classes], kind="stable").tolist():
        in_class = dataset.labels == label
        if in_class.sum() >= tuning.MIN_ENCLOSED and (faces := _enclosing_faces(coordinates, in_class)):
            return RotatedBox(label, [], faces)
    return None


def _enclosing_faces(coordinates: Floats, in_class: Mask) -> list[Face]:
    """Return the two faces of a box around a class, or none. `coordinates` has shape (n_axes, n_rows).

    At every angle a box starts around the core of the class. Each face in turn then moves to where it errs least.
    """
    # The plane is that of the two axes along which the core is narrowest.
    lows, highs = _core_intervals(coordinates, in_class)
    x_axis, y_axis = np.argsort((highs - lows)[:, 0], kind="stable")[:2]
    angles = np.radians(np.arange(0, 90, tuning.ENCLOSING_DEGREES))[:, None]
    directions = [(np.cos(angles), np.sin(angles)), (-np.sin(angles), np.cos(angles))]  # one for each face
    # The projections have shape (2, n_angles, n_rows), and the bounds (2, n_angles, 1).
    projections = np.array([x * coordinates[x_axis] + y * coordinates[y_axis] for x, y in directions])
    lows, highs = _core_intervals(projections, in_class)

    def inside(face: int) -> Mask:
        rows: Mask = (projections[face] >= lows[face]) & (projections[face] <= highs[face])
        return rows

    n_minority = min(in_class.sum(), (~in_class).sum())
    others_in_core = (inside(0) & inside(1) & ~in_class).sum(axis=1)
    if others_in_core.min() > tuning.MAX_OTHERS_IN_CORE * n_minority:
        return []
    for face in (0, 1) * tuning.FITTING_ROUNDS:
        gains = np.where(in_class, 1, -1) * inside(1 - face)
        lows[face], highs[face] = _max_gain_intervals(projections[face], gains)
    is_wrong = (inside(0) & inside(1)) != in_class
    best = is_wrong.sum(axis=1).argmin()
    if _count_real_errors(projections[:, best], in_class, is_wrong[best]) > tuning.MAX_REAL_ERRORS * n_minority:
        return []
    unit_vectors, faces = np.eye(len(coordinates)), []
    for (x, y), low, high in zip(directions, lows, highs, strict=True):
        direction = x[best] * unit_vectors[x_axis] + y[best] * unit_vectors[y_axis]
        faces.append(Face(direction, low[best, 0] - _JUST_BELOW, high[best, 0], missing=False))
    return faces


def _core_intervals(projections: Floats, in_class: Mask) -> tuple[Floats, Floats]:
    """Return the bounds of a class without its two tails. The rows are the last dimension of `projections`."""
    rising, n_trimmed = np.sort(projections[..., in_class]), int(tuning.TRIMMED_SHARE * in_class.sum())
    return rising[..., [n_trimmed]], rising[..., [-1 - n_trimmed]]


def _max_gain_intervals(projections: Floats, gains: Floats) -> tuple[Floats, Floats]:
    """Return, at each angle, the first and last projection of the run of rows with the greatest total gain.

    Both arguments have shape (n_angles, n_rows).
    """
    order = projections.argsort(axis=1, kind="stable")
    projections, gains = np.take_along_axis(projections, order, 1), np.take_along_axis(gains, order, 1)
    total_after = gains.cumsum(axis=1)
    total_before = total_after - gains
    last = (total_after - np.minimum.accumulate(total_before, axis=1)).argmax(axis=1, keepdims=True)
    may_start = (np.arange(gains.shape[1]) <= last) & (gains > 0)
    first = np.where(may_start, total_before, np.inf).argmin(axis=1, keepdims=True)
    return np.take_along_axis(projections, first, 1), np.take_along_axis(projections, last, 1)


def _count_real_errors(points: Floats, in_class: Mask, is_wrong: Mask) -> int:
    """Count the rows on the wrong side of a box that agree with their nearest neighbour, as noise seldom does."""
    rows = np.flatnonzero(is_wrong)
    distances = ((points[:, rows, None] - points[:, None]) ** 2).sum(axis=0)
    distances[np.arange(len(rows)), rows] = np.inf  # a row is not its own neighbour
    return int((in_class[distances.argmin(axis=1)] == in_class[rows]).sum())
