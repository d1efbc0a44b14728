"""Refitting the faces of a DQ box.

Each face in turn is fitted to the rows that the other faces let through, by hill-climbing on its direction. Its weights
are then rounded to as few digits as will do.
"""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import term_values
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.boxes import Face
from inductdb.learners.evolutionary.rotation import ScaledAxes
from inductdb.models import Term
from inductdb.search.selectors import Selector


class _BestIntervals(NamedTuple):
    """The best interval along each of some directions. Every field has shape (n_directions,)."""

    net_gain: Floats  # the gain of the rows inside, less the cost of the bounds
    low: Floats  # the last projection below the interval, or minus infinity
    high: Floats  # the last projection inside it, or infinity


class FaceFitter:
    def __init__(self, dataset: Dataset, axes: ScaledAxes, gains: Floats, bound_cost: float, term_cost: float) -> None:
        """`gains` has the gain from covering each row, which is negative for an error. The costs are in that unit."""
        self._dataset, self._axes, self._gains = dataset, axes, gains
        self._bound_cost, self._term_cost = bound_cost, term_cost
        self._coordinates = axes.coordinates(dataset)

    def fit(self, faces: list[Face], within: Mask) -> list[Selector]:
        """Return improved faces, as selectors in the user's units. `within` has the rows that pass the other tests."""
        faces, inside = list(faces), [self._rows_inside(face) for face in faces]

        def passing_others(index: int) -> Mask:
            rows: Mask = np.logical_and.reduce([within, *inside[:index], *inside[index + 1 :]])
            return rows

        for _ in range(tuning.FITTING_ROUNDS if len(faces) > 1 else 1):
            for index, face in enumerate(faces):
                faces[index] = self._climb(face, passing_others(index))
                inside[index] = self._rows_inside(faces[index])
        selectors = []
        for index, face in enumerate(faces):
            if face.low > -np.inf or face.high < np.inf:
                selector = self._round_face(face, passing_others(index))
                inside[index] = selector.accepts(term_values(selector.term, self._dataset))
                selectors.append(selector)
        return selectors

    def _project(self, directions: Floats, rows: Mask | slice) -> Floats:
        """Return the projections of some rows, in shape (n_directions, n_rows). A missing value in one makes it NaN."""
        # The terms are added one by one, since a matrix product rounds differently with each number of threads.
        projections = np.zeros((len(directions), len(self._gains[rows])))
        for axis in np.flatnonzero(directions.any(axis=0)):
            using_axis = np.flatnonzero(directions[:, axis])
            projections[using_axis] += directions[using_axis, axis, None] * self._coordinates[axis, rows]
        return projections

    def _rows_inside(self, face: Face) -> Mask:
        [projections] = self._project(face.direction[None], slice(None))
        return np.where(np.isnan(projections), face.missing, (projections > face.low) & (projections <= face.high))

    def _climb(self, face: Face, rows: Mask) -> Face:
        """Hill-climb a face's direction, with one coarse step that may add a term and finer ones that may not."""
        if not rows.any():
            return face
        coarse_angle, *finer_angles = tuning.FACE_ANGLES
        partners = np.union1d(np.flatnonzero(face.direction), self._promising_axes(rows))
        face = self._best_neighbour(face, rows, partners, coarse_angle)
        for angle in finer_angles:
            if len(terms := np.flatnonzero(face.direction)) > 1:
                face = self._best_neighbour(face, rows, terms, angle)
        return face

    def _promising_axes(self, rows: Mask) -> Ints:
        """Return the axes whose coordinates covary most with the rows' gains."""
        centred_gains = self._gains[rows] - self._gains[rows].mean()
        covariances = (np.nan_to_num(self._coordinates[:, rows]).clip(0, 1) * centred_gains).sum(axis=1)
        return np.argsort(-np.abs(covariances), kind="stable")[: tuning.MAX_PARTNERS]

    def _best_neighbour(self, face: Face, rows: Mask, partners: Ints, angle: float) -> Face:
        directions = _neighbouring_directions(face.direction, partners, angle)
        intervals = self._best_intervals(self._project(directions, rows), rows, face.missing)
        best = (intervals.net_gain - self._term_cost * np.count_nonzero(directions, axis=1)).argmax()
        return Face(directions[best], intervals.low[best], intervals.high[best], face.missing)

    def _best_intervals(self, projections: Floats, rows: Mask, accepts_missing: bool) -> _BestIntervals:
        """Return, along each direction, the interval whose rows gain most after paying for its bounds.

        With the rows sorted, cut k has k rows before it. An interval between two cuts gains the difference of their
        running totals, so the best interval that stops at a cut starts at the lowest total before it.
        """
        order = projections.argsort(axis=1)  # NaN sorts last
        projections, gains = np.take_along_axis(projections, order, axis=1), self._gains[rows][order]
        missing, directions = np.isnan(projections), np.arange(len(projections))
        running_totals = np.hstack([np.zeros((len(projections), 1)), np.where(missing, 0.0, gains).cumsum(axis=1)])
        cut_costs = self._cut_costs(projections)
        as_start, as_stop = running_totals + cut_costs, running_totals - cut_costs
        stop = (as_stop - np.minimum.accumulate(as_start, axis=1))[:, 1:].argmax(axis=1) + 1
        is_before_stop = np.arange(running_totals.shape[1]) < stop[:, None]
        start = np.where(is_before_stop, as_start, np.inf).argmin(axis=1)
        net_gain = as_stop[directions, stop] - as_start[directions, start]
        if accepts_missing:
            net_gain += np.where(missing, gains, 0.0).sum(axis=1)
        low = np.where(start > 0, projections[directions, start - 1], -np.inf)
        high = np.where(stop < projections.shape[1], projections[directions, stop - 1], np.inf)
        return _BestIntervals(net_gain, low, high)

    def _cut_costs(self, projections: Floats) -> Floats:
        """Return the cost of each cut among sorted projections, in shape (n_directions, n_rows + 1).

        The two ends are free, a cut between equal values is impossible, and a wide gap is a little cheaper.
        """
        with np.errstate(invalid="ignore"):
            gaps = np.diff(projections, axis=1)
        costs = np.zeros((len(projections), projections.shape[1] + 1))
        costs[:, 1:-1] = np.where(gaps > 0, self._bound_cost + tuning.NARROW_GAP_COST / (1 + gaps), np.inf)
        return costs

    def _round_face(self, face: Face, rows: Mask) -> Selector:
        """Return a face as a selector, whose weights have the fewest digits that lose no gain."""
        terms = self._rounded_terms(face.direction)
        if not rows.any():
            return Selector(terms[0], missing=face.missing)
        projections = np.array([term_values(term, self._dataset)[rows] for term in terms])
        intervals = self._best_intervals(projections, rows, face.missing)
        # The widths of the gaps at the two bounds are not worth another digit.
        does_as_well = intervals.net_gain >= intervals.net_gain.max() - 2 * tuning.NARROW_GAP_COST
        shortest = does_as_well.argmax()
        bounds = intervals.low[shortest], intervals.high[shortest]
        low, high = (float(bound) if np.isfinite(bound) else None for bound in bounds)
        return Selector(terms[shortest], low, high, missing=face.missing)

    def _rounded_terms(self, direction: Floats) -> list[Term]:
        """Return a direction as weighted sums in the user's units, with ever more digits. The first weight is 1."""
        axes = np.flatnonzero(direction)
        names = tuple(self._dataset.attributes[attribute].name for attribute in self._axes.attributes[axes])
        if len(axes) == 1:
            return [Term(names)]
        weights = direction[axes] / self._axes.scales[axes]
        return [
            Term(names, tuple(float(f"{weight:.{digits}g}") for weight in weights / weights[0]))
            for digits in range(tuning.MIN_DIGITS, tuning.MAX_DIGITS + 1)
        ]


def _neighbouring_directions(direction: Floats, partners: Ints, angle: float) -> Floats:
    """Return unit vectors: the direction itself, then without each of its terms, then tilted towards each partner."""
    terms, axes = np.flatnonzero(direction), np.arange(len(direction))
    shorter = [np.where(axes == term, 0, direction) for term in terms] if len(terms) > 1 else []
    leading_axis = np.abs(direction).argmax()  # its weight is left alone, since only the ratios matter
    towards = np.eye(len(direction))[partners[partners != leading_axis]]
    slopes = np.tan(angle * np.array(tuning.FACE_STEPS))
    tilted = direction + slopes[:, None, None] * towards
    directions = np.vstack([direction, *shorter, tilted.reshape(-1, len(direction))])
    unit_vectors: Floats = directions / np.sqrt((directions**2).sum(axis=1, keepdims=True))
    return unit_vectors
