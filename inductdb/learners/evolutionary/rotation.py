"""DQ's rotated boxes in compiled code: the faces that an individual's angles give, and the rows inside them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.jit import ZERO, by_reference, inlined, kernel
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.population import Population, gene_bins

_MAX_COORDINATE = 1e6  # outliers are clipped to this, on a scale where most rows lie in [0, 1]
_HUGE, _TINY = 1e150, 1e-150  # the quotient of two numbers between these cannot overflow


@by_reference
class ScaledAxes(NamedTuple):
    """The attributes that span a box's space. Each is scaled so that nearly all rows lie in [0, 1]."""

    attributes: Ints  # (n_axes,): the attribute of each axis
    origins: Floats  # (n_axes,): the value that is scaled to 0
    scales: Floats  # (n_axes,): the difference in values that is scaled to 1

    @classmethod
    def of(cls, attributes: list[int], X: Floats, outlier_share: float = tuning.OUTLIER_SHARE) -> "ScaledAxes":
        """Return the axes for some attributes, with `outlier_share` of the rows beyond each end of [0, 1]."""
        origins, scales = np.zeros(len(attributes)), np.ones(len(attributes))
        for axis, values in enumerate(X[attributes]):
            finite = values[np.abs(values) < _HUGE]
            if len(finite):
                low, high = np.quantile(finite, [outlier_share, 1 - outlier_share])
                origins[axis] = low
                scales[axis] = high - low if high > low else np.ptp(finite) or 1
        return cls(np.array(attributes, dtype=np.int64), origins, np.maximum(scales, _TINY))

    def scale(self, values: Floats, axis: int) -> Floats:
        """Return the coordinates of some values along an axis."""
        with np.errstate(over="ignore"):
            coordinates: Floats = (values - self.origins[axis]) / self.scales[axis]
        return coordinates.clip(-_MAX_COORDINATE, _MAX_COORDINATE)

    def coordinates(self, dataset: Dataset) -> Floats:
        """Return the coordinates of all rows, in shape (n_axes, n_rows)."""
        scaled = [self.scale(values, axis) for axis, values in enumerate(dataset.X[self.attributes])]
        return np.array(scaled).reshape(len(self.attributes), len(dataset))


@by_reference
class Rotation(NamedTuple):
    """The rows' coordinates, and the rotated faces of the individual that was last passed to `rotate`."""

    attributes: Ints  # (n_axes,): the attribute of each axis
    n_bins: Ints  # (n_axes,): its number of bins
    coordinates: NDArray[np.float32]  # (n_axes, 64 * n_words): the coordinate of the row that each bit stands for
    bin_edges: Floats  # (n_axes, max(n_bins) + 1): the coordinate at which each bin begins, and then 1
    # `rotate` sets these four. The last three hold only for the axes that are rotated.
    is_rotated: Mask  # (n_attributes,): whether the face of each attribute is rotated
    directions: Floats  # (n_axes, n_axes): the unit vector of each face
    limits: Floats  # (n_axes, 2): the lower and upper bound along that vector
    centre: Floats  # (n_axes,): the centre of the box
    projections: NDArray[np.float32]  # (64,), scratch: the projections of the rows of one word


def new_rotation(ees: Ees, axes: ScaledAxes) -> Rotation:
    n_axes, n_bins = len(axes.attributes), ees.n_bins[axes.attributes]
    coordinates = np.zeros((n_axes, 64 * ees.n_words), dtype=np.float32)
    bin_edges = np.zeros((n_axes, n_bins.max(initial=0) + 1))
    for axis, attribute in enumerate(axes.attributes):
        coordinates[axis, ees.row_bits] = axes.scale(ees.dataset.X[attribute], axis)
        thresholds = ees.bins[attribute].thresholds
        assert thresholds is not None
        bin_edges[axis, 1 : n_bins[axis] + 1] = [*axes.scale(thresholds, axis), 1]
    return Rotation(
        axes.attributes,
        n_bins,
        coordinates,
        bin_edges,
        is_rotated=np.zeros(len(ees.bins), dtype=np.bool_),
        directions=np.zeros((n_axes, n_axes)),
        limits=np.zeros((n_axes, 2)),
        centre=np.zeros(n_axes),
        projections=np.zeros(64, np.float32),
    )


