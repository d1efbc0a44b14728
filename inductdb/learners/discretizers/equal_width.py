"""Equal-width intervals between the smallest and the largest finite value."""

import math

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers import tuning
from inductdb.learners.discretizers.columns import SortedColumn, discretize
from inductdb.learners.options import EqualOptions
from inductdb.models import Discretization, Domain
from inductdb.models.floats import nearest_float32
from inductdb.work import Work


def fit(dataset: Dataset, options: EqualOptions, work: Work) -> Discretization:
    return discretize(dataset, work, lambda column: _equal_width_cuts(column, options.bins))


def _equal_width_cuts(column: SortedColumn, n_bins: int) -> list[float]:
    finite = column.values[np.isfinite(column.values)]
    if not len(finite):
        return []
    # These formulas avoid high - low, which can overflow.
    low, high = float(finite[0]), float(finite[-1])
    width = high / n_bins - low / n_bins
    exact_cuts = (low * (1 - step / n_bins) + high * (step / n_bins) for step in range(1, n_bins))
    cuts = {_round_cut(cut, width, column) for cut in exact_cuts}
    return sorted(cut for cut in cuts if low <= cut < high)


def _round_cut(cut: float, width: float, column: SortedColumn) -> float:
    """Return the shortest number that is close to a cut and divides the rows in the same way."""
    cut = float(f"{cut:.15g}")
    if column.attribute.domain is not Domain.REAL:
        return math.floor(cut)
    roundings = [float(f"{cut:.{digits}g}") for digits in range(1, 16)]
    if column.attribute.is_float32:
        cut, roundings = nearest_float32(cut), list(map(nearest_float32, roundings))
    rows_below = np.searchsorted(column.values, roundings, "right")
    return next(
        rounding
        for rounding, n_rows in zip(roundings, rows_below, strict=True)
        if n_rows == rows_below[-1] and abs(rounding - cut) <= width / tuning.ROUNDING_PARTS
    )
