"""The bins that points searches, and the knots at which a ramp may begin or end."""

import math

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.binning import Binner, Cuts, ordered_bins
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.ees.sampling import evenly_spaced
from inductdb.learners.points import tuning
from inductdb.models import Attribute, Domain

# A column whose values are larger than this, or smaller than its inverse, gets no ramp: the points could overflow.
_MAX_MAGNITUDE = 1e100


def build_index(dataset: Dataset, cuts: Cuts, exact_thresholds: Cuts) -> Ees:
    """Return the index to search. Each of the `exact_thresholds` replaces the quantile that is nearest to it."""
    max_thresholds = tuning.MAX_BINS - 1
    binner = Binner(
        max_bins=tuning.MAX_BINS,
        n_quantiles=min(tuning.MIN_CUTS + int(tuning.CUTS_PER_ROOT * math.sqrt(len(dataset))), max_thresholds),
        tail_focus=tuning.TAIL_FOCUS,
        cap_common_values=True,
        few_categories=tuning.MAX_BINS,
        max_categories=tuning.MAX_BINS - 1,
        min_category_rows=tuning.MIN_CATEGORY_ROWS,
    )
    all_bins = []
    for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
        if attribute.nominal:
            informative = _informative_categories(values, len(attribute.values), dataset)
            all_bins.append(binner.nominal_bins(attribute, values, dataset.labels, preferred=informative))
            continue
        if attribute.name in cuts:
            given = cuts[attribute.name]
            quantiles = given[evenly_spaced(len(given), min(len(given), max_thresholds))]
        else:
            quantiles = binner.thresholds(attribute, values, dataset.labels)
        thresholds = quantiles.copy()
        for exact in exact_thresholds.get(attribute.name, ()):
            thresholds[np.abs(quantiles - exact).argmin()] = exact
        all_bins.append(ordered_bins(values, np.unique(thresholds)))
    return Ees(dataset, all_bins)


def _informative_categories(values: Floats, n_categories: int, dataset: Dataset) -> Mask | None:
    """Return the categories whose mean target differs by more than the most extreme of so many would by luck."""
    if n_categories <= tuning.MAX_BINS:
        return None
    y = dataset.y / np.abs(dataset.y).max()  # so that its squares cannot overflow
    if dataset.target.role_columns:
        y = dataset.sample_weight * (y - np.average(y, weights=dataset.sample_weight))
    present = ~np.isnan(values)
    categories = values[present].astype(np.intp)
    counts = np.bincount(categories, minlength=n_categories)
    deviations = np.bincount(categories, y[present] - y.mean(), n_categories)
    squared_z_scores = deviations**2 / ((y.var() or 1.0) * (counts + tuning.CATEGORY_PRIOR_ROWS))
    largest_by_luck = 2 * math.log(n_categories)  # the expected maximum of that many squared normal scores
    informative: Mask = squared_z_scores > tuning.CATEGORY_EVIDENCE * largest_by_luck
    return informative


def knots_of(attribute: Attribute, values: Floats, thresholds: Floats, *, has_given_cuts: bool) -> Floats | None:
    """Return the n_bins + 1 knots of a numeric attribute, so that bin k lies between knots k and k + 1.

    They are round numbers near the thresholds and the two extremes, unless the user gave the cuts. The result is None
    if the attribute can have no ramp.
    """
    finite = values[np.isfinite(values)]
    if not 1 / _MAX_MAGNITUDE < np.abs(finite).max(initial=0.0) < _MAX_MAGNITUDE:
        return None
    if has_given_cuts:
        return np.pad(thresholds, 1, mode="edge")
    ends = np.r_[-np.inf, thresholds, np.inf].clip(finite.min(), finite.max())
    distinct, indexes = np.unique(ends, return_inverse=True)
    if len(distinct) < 2:
        return None
    return _round_keeping_order(distinct, whole=attribute.domain is Domain.INTEGER)[indexes]


def _round_keeping_order(numbers: Floats, *, whole: bool) -> Floats:
    """Replace each of some rising numbers with the roundest number that is nearer to it than to its neighbours."""
    half_gaps = np.pad(np.diff(numbers), 1, mode="edge") / 2
    room_below, room_above = half_gaps[:-1], half_gaps[1:]
    min_decimals = -math.floor(math.log10(np.abs(numbers).max()))
    max_decimals = min(-math.floor(math.log10(max(half_gaps.min(), 1 / _MAX_MAGNITUDE))), min_decimals + 15)
    if whole:
        max_decimals = min(max_decimals, 0)
    rounded = numbers.copy()
    for decimals in range(max_decimals, min_decimals - 1, -1):  # rounder candidates come later, and overwrite
        to_halves, to_wholes = np.round(2 * numbers, decimals) / 2, np.round(numbers, decimals)
        for candidates in (to_halves, to_wholes):
            fits = (numbers - candidates < room_below) & (candidates - numbers < room_above)
            if whole:
                fits &= candidates % 1 == 0
            rounded[fits] = candidates[fits]
    # Going through text removes errors in the last digit, and adding 0 turns -0.0 into 0.0.
    return np.array([float(f"{number:.15g}") + 0.0 for number in rounded.tolist()])
