"""The faces of a DQ box, each fitted to the rows that the others let through, and then given short weights."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import term_values
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.boxes import Face
from inductdb.learners.evolutionary.rotation import Axes
from inductdb.models import Term
from inductdb.search.selectors import Selector


class _Intervals(NamedTuple):
    """The best interval along each of some directions."""

    worth: Floats
    low: Floats  # the last projection below it
    high: Floats  # the last in it


class FaceFitter:
    def __init__(self, dataset: Dataset, axes: Axes, gains: Floats, bound_cost: float, term_cost: float) -> None:
        """`gains` are those of covering each row, and the costs are in the same unit."""
        self._examples, self._axes, self._gains = dataset, axes, gains
        self._bound_cost, self._term_cost = bound_cost, term_cost
        self._coordinates = axes.coordinates(dataset)

    def selectors(self, faces: list[Face], within: Mask) -> list[Selector]:
        """Better faces, in the user's units. `within` are the rows that pass the rule's other tests."""
        faces, inside = list(faces), [self._inside(face) for face in faces]

        def passing_others(at: int) -> Mask:
            rows: Mask = np.logical_and.reduce([within, *inside[:at], *inside[at + 1 :]])
            return rows

        for _ in range(tuning.FITTING_ROUNDS if len(faces) > 1 else 1):
            for at, face in enumerate(faces):
                faces[at] = self._climbed(face, passing_others(at))
                inside[at] = self._inside(faces[at])
        selectors = []
        for at, face in enumerate(faces):
            if face.low > -np.inf or face.high < np.inf:
                selector = self._rounded(face, passing_others(at))
                inside[at] = selector.accepts(term_values(selector.term, self._examples))
                selectors.append(selector)
        return selectors

    def _projections(self, directions: Floats, rows: Mask | slice) -> Floats:
        """Some rows along each direction: NaN where a row lacks a value that the direction uses."""
        # Term by term, since a matrix product rounds differently with each number of threads.
        projections = np.zeros((len(directions), len(self._gains[rows])))
        for axis in np.flatnonzero(directions.any(axis=0)):
            using = np.flatnonzero(directions[:, axis])
            projections[using] += directions[using, axis, None] * self._coordinates[axis, rows]
        return projections

    def _inside(self, face: Face) -> Mask:
        [projections] = self._projections(face.direction[None], slice(None))
        return np.where(np.isnan(projections), face.missing, (projections > face.low) & (projections <= face.high))

    def _climbed(self, face: Face, rows: Mask) -> Face:
        """Hill-climbing of a face's direction: one coarse step that may add a term, and finer ones that cannot."""
        if not rows.any():
            return face
        coarse, *finer = tuning.FACE_ANGLES
        partners = np.union1d(np.flatnonzero(face.direction), self._promising_axes(rows))
        face = self._best_neighbour(face, rows, partners, coarse)
        for angle in finer:
            if len(terms := np.flatnonzero(face.direction)) > 1:
                face = self._best_neighbour(face, rows, terms, angle)
        return face

    def _promising_axes(self, rows: Mask) -> Ints:
        """The axes along which good and bad rows lie furthest apart."""
        gains = self._gains[rows] - self._gains[rows].mean()
        covariances = (np.nan_to_num(self._coordinates[:, rows]).clip(0, 1) * gains).sum(axis=1)
        return np.argsort(-np.abs(covariances), kind="stable")[: tuning.MAX_PARTNERS]

    def _best_neighbour(self, face: Face, rows: Mask, partners: Ints, angle: float) -> Face:
        directions = _neighbours(face.direction, partners, angle)
        intervals = self._best_intervals(self._projections(directions, rows), rows, face.missing)
        best = (intervals.worth - self._term_cost * np.count_nonzero(directions, axis=1)).argmax()
        return Face(directions[best], intervals.low[best], intervals.high[best], face.missing)

    def _best_intervals(self, projections: Floats, rows: Mask, accepts_missing: bool) -> _Intervals:
        """Along each direction, the interval whose rows gain most after paying for its bounds.

        With the rows in order, a cut k has k rows before it. An interval between two cuts gains the difference of
        their running totals, so the best one that stops at a cut starts at the cheapest cut so far.
        """
        order = projections.argsort(axis=1)  # NaN sorts last
        projections, gains = np.take_along_axis(projections, order, axis=1), self._gains[rows][order]
        missing, each = np.isnan(projections), np.arange(len(projections))
        running = np.hstack([np.zeros((len(projections), 1)), np.where(missing, 0.0, gains).cumsum(axis=1)])
        cut_costs = self._cut_costs(projections)
        as_start, as_stop = running + cut_costs, running - cut_costs
        stop = (as_stop - np.minimum.accumulate(as_start, axis=1))[:, 1:].argmax(axis=1) + 1
        is_before_stop = np.arange(running.shape[1]) < stop[:, None]
        start = np.where(is_before_stop, as_start, np.inf).argmin(axis=1)
        worth = as_stop[each, stop] - as_start[each, start]
        if accepts_missing:
            worth += np.where(missing, gains, 0.0).sum(axis=1)
        low = np.where(start > 0, projections[each, start - 1], -np.inf)
        high = np.where(stop < projections.shape[1], projections[each, stop - 1], np.inf)
        return _Intervals(worth, low, high)

    def _cut_costs(self, projections: Floats) -> Floats:
        """The two ends are free, no cut parts equal values, and a wide gap is a little cheaper than a narrow one."""
        with np.errstate(invalid="ignore"):
            gaps = np.diff(projections, axis=1)
        costs = np.zeros((len(projections), projections.shape[1] + 1))
        costs[:, 1:-1] = np.where(gaps > 0, self._bound_cost + tuning.GAP_WORTH / (1 + gaps), np.inf)
        return costs

    def _rounded(self, face: Face, rows: Mask) -> Selector:
        """The face as a selector, with the fewest digits that do as well as many."""
        terms = self._roundings(face.direction)
        if not rows.any():
            return Selector(terms[0], missing=face.missing)
        projections = np.array([term_values(term, self._examples)[rows] for term in terms])
        intervals = self._best_intervals(projections, rows, face.missing)
        does_as_well = intervals.worth >= intervals.worth.max() - 2 * tuning.GAP_WORTH  # but for its two gaps
        shortest = does_as_well.argmax()
        bounds = intervals.low[shortest], intervals.high[shortest]
        low, high = (float(bound) if np.isfinite(bound) else None for bound in bounds)
        return Selector(terms[shortest], low, high, missing=face.missing)

    def _roundings(self, direction: Floats) -> list[Term]:
        """A direction in the user's units, as sums whose first weight is 1, with ever more digits."""
        axes = np.flatnonzero(direction)
        names = tuple(self._examples.attributes[attribute].name for attribute in self._axes.attributes[axes])
        if len(axes) == 1:
            return [Term(names)]
        weights = direction[axes] / self._axes.scales[axes]
        return [
            Term(names, tuple(float(f"{weight:.{digits}g}") for weight in weights / weights[0]))
            for digits in range(tuning.MIN_DIGITS, tuning.MAX_DIGITS + 1)
        ]


def _neighbours(direction: Floats, partners: Ints, angle: float) -> Floats:
    """Unit vectors: a direction itself, then without each of its terms, then leaning towards each partner."""
    terms, axes = np.flatnonzero(direction), np.arange(len(direction))
    shorter = [np.where(axes == term, 0, direction) for term in terms] if len(terms) > 1 else []
    leading = np.abs(direction).argmax()  # its weight stays, since only the ratios matter
    towards = np.eye(len(direction))[partners[partners != leading]]
    slopes = np.tan(angle * np.array(tuning.FACE_TURNS))
    leaning = direction + slopes[:, None, None] * towards
    directions = np.vstack([direction, *shorter, leaning.reshape(-1, len(direction))])
    units: Floats = directions / np.sqrt((directions**2).sum(axis=1, keepdims=True))
    return units
