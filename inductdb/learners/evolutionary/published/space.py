"""The genes that a table's individuals have, and the arrays on which one evolution runs."""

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
from inductdb.learners.evolutionary.rotation import ScaledAxes


@dataclass(frozen=True)
class GeneSpace:
    """What stays the same for all the rules of one list."""

    is_dq: bool
    axes: ScaledAxes  # the ordered attributes, numbers first, each with its range scaled to [0, 1]
    n_rotated: int  # how many of the first axes are rotated
    nominal_attributes: Ints  # (n_nominal,)
    first_bit: Ints  # (n_nominal + 1,): where each one's values begin among an individual's bits, and then their number
    has_missing: Mask  # (n_attributes,): whether any training row lacks the value
    class_weights: Floats  # (n_classes,): the weight of one row of each class
    mutation_step: float  # how far a mutation moves a bound

    @classmethod
    def of(cls, dataset: Dataset, is_dq: bool) -> "GeneSpace":
        nominal: list[int] = []
        numeric: list[int] = []
        other_ordered: list[int] = []
        for index, attribute in enumerate(dataset.attributes):
            if attribute.nominal:
                nominal.append(index)
            elif attribute.domain.numeric:
                numeric.append(index)
            else:
                other_ordered.append(index)
        axes = ScaledAxes.of(numeric + other_ordered, dataset.X, outlier_share=0)
        sample = dataset.take(evenly_spaced(len(dataset), min(len(dataset), tuning.DISTANCE_ROWS)))
        return cls(
            is_dq,
            axes,
            n_rotated=len(numeric) if is_dq and len(numeric) > 1 else 0,
            nominal_attributes=np.array(nominal, dtype=np.int64),
            first_bit=np.cumsum([0, *(len(dataset.attributes[index].values) for index in nominal)]),
            has_missing=np.isnan(dataset.X).sum(axis=1) > 0,
            class_weights=dataset.class_weights,
            mutation_step=_min_distance(axes.coordinates(sample)),
        )


@by_reference
class ScaledData(NamedTuple):
    """The rows that are still uncovered, what the kernels need of the `GeneSpace`, and scratch arrays."""

    bitmaps: Bitmaps
    row_bits: Ints  # (n_rows,): the bit that stands for each row in a bitmap
    labels: Ints  # (n_rows,): the class of each row
    binned: Ints  # (n_attributes, n_rows): the bin of each value; a nominal value's bin is its own index
    coordinates: Floats  # (n_axes, 64 * n_words): the coordinate of the row that each bit stands for
    # These three have shape (n_axes, n_rows + 2), and hold the rows sorted along each axis. So that a search or a scan
    # needs no check for the ends, a first element is below every bound, and a last one is a missing value.
    sorted_coordinates: Floats
    sorted_bins: Ints
    sorted_bits: Ints
    ordered_attributes: Ints  # (n_axes,): the attribute of each axis
    n_rotated: int  # how many of the first axes are rotated
    nominal_attributes: Ints  # (n_nominal,)
    first_bit: Ints  # (n_nominal + 1,): see `GeneSpace`
    class_weights: Floats  # (n_classes,): the weight of one row of each class
    total_weight: float  # the weight of all these rows, which is the papers' N
    mutation_step: float
    is_dq: bool
    spans: Ints  # (max_spans, 2), scratch: the tests of the individual being evaluated, as the index takes them
    covered: Words  # (n_words,), scratch: the bitmap of the rows that it covers
    carried: Floats  # (64 * n_words,), scratch: for each bit, the coordinate that the next plane's angle rotates


def scale_data(space: GeneSpace, dataset: Dataset) -> ScaledData:
    # Every nominal value gets a bin, even if none of its rows is left, so that bins and an individual's bits line up.
    bins = [
        Bins(len(attribute.values), category_bins=np.arange(len(attribute.values))) if attribute.nominal else fitted
        for attribute, fitted in zip(dataset.attributes, Binner().fit(dataset), strict=True)
    ]
    ees, ordered = Ees(dataset, bins), space.axes.attributes
    row_coordinates, bit_coordinates = space.axes.coordinates(dataset), np.zeros((len(ordered), 64 * ees.n_words))
    bit_coordinates[:, ees.row_bits] = row_coordinates
    order = dataset.X[ordered].argsort(axis=1, kind="stable")  # NaN sorts last
    padding = (0, 0), (1, 1)
    sorted_bins = np.pad(np.take_along_axis(ees.binned[ordered], order, axis=1), padding, constant_values=-1)
    sorted_bins[:, -1] = ees.n_bins[ordered]
    sorted_coordinates = np.pad(np.take_along_axis(row_coordinates, order, axis=1), padding, constant_values=np.nan)
    sorted_coordinates[:, 0] = -np.inf
    return ScaledData(
        bitmaps=ees.bitmaps,
        row_bits=ees.row_bits,
        labels=dataset.labels,
        binned=ees.binned,
        coordinates=bit_coordinates,
        # An array with another memory layout would make numba compile the kernels again.
        sorted_coordinates=np.ascontiguousarray(sorted_coordinates),
        sorted_bins=np.ascontiguousarray(sorted_bins),
        sorted_bits=np.ascontiguousarray(np.pad(ees.row_bits[order], padding)),
        ordered_attributes=ordered,
        n_rotated=space.n_rotated,
        nominal_attributes=space.nominal_attributes,
        first_bit=space.first_bit,
        class_weights=space.class_weights,
        total_weight=float((space.class_weights * dataset.class_counts).sum()),
        mutation_step=space.mutation_step,
        is_dq=space.is_dq,
        spans=np.empty((2 * len(ordered) + space.first_bit[-1], 2), dtype=np.int64),
        covered=np.empty(ees.n_words, dtype=np.uint64),
        carried=np.empty(64 * ees.n_words),
    )


def _min_distance(coordinates: Floats) -> float:
    """Return the least Euclidean distance between two rows that differ, or 1 if that is less.

    `coordinates` has shape (n_axes, n_rows). An axis on which either row has no value adds nothing.
    """
    n_rows = coordinates.shape[1]
    squared_distances = np.zeros((n_rows, n_rows))
    for values in coordinates:
        squared_distances += np.fmax((values[:, None] - values) ** 2, 0)
    return float(np.sqrt(squared_distances[squared_distances > 0].min(initial=1.0)))
