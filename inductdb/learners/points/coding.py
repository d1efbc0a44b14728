"""Few enough codes of each attribute that a set of them is one machine word, and the knots where slopes may end."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.binning import Bins, Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.ees.sampling import evenly_spaced
from inductdb.jit import by_reference
from inductdb.learners.points import tuning
from inductdb.models import Attribute, Domain

MAX_CODES = 62  # one more bit stands for a missing value, and one for the end of a range
_WIDEST = 1e100  # of a slope, and its inverse the narrowest, so that points for a unit stay finite


@by_reference
class Columns(NamedTuple):
    """The attributes as kernels read them."""

    codes: NDArray[np.uint8]  # by row and attribute
    sizes: Ints
    nominal: Mask
    pooled: Mask  # whether code 0 stands for all the rare values, which no test lists
    listed: Ints  # by attribute, how many values of a ranked ENUM lie below each code; its ranges print as lists
    choice_nats: Floats  # to name one value or one bound
    knots: Floats  # by attribute, where a slope may end: code k lies between knots k and k + 1. NaN for no slopes
    max_values: int


def indexed(dataset: Dataset, amounts: Floats, cuts: Cuts, wanted: Cuts) -> Ees:
    """`wanted` thresholds take the places of the nearest quantiles."""
    edges, pooled = {}, {}
    for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
        if not attribute.nominal:
            edges[attribute.name] = _moved(
                _edges(values, cuts.get(attribute.name)), wanted.get(attribute.name, np.empty(0))
            )
        elif coding := _pooled_coding(values, len(attribute.values), amounts):
            pooled[attribute.name] = coding
    from inductdb.ees.binning import Binner

    fitted = zip(dataset.attributes, Binner().fit(dataset, edges), strict=True)
    return Ees(dataset, [pooled.get(attribute.name, bins) for attribute, bins in fitted])


def columns_of(ees: Ees, cuts: Cuts, sloping: Mask, max_values: int) -> Columns:
    attributes, sizes = ees.dataset.attributes, ees.n_bins
    knots = np.full((len(sizes), MAX_CODES + 1), np.nan)
    for place in np.flatnonzero(sloping & (sizes > 2)).tolist():
        attribute, edges = attributes[place], ees.bins[place].thresholds
        if edges is not None and attribute.domain.numeric:
            own = _knots(attribute, ees.dataset.X[place], edges, cuts)
            knots[place, : len(own)] = own
    choices = np.where(ees.nominal, [len(each.values) for each in attributes], sizes)
    return Columns(
        codes=np.ascontiguousarray(ees.binned.T, dtype=np.uint8),
        sizes=sizes,
        nominal=ees.nominal,
        pooled=np.array([coding.has_rare_bin for coding in ees.bins]),
        listed=np.array(list(map(_listed, attributes, ees.bins))),
        choice_nats=np.log(np.maximum(choices - 1, 1)),
        knots=knots,
        max_values=max_values,
    )


def _edges(values: Floats, cuts: Floats | None) -> Floats:
    """Every value if there are few, and else quantiles, which are closer in the tails."""
    if cuts is not None:
        return cuts[evenly_spaced(len(cuts), min(len(cuts), MAX_CODES - 1))]
    distinct, rows = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= MAX_CODES:
        return distinct[:-1]
    count = min(tuning.MIN_CUTS + int(tuning.CUTS_PER_ROOT * len(values) ** 0.5), MAX_CODES - 1)
    even = np.arange(1, count + 1) / (count + 1)
    shares = even + tuning.TAIL_FOCUS * (np.sin(even * np.pi / 2) ** 2 - even)
    below = rows.clip(max=len(values) / count).cumsum()  # so that a common value, such as 0, takes few of the cuts
    return np.unique(distinct[below.searchsorted(shares * below[-1]).clip(max=len(distinct) - 2)])


def _moved(edges: Floats, wanted: Floats) -> Floats:
    moved = edges.copy()
    for threshold in wanted:
        moved[np.abs(edges - threshold).argmin()] = threshold
    return np.unique(moved)


def _pooled_coding(values: Floats, legal: int, amounts: Floats) -> Bins | None:
    """Codes for the commonest values, and for any whose amounts differ by more than chance gives among so many."""
    present = ~np.isnan(values)
    indexes = values[present].astype(np.intp)
    rows = np.bincount(indexes, minlength=legal)
    if np.count_nonzero(rows) <= MAX_CODES:
        return None
    excess = np.bincount(indexes, amounts[present] - amounts.mean(), legal)
    is_telling = excess**2 > tuning.TELLING * 2 * math.log(legal) * amounts.var() * (rows + tuning.PRIOR_ROWS)
    first = np.lexsort((-rows, ~is_telling))[: MAX_CODES - 1]
    kept = np.sort(first[(is_telling | (rows >= tuning.FREQUENT_ROWS))[first]])
    groups = np.zeros(legal, dtype=np.int64)
    groups[kept] = 1 + np.arange(len(kept))
    return Bins(len(kept) + 1, category_bins=groups, has_rare_bin=True)


def _listed(attribute: Attribute, coding: Bins) -> Ints:
    listed = np.zeros(MAX_CODES + 1, dtype=np.int64)
    if coding.thresholds is not None and attribute.is_ranked and (order := attribute.declared_order):
        listed[1 : coding.n_bins] = [order.index(attribute.value_at(edge)) + 1 for edge in coding.thresholds]
        listed[coding.n_bins] = len(order)
    return listed


def _knots(attribute: Attribute, values: Floats, edges: Floats, cuts: Cuts) -> Floats:
    """None for a column whose scale no slope could be written in."""
    finite = values[np.isfinite(values)]
    if not 1 / _WIDEST < np.abs(finite).max(initial=0.0) < _WIDEST:
        return edges[:0]
    if attribute.name in cuts:
        return np.pad(edges, 1, mode="edge")
    distinct, places = np.unique(np.r_[-np.inf, edges, np.inf].clip(finite.min(), finite.max()), return_inverse=True)
    return _rounded(distinct, attribute.domain is Domain.INTEGER)[places] if len(distinct) > 1 else edges[:0]


def _rounded(numbers: Floats, is_whole: bool) -> Floats:
    """Each of some rising numbers as the roundest that is still nearer to it than to its neighbours."""
    room = np.pad(np.diff(numbers), 1, mode="edge") / 2
    rounded, coarsest = numbers.copy(), -math.floor(math.log10(np.abs(numbers).max()))
    finest = min(-math.floor(math.log10(max(room.min(), 1 / _WIDEST))), coarsest + 15)
    for digits in range(min(finest, 0) if is_whole else finest, coarsest - 1, -1):
        for near in (np.round(2 * numbers, digits) / 2, np.round(numbers, digits)):
            fits = (numbers - near < room[:-1]) & (near - numbers < room[1:]) & ((near % 1 == 0) | (not is_whole))
            rounded[fits] = near[fits]
    return np.array([float(f"{each:.15g}") + 0.0 for each in rounded.tolist()])  # without the dust of scaling
