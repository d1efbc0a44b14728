"""The faces of a DQ box, each fitted to the rows that the others let through, and then given short weights."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inductdb.ees.evaluate import term_values
from inductdb.ees.examples import Examples, Floats, Mask
from inductdb.learners.common.selectors import Selector
from inductdb.learners.evolutionary.rotation import Axes
from inductdb.models import Term

_TURNS = np.array([-3, -2, -1, 1, 2, 3])  # in steps
_STEPS = (0.3, 0.08, 0.02, 0.005)  # in radians; only the first may bring in another term
_MOST_PARTNERS = 12
_MOST_DIGITS = 6
_FEWEST_ENCLOSED, _STRANGERS = 20, 0.05
_MARGIN = 1e-3  # the worth of a wide gap at the bounds: it only breaks ties


class Face(NamedTuple):
    """The rows whose place along a direction of the scaled axes is in (low, high]."""

    direction: Floats
    low: float
    high: float
    missing: bool


def enclosed_class(examples: Examples, axes: Axes) -> tuple[int, list[Face]]:
    """A class that one box in a plane holds whole and nearly alone, with the box's two pairs of faces.

    Evolution seldom finds such a box, since it is drawn to the half-planes around it.
    """
    places = np.array([axes.scaled(values, axis) for axis, values in enumerate(examples.values[axes.attributes])])
    places = np.nan_to_num(places, nan=0.5)
    angles = np.radians(np.arange(90))[:, None]
    units = np.eye(len(places))
    for label in np.argsort(examples.class_counts, kind="stable").tolist():
        own = examples.labels == label
        if own.sum() < _FEWEST_ENCLOSED:
            continue
        one, other = np.argsort(np.ptp(places[:, own], axis=1), kind="stable")[:2]
        sides = [(np.cos(angles), np.sin(angles)), (-np.sin(angles), np.cos(angles))]
        along = np.array([a * places[one] + b * places[other] for a, b in sides])
        lows, highs = along[..., own].min(axis=2, keepdims=True), along[..., own].max(axis=2, keepdims=True)
        strangers = ((along >= lows) & (along <= highs)).all(axis=0)[:, ~own].sum(axis=1)
        best = strangers.argmin()
        if strangers[best] <= _STRANGERS * min(own.sum(), (~own).sum()):
            return label, [
                Face(a[best] * units[one] + b[best] * units[other], low[best, 0] - 1e-9, high[best, 0], False)
                for (a, b), low, high in zip(sides, lows, highs, strict=True)
            ]
    return 0, []


@dataclass
class Polisher:
    examples: Examples
    axes: Axes
    gains: Floats  # of covering each row
    bound_cost: float
    term_cost: float

    def __post_init__(self) -> None:
        columns = enumerate(self.examples.values[self.axes.attributes])
        places = np.array([self.axes.scaled(values, axis) for axis, values in columns])
        self._absent, self._places = np.isnan(places), np.nan_to_num(places)

    def selectors(self, faces: list[Face], within: Mask) -> list[Selector]:
        """Better faces, in the user's units. `within` are the rows that pass the rule's other tests."""
        inside = [self._inside(face) for face in faces]

        def deciding(at: int) -> Mask:
            return np.logical_and.reduce([within, *inside[:at], *inside[at + 1 :]])  # type: ignore[no-any-return]

        for at in [*range(len(faces))] * min(len(faces), 2):
            faces[at] = self._turned(faces[at], deciding(at))
            inside[at] = self._inside(faces[at])
        selectors = []
        for at, face in enumerate(faces):
            if face.low > -np.inf or face.high < np.inf:
                selectors.append(self._spelt(face, deciding(at)))
                inside[at] = selectors[-1].accepts(term_values(selectors[-1].term, self.examples))
        return selectors

    def _along(self, directions: Floats, rows: Mask | slice) -> Floats:
        # Term by term, since a matrix product rounds differently with each number of threads.
        places = np.zeros((len(directions), len(self.gains[rows])))
        for axis in np.flatnonzero(directions.any(axis=0)):
            using = np.flatnonzero(directions[:, axis])
            column = np.where(self._absent[axis, rows], np.nan, self._places[axis, rows])
            places[using] += directions[using, axis, None] * column
        return places

    def _inside(self, face: Face) -> Mask:
        [places] = self._along(face.direction[None], slice(None))
        return np.where(np.isnan(places), face.missing, (places > face.low) & (places <= face.high))

    def _turned(self, face: Face, rows: Mask) -> Face:
        if not rows.any():
            return face
        for step in _STEPS:
            own = np.flatnonzero(face.direction)
            if len(own) == 1 and step != _STEPS[0]:
                break
            partners = np.union1d(own, self._promising(rows)) if step == _STEPS[0] else own
            directions = self._neighbours(face.direction, partners, step)
            worth, lows, highs = self._best_intervals(self._along(directions, rows), rows, face.missing)
            best = (worth - self.term_cost * np.count_nonzero(directions, axis=1)).argmax()
            face = Face(directions[best], lows[best], highs[best], face.missing)
        return face

    def _promising(self, rows: Mask) -> np.ndarray:
        """The axes along which good and bad rows lie furthest apart."""
        gains = self.gains[rows] - self.gains[rows].mean()
        leaning = np.abs((self._places[:, rows].clip(0, 1) * gains).sum(axis=1))
        return np.argsort(-leaning, kind="stable")[:_MOST_PARTNERS]

    def _neighbours(self, direction: Floats, partners: np.ndarray, step: float) -> Floats:
        """A direction itself, then without each of its terms, then leaning towards each partner."""
        own, units = np.flatnonzero(direction), np.eye(len(direction))[partners]
        shorter = [np.where(np.arange(len(direction)) == axis, 0, direction) for axis in own if len(own) > 1]
        leading = np.abs(direction).argmax()
        leaning = direction + np.tan(step * _TURNS)[:, None, None] * units[partners != leading]
        directions = np.vstack([direction, *shorter, leaning.reshape(-1, len(direction))])
        return directions / np.sqrt((directions**2).sum(axis=1, keepdims=True))  # type: ignore[no-any-return]

    def _best_intervals(self, places: Floats, rows: Mask, missing: bool) -> tuple[Floats, Floats, Floats]:
        """For each row of places, the worth of its best interval, and the last places below it and in it."""
        order = places.argsort(axis=1)
        places, gains = np.take_along_axis(places, order, axis=1), self.gains[rows][order]
        absent, each = np.isnan(places), np.arange(len(places))
        unplaced = (gains * absent).sum(axis=1) * missing
        totals = np.hstack([np.zeros((len(places), 1)), (gains * ~absent).cumsum(axis=1)])
        with np.errstate(invalid="ignore"):
            gaps = np.diff(places, axis=1)
        costs = np.zeros_like(totals)
        costs[:, 1:-1] = np.where(gaps > 0, self.bound_cost + _MARGIN / (1 + gaps), np.inf)
        starts = totals + costs
        worth = totals - costs - np.minimum.accumulate(starts, axis=1)
        stop = worth[:, 1:].argmax(axis=1) + 1
        start = np.where(np.arange(totals.shape[1]) < stop[:, None], starts, np.inf).argmin(axis=1)
        lows = np.where(start > 0, places[each, start - 1], -np.inf)
        highs = np.where(stop < places.shape[1], places[each, stop - 1], np.inf)
        return totals[each, stop] - costs[each, stop] - starts[each, start] + unplaced, lows, highs

    def _spelt(self, face: Face, rows: Mask) -> Selector:
        """The face as a sum whose first weight is 1, with the fewest digits that do as well as many."""
        own = np.flatnonzero(face.direction)
        names = tuple(self.examples.attributes[attribute].name for attribute in self.axes.attributes[own])
        weights = face.direction[own] / self.axes.scales[own]
        roundings = (
            tuple(float(f"{weight:.{digits}g}") for weight in weights / weights[0])
            for digits in range(2, _MOST_DIGITS + 1)
        )
        terms = [Term(names, each) for each in roundings] if len(own) > 1 else [Term(names)]
        if not rows.any():
            return Selector(terms[0], missing=face.missing)
        places = np.array([term_values(term, self.examples)[rows] for term in terms])
        worth, lows, highs = self._best_intervals(places, rows, face.missing)
        best = np.argmax(worth >= worth.max() - 2 * _MARGIN)
        low, high = (float(bound) if np.isfinite(bound) else None for bound in (lows[best], highs[best]))
        return Selector(terms[best], low, high, missing=face.missing)
