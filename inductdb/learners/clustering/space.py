"""Turns the rows into points: a number is standardised, and a category becomes a flag for each of its values.

A missing category is one more value. A missing number takes the column's mean, and so is exactly 0. So does a special
code such as -999.
"""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.learners.clustering import tuning
from inductdb.models import Attribute


class Space(NamedTuple):
    points: Floats  # (n_rows, n_coordinates), with a weighted mean of 0
    weights: Floats  # (n_rows,), with a mean of 1
    columns: list[slice]  # the coordinates of each attribute

    def take(self, rows: Ints) -> "Space":
        return Space(self.points[rows], self.weights[rows], self.columns)

    def sample(self, size: int, rng: np.random.Generator) -> "Space":
        n_rows = len(self.points)
        return self if n_rows <= size else self.take(np.sort(rng.choice(n_rows, size, replace=False)))


def points_of(dataset: Dataset) -> Space:
    weights, blocks, columns, start = dataset.sample_weight, [], [], 0
    for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
        block = coordinates(attribute, values, weights)
        blocks.append(block)
        columns.append(slice(start, start := start + len(block)))
    return Space(np.ascontiguousarray(np.concatenate(blocks).T), weights, columns)


def coordinates(attribute: Attribute, values: Floats, weights: Floats) -> Floats:
    """Return an attribute's centred coordinates, with shape (n_coordinates, n_rows)."""
    if attribute.nominal:
        codes = category_codes(attribute, values)
        flags = (codes == commonest_values(codes, weights)[:, None]).astype(np.float64)
        centred: Floats = flags - np.average(flags, axis=1, weights=weights)[:, None]
        return centred
    block, is_known = np.zeros((1, len(values))), known_values(attribute, values)
    if is_known.any():
        known = values[is_known] / (np.abs(values[is_known]).max() or 1)  # so that no square overflows
        amounts = _unskewed(known) if attribute.domain.numeric else known
        block[0, is_known] = _standardised(_without_outliers(amounts), weights[is_known])
    return block


def n_coordinates(attribute: Attribute) -> int:
    """Return the most coordinates that an attribute can have."""
    return min(len(attribute.values) + 1, tuning.MAX_CATEGORIES) if attribute.nominal else 1


def category_codes(attribute: Attribute, values: Floats) -> Ints:
    """Return the index of each value in `attribute.values`. A missing value gets the index after the last."""
    return np.nan_to_num(values, nan=len(attribute.values)).astype(np.intp)


def known_values(attribute: Attribute, values: Floats) -> Mask:
    is_known: Mask = np.isfinite(values) & ~np.isin(values, [attribute.position(code) for code in attribute.special])
    return is_known


def commonest_values(codes: Ints, weights: Floats) -> Ints:
    totals = np.bincount(codes, weights)
    commonest = np.argsort(-totals, kind="stable")[: tuning.MAX_CATEGORIES]
    return commonest[totals[commonest] > 0]


def _unskewed(values: Floats) -> Floats:
    """Return the logarithms of a skewed amount. Otherwise its few large values would make groups of their own."""
    if (values < 0).mean() > tuning.MAX_NEGATIVE_SHARE or _skewness(_without_outliers(values)) <= tuning.MAX_SKEWNESS:
        return values
    # Near 0, and for the odd negative amount, arcsinh is a straight line. Beyond the small amounts it is a logarithm.
    small, large = np.quantile(np.abs(values[values != 0]), [0.1, 0.9])
    logarithms: Floats = np.arcsinh(values / small)
    are_symmetric = abs(_skewness(_without_outliers(logarithms))) <= tuning.MAX_LOG_SKEWNESS
    return logarithms if are_symmetric or large > tuning.MIN_LOG_SPAN * small else values


def _skewness(values: Floats) -> float:
    return float((_standardised(values, np.ones(len(values))) ** 3).mean())


def _without_outliers(values: Floats) -> Floats:
    n_extreme = max(int(tuning.OUTLIER_SHARE * len(values)), 1)
    others = np.sort(values)[n_extreme:-n_extreme]
    if len(others) < 5:
        return values
    reach = tuning.OUTLIER_DEVIATIONS * others.std()
    return values.clip(min(others.mean() - reach, others[0]), max(others.mean() + reach, others[-1]))


def _standardised(values: Floats, weights: Floats) -> Floats:
    if values.min() == values.max():
        return np.zeros(len(values))
    centred = (values - np.average(values, weights=weights)) / np.ptp(values)  # so that no square underflows
    scaled: Floats = centred / np.sqrt(np.average(centred**2, weights=weights))
    scaled[scaled == 0] = np.finfo(np.float64).eps  # 0 itself stands for a missing number
    return scaled
