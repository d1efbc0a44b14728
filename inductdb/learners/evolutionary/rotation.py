"""DQ's boxes in compiled code: the frame that an individual's angles give, and the rows inside its faces."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.jit import ZERO, by_reference, inlined, kernel
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.population import Population, code_range

_FAR = 1e6  # an outlier's coordinate on a scale where most rows lie in [0, 1]
_HUGE, _TINY = 1e150, 1e-150  # between these, a quotient cannot overflow


@by_reference
class Axes(NamedTuple):
    """The attributes that may be turned, each scaled so that nearly all rows lie in [0, 1]."""

    attributes: Ints
    origins: Floats
    scales: Floats

    @classmethod
    def of(cls, attributes: list[int], values: Floats, outlier_share: float = tuning.OUTLIER_SHARE) -> "Axes":
        origins, scales = np.zeros(len(attributes)), np.ones(len(attributes))
        for axis, column in enumerate(values[attributes]):
            finite = column[np.abs(column) < _HUGE]
            if len(finite):
                low, high = np.quantile(finite, [outlier_share, 1 - outlier_share])
                origins[axis], scales[axis] = low, max(high - low, 0) or np.ptp(finite) or 1
        return cls(np.array(attributes, dtype=np.int64), origins, np.maximum(scales, _TINY))

    def scaled(self, values: Floats, axis: int) -> Floats:
        with np.errstate(over="ignore"):
            coordinates: Floats = (values - self.origins[axis]) / self.scales[axis]
        return coordinates.clip(-_FAR, _FAR)

    def coordinates(self, dataset: Dataset) -> Floats:
        """By axis and row."""
        return np.array([self.scaled(values, axis) for axis, values in enumerate(dataset.X[self.attributes])])


@by_reference
class Frame(NamedTuple):
    """The rows along each axis, and the turned faces of the individual last given to `turn`."""

    attributes: Ints
    sizes: Ints
    coordinates: NDArray[np.float32]  # by axis and by bit of a bitmap
    edges: Floats  # by axis: where each code begins
    turned: Mask  # by attribute
    directions: Floats  # of each turned axis
    limits: Floats  # the interval along it
    centre: Floats  # of the box, by axis
    sums: NDArray[np.float32]  # scratch: the projections of one word's rows


def new_frame(ees: Ees, axes: Axes) -> Frame:
    count, sizes = len(axes.attributes), ees.n_bins[axes.attributes]
    coordinates = np.zeros((count, 64 * ees.n_words), dtype=np.float32)
    edges = np.zeros((count, sizes.max(initial=0) + 1))
    for axis, attribute in enumerate(axes.attributes):
        coordinates[axis, ees.row_bits] = axes.scaled(ees.dataset.X[attribute], axis)
        inner = ees.bins[attribute].thresholds
        assert inner is not None
        edges[axis, 1 : sizes[axis] + 1] = [*axes.scaled(inner, axis), 1]
    return Frame(
        axes.attributes,
        sizes,
        coordinates,
        edges,
        turned=np.zeros(len(ees.bins), dtype=np.bool_),
        directions=np.zeros((count, count)),
        limits=np.zeros((count, 2)),
        centre=np.zeros(count),
        sums=np.zeros(64, np.float32),
    )


@kernel
def turn(frame: Frame, rules: Population, rule: int) -> None:
    """Turn the box about its centre, one plane after another."""
    axes = len(frame.attributes)
    for axis in range(axes):
        frame.turned[frame.attributes[axis]] = False
    for axis in range(axes - 1):
        angle, partner = rules.angle[rule, axis], rules.partner[rule, axis]
        if angle != 0:
            for each in (axis, partner):
                if not frame.turned[frame.attributes[each]]:
                    _begin_turning(frame, rules, rule, each)
            cosine, sine = math.cos(angle), math.sin(angle)
            for term in range(axes):
                one, other = frame.directions[axis, term], frame.directions[partner, term]
                frame.directions[axis, term] = cosine * one + sine * other
                frame.directions[partner, term] = cosine * other - sine * one
    # Each interval follows the centre to its projection on the new direction.
    for axis in range(axes):
        if frame.turned[frame.attributes[axis]]:
            offset = -frame.centre[axis]
            for term in range(axes):
                offset += frame.directions[axis, term] * frame.centre[term]
            frame.limits[axis, 0] += offset
            frame.limits[axis, 1] += offset


@inlined
def _begin_turning(frame: Frame, rules: Population, rule: int, axis: int) -> None:
    """Set out an axis as it lies before any turn."""
    frame.turned[frame.attributes[axis]] = True
    for term in range(len(frame.attributes)):
        frame.directions[axis, term] = 1.0 if term == axis else 0.0
    start, stop = code_range(rules, rule, frame.attributes[axis], frame.sizes[axis])
    low, high = frame.edges[axis, start], frame.edges[axis, stop]
    frame.centre[axis] = (low + high) / 2
    frame.limits[axis, 0] = low if start > 0 else -math.inf
    frame.limits[axis, 1] = high if stop < frame.sizes[axis] else math.inf


@inlined
def keep_inside(frame: Frame, covered: Words) -> int:
    """Clear the rows outside the turned faces, passing over words that the EES has emptied.

    Returns how many terms the faces have beyond one each.
    """
    extra_terms = 0
    for axis in range(len(frame.attributes)):
        low, high = np.float32(frame.limits[axis, 0]), np.float32(frame.limits[axis, 1])
        if not frame.turned[frame.attributes[axis]] or (low == -math.inf and high == math.inf):
            continue
        terms = 0
        for term in range(len(frame.attributes)):
            if frame.directions[axis, term] != 0:
                terms += 1
        extra_terms += terms - 1
        for word in range(len(covered)):
            if covered[word] != ZERO:
                covered[word] &= _inside(frame, axis, word, low, high)
    return extra_terms


@inlined
def _inside(frame: Frame, axis: int, word: int, low: np.float32, high: np.float32) -> np.uint64:
    """Which rows of one word lie inside a face. The loops over them have no branch, so they can be vectorised."""
    sums = frame.sums
    for row in range(64):
        sums[row] = 0
    for term in range(len(frame.attributes)):
        weight = np.float32(frame.directions[axis, term])
        if weight != 0:
            coordinates = frame.coordinates[term, 64 * word :]
            for row in range(64):
                sums[row] += weight * coordinates[row]
    inside = ZERO
    for row in range(64):
        inside |= np.uint64((sums[row] > low) & (sums[row] <= high)) << np.uint64(row)
    return inside
