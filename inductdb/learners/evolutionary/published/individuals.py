"""The papers' individuals: two real bounds for each axis, a bit for each nominal value, DQ's angles, and a class."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.jit import by_reference, inlined
from inductdb.learners.evolutionary.published import tuning
from inductdb.learners.evolutionary.published.space import Space

BOTTOM, TOP = -tuning.OVERHANG, 1 + tuning.OVERHANG
BEST = 0  # the fittest individual stands first


@by_reference
class Population(NamedTuple):
    low: Floats
    high: Floats
    bits: Mask
    angle: Floats  # in the plane of each turned axis and the next
    label: Ints
    fitness: Floats


def new_population(size: int, space: Space) -> Population:
    axes = len(space.axes.attributes)
    return Population(
        low=np.zeros((size, axes)),
        high=np.zeros((size, axes)),
        bits=np.zeros((size, space.first_bit[-1]), dtype=np.bool_),
        angle=np.zeros((size, max(space.turned - 1, 0))),
        label=np.zeros(size, dtype=np.int64),
        fitness=np.zeros(size),
    )


@inlined
def copy_rule(source: Population, origin: int, target: Population, rule: int) -> None:
    for axis in range(source.low.shape[1]):
        target.low[rule, axis], target.high[rule, axis] = source.low[origin, axis], source.high[origin, axis]
    for value in range(source.bits.shape[1]):
        target.bits[rule, value] = source.bits[origin, value]
    for plane in range(source.angle.shape[1]):
        target.angle[rule, plane] = source.angle[origin, plane]
    target.label[rule], target.fitness[rule] = source.label[origin], source.fitness[origin]


@inlined
def bisect(rising: Floats, number: float) -> int:
    """How many of some rising numbers are at most this one. NaN stands last."""
    start, stop = 0, len(rising)
    while start < stop:
        middle = (start + stop) >> 1
        if rising[middle] <= number:
            start = middle + 1
        else:
            stop = middle
    return start
