"""The papers' individuals: two real bounds for each axis, a bit for each nominal value, DQ's angles, and a class."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.jit import by_reference, inlined
from inductdb.learners.evolutionary.published import tuning
from inductdb.learners.evolutionary.published.space import GeneSpace

MIN_BOUND, MAX_BOUND = -tuning.OVERHANG, 1 + tuning.OVERHANG
BEST = 0  # the position of the fittest individual


@by_reference
class PublishedPopulation(NamedTuple):
    low: Floats  # (size, n_axes): the lower bound on each axis
    high: Floats  # (size, n_axes): the upper bound
    bits: Mask  # (size, n_values): whether each value of each nominal attribute passes; see `GeneSpace.first_bit`
    angle: Floats  # (size, n_planes): the rotation in radians, in the plane of each rotated axis and the next
    label: Ints  # (size,): the class that each individual predicts
    fitness: Floats  # (size,)


def new_population(size: int, space: GeneSpace) -> PublishedPopulation:
    n_axes = len(space.axes.attributes)
    return PublishedPopulation(
        low=np.zeros((size, n_axes)),
        high=np.zeros((size, n_axes)),
        bits=np.zeros((size, space.first_bit[-1]), dtype=np.bool_),
        angle=np.zeros((size, max(space.n_rotated - 1, 0))),
        label=np.zeros(size, dtype=np.int64),
        fitness=np.zeros(size),
    )


@inlined
def copy_individual(
    source: PublishedPopulation, source_index: int, target: PublishedPopulation, target_index: int
) -> None:
    for axis in range(source.low.shape[1]):
        target.low[target_index, axis] = source.low[source_index, axis]
        target.high[target_index, axis] = source.high[source_index, axis]
    for value in range(source.bits.shape[1]):
        target.bits[target_index, value] = source.bits[source_index, value]
    for plane in range(source.angle.shape[1]):
        target.angle[target_index, plane] = source.angle[source_index, plane]
    target.label[target_index] = source.label[source_index]
    target.fitness[target_index] = source.fitness[source_index]


@inlined
def bisect_right(rising: Floats, number: float) -> int:
    """Return how many elements of a sorted array are at most `number`. Any NaN must be at its end."""
    start, stop = 0, len(rising)
    while start < stop:
        middle = (start + stop) >> 1
        if rising[middle] <= number:
            start = middle + 1
        else:
            stop = middle
    return start