@kernel
def rotate(rotation: Rotation, population: Population, individual: int) -> None:
    """Rotate an individual's box about its centre, one plane after another, and write its faces to `rotation`."""
    n_axes = len(rotation.attributes)
    for axis in range(n_axes):
        rotation.is_rotated[rotation.attributes[axis]] = False
    for axis in range(n_axes - 1):
        angle, partner = population.angle[individual, axis], population.partner[individual, axis]
        if angle != 0:
            for plane_axis in (axis, partner):
                if not rotation.is_rotated[rotation.attributes[plane_axis]]:
                    _initialise_face(rotation, population, individual, plane_axis)
            cosine, sine = math.cos(angle), math.sin(angle)
            for term in range(n_axes):
                x, y = rotation.directions[axis, term], rotation.directions[partner, term]
                rotation.directions[axis, term] = cosine * x + sine * y
                rotation.directions[partner, term] = cosine * y - sine * x
    # Each interval moves with the centre, to the centre's projection on the new direction.
    for axis in range(n_axes):
        if rotation.is_rotated[rotation.attributes[axis]]:
            shift = -rotation.centre[axis]
            for term in range(n_axes):
                shift += rotation.directions[axis, term] * rotation.centre[term]
            rotation.limits[axis, 0] += shift
            rotation.limits[axis, 1] += shift


@inlined
def _initialise_face(rotation: Rotation, population: Population, individual: int, axis: int) -> None:
    """Mark an axis as rotated, and set its face as it is before any rotation."""
    rotation.is_rotated[rotation.attributes[axis]] = True
    for term in range(len(rotation.attributes)):
        rotation.directions[axis, term] = 1.0 if term == axis else 0.0
    start, stop = gene_bins(population, individual, rotation.attributes[axis], rotation.n_bins[axis])
    low, high = rotation.bin_edges[axis, start], rotation.bin_edges[axis, stop]
    rotation.centre[axis] = (low + high) / 2
    rotation.limits[axis, 0] = low if start > 0 else -math.inf
    rotation.limits[axis, 1] = high if stop < rotation.n_bins[axis] else math.inf


@inlined
def apply_rotated_faces(rotation: Rotation, covered: Words) -> int:
    """Clear the rows outside the rotated faces from a bitmap of shape (n_words,), skipping words that are empty.

    Return the number of terms in those faces, not counting the first of each.
    """
    n_extra_terms = 0
    for axis in range(len(rotation.attributes)):
        low, high = np.float32(rotation.limits[axis, 0]), np.float32(rotation.limits[axis, 1])
        if not rotation.is_rotated[rotation.attributes[axis]] or (low == -math.inf and high == math.inf):
            continue
        n_terms = 0
        for term in range(len(rotation.attributes)):
            if rotation.directions[axis, term] != 0:
                n_terms += 1
        n_extra_terms += n_terms - 1
        for word in range(len(covered)):
            if covered[word] != ZERO:
                covered[word] &= _word_inside(rotation, axis, word, low, high)
    return n_extra_terms


@inlined
def _word_inside(rotation: Rotation, axis: int, word: int, low: np.float32, high: np.float32) -> np.uint64:
    """Return which of one word's 64 rows lie inside a face. The loops have no branch, so they can be vectorised."""
    projections = rotation.projections
    for row in range(64):
        projections[row] = 0
    for term in range(len(rotation.attributes)):
        weight = np.float32(rotation.directions[axis, term])
        if weight != 0:
            coordinates = rotation.coordinates[term, 64 * word :]
            for row in range(64):
                projections[row] += weight * coordinates[row]
    inside = ZERO
    for row in range(64):
        inside |= np.uint64((projections[row] > low) & (projections[row] <= high)) << np.uint64(row)
    return inside
