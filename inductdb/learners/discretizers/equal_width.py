"""Intervals of one width, between the least and the greatest finite value."""

import math

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers import tuning
from inductdb.learners.discretizers.columns import Column, discretized
from inductdb.learners.options import EqualOptions
from inductdb.models import Discretization, Domain
from inductdb.models.floats import nearest_float32
from inductdb.work import Work


def fit(dataset: Dataset, options: EqualOptions, work: Work) -> Discretization:
    def cuts(column: Column) -> list[float]:
        finite = column.values[np.isfinite(column.values)]
        if not len(finite):
            return []
        low, high = float(finite[0]), float(finite[-1])
        width = high / options.bins - low / options.bins
        even = (low * (1 - step / options.bins) + high * (step / options.bins) for step in range(1, options.bins))
        return sorted({cut for each in even if low <= (cut := _shortened(each, width, column)) < high})

    return discretized(dataset, work, cuts)


def _shortened(cut: float, width: float, column: Column) -> float:
    """The shortest number close to a cut that parts the rows as it does."""
    cut = float(f"{cut:.15g}")
    if column.attribute.domain is not Domain.REAL:
        return math.floor(cut)
    roundings = [float(f"{cut:.{digits}g}") for digits in range(1, 16)]
    if column.attribute.is_float32:
        cut, roundings = nearest_float32(cut), list(map(nearest_float32, roundings))
    rows_below = np.searchsorted(column.values, roundings, "right")
    faithful = (each for each, rows in zip(roundings, rows_below, strict=True) if rows == rows_below[-1])
    return next(each for each in faithful if abs(each - cut) <= width / tuning.ROUNDING_PARTS)
