"""The search space of a table, and the rows that one evolution runs on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.binning import Binner, Bins
from inductdb.ees.bitmaps import Bitmaps
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.ees.sampling import evenly_spaced
from inductdb.jit import by_reference
from inductdb.learners.evolutionary.published import tuning
from inductdb.learners.evolutionary.rotation import Axes


@dataclass(frozen=True)
class Space:
    is_dq: bool
    axes: Axes  # the ordered attributes, each with its range scaled to [0, 1]
    turned: int  # how many of the first axes the angles turn
    nominal: Ints  # the other attributes
    first_bit: Ints  # of each of those in an individual, and then the number of bits
    has_missing: Mask  # by attribute
    weights: Floats  # of a row of each class
    step: float  # by which a mutation moves a bound

    @classmethod
    def of(cls, dataset: Dataset, is_dq: bool) -> "Space":
        attributes = dataset.attributes
        nominal = [index for index, each in enumerate(attributes) if each.nominal]
        numbers = [index for index, each in enumerate(attributes) if not each.nominal and each.domain.numeric]
        others = [index for index, each in enumerate(attributes) if not each.nominal and not each.domain.numeric]
        axes = Axes.of(numbers + others, dataset.X, outlier_share=0)
        probes = dataset.take(evenly_spaced(len(dataset), min(len(dataset), tuning.DISTANCE_ROWS)))
        return cls(
            is_dq,
            axes,
            turned=len(numbers) if is_dq and len(numbers) > 1 else 0,
            nominal=np.array(nominal, dtype=np.int64),
            first_bit=np.cumsum([0, *(len(attributes[index].values) for index in nominal)]),
            has_missing=np.isnan(dataset.X).sum(axis=1) > 0,
            weights=dataset.class_weights,
            step=_least_distance(_coordinates(axes, probes)),
        )


@by_reference
class Rows(NamedTuple):
    """The rows left, with what kernels need of the space, and their scratch arrays."""

    bitmaps: Bitmaps
    row_bits: Ints
    labels: Ints
    codes: Ints  # by attribute and row
    coordinates: Floats  # by axis and by bit of a bitmap
    # Each axis's rows in order, between one that is below every bound and one that is missing.
    sorted_coordinates: Floats
    sorted_codes: Ints
    sorted_bits: Ints
    ordered: Ints  # the attribute of each axis
    turned: int
    nominal: Ints
    first_bit: Ints
    weights: Floats
    total: float  # what all the rows count for
    step: float
    is_dq: bool
    spans: Ints  # scratch: the individual being evaluated, in the EES's form
    covered: Words  # scratch: its rows
    turning: Floats  # scratch: by bit, the coordinate that the next angle turns


def rows_of(space: Space, dataset: Dataset) -> Rows:
    # A value keeps its bit when its rows are gone.
    bins = [
        Bins(len(attribute.values), category_bins=np.arange(len(attribute.values))) if attribute.nominal else fitted
        for attribute, fitted in zip(dataset.attributes, Binner().fit(dataset), strict=True)
    ]
    ees, ordered = Ees(dataset, bins), space.axes.attributes
    by_row, by_bit = _coordinates(space.axes, dataset), np.zeros((len(ordered), 64 * ees.n_words))
    by_bit[:, ees.row_bits] = by_row
    order = dataset.X[ordered].argsort(axis=1, kind="stable")  # NaN sorts last
    ends = (0, 0), (1, 1)
    sorted_codes = np.pad(np.take_along_axis(ees.binned[ordered], order, axis=1), ends, constant_values=-1)
    sorted_codes[:, -1] = ees.n_bins[ordered]
    sorted_coordinates = np.pad(np.take_along_axis(by_row, order, axis=1), ends, constant_values=np.nan)
    sorted_coordinates[:, 0] = -np.inf
    return Rows(
        ees.bitmaps,
        ees.row_bits,
        dataset.labels,
        ees.binned,
        by_bit,
        np.ascontiguousarray(sorted_coordinates),  # another layout would compile the kernels again
        np.ascontiguousarray(sorted_codes),
        np.ascontiguousarray(np.pad(ees.row_bits[order], ends)),
        ordered,
        space.turned,
        space.nominal,
        space.first_bit,
        space.weights,
        float((space.weights * dataset.class_counts).sum()),
        space.step,
        space.is_dq,
        spans=np.empty((2 * len(ordered) + space.first_bit[-1], 2), dtype=np.int64),
        covered=np.empty(ees.n_words, dtype=np.uint64),
        turning=np.empty(64 * ees.n_words),
    )


def _coordinates(axes: Axes, dataset: Dataset) -> Floats:
    return axes.coordinates(dataset).reshape(len(axes.attributes), len(dataset))


def _least_distance(coordinates: Floats) -> float:
    """The least Euclidean distance between two rows that differ, in the axes that both have."""
    squares = np.zeros((coordinates.shape[1], coordinates.shape[1]))
    for values in coordinates:
        squares += np.fmax((values[:, None] - values) ** 2, 0)
    return float(np.sqrt(squares[squares > 0].min(initial=1.0)))
