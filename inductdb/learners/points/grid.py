"""What the search may choose from: few enough codes of each attribute that a set of them is one machine word."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.examples import Examples, Floats, Ints, Mask, spread
from inductdb.ees.index import Coding, Cuts, Ees
from inductdb.learners.common.sampling import least_rows
from inductdb.learners.options import PointsOptions
from inductdb.learners.points import tuning
from inductdb.models import Attribute, Domain

MOST_CODES = 62  # one more bit stands for a missing value, and one for the end of a range
_WIDEST = 1e100  # of a slope, and its inverse the narrowest, so that points for a unit stay finite


class Columns(NamedTuple):
    """The attributes as kernels read them."""

    codes: NDArray[np.uint8]  # by row and attribute
    sizes: Ints
    nominal: Mask
    pooled: Mask  # whether code 0 stands for all the rare values, which no test lists
    listed: Ints  # by attribute, how many values of a ranked ENUM lie below each code; its ranges print as lists
    choice_nats: Floats  # to name one value or one bound
    knots: Floats  # by attribute, where a slope may end: code k lies between knots k and k + 1. NaN for no slopes
    most_values: int


class Grid:
    def __init__(self, examples: Examples, amounts: Floats, cuts: Cuts, options: PointsOptions, slopes: bool) -> None:
        self.examples, self.cuts = examples, cuts
        self.least_rows = least_rows(examples, options.min_rows)
        self.stands_for: Floats = examples.stands_for[examples.labels]
        edges, pooled = {}, {}
        for attribute, values in zip(examples.attributes, examples.values, strict=True):
            if not attribute.nominal:
                edges[attribute.name] = _edges(values, cuts.get(attribute.name))
            elif coding := _pooled_coding(values, len(attribute.values), amounts):
                pooled[attribute.name] = coding
        self.ees = ees = Ees(examples, edges, given=pooled)
        self.sizes: list[int] = ees.bitmaps.sizes.tolist()
        # Each attribute's set of all codes, which has the missing value only if some row does.
        self.all_codes = [(1 << size + int(gaps)) - 1 for size, gaps in zip(self.sizes, ees.has_missing, strict=True)]
        choices = [
            len(each.values) if each.nominal else size
            for each, size in zip(examples.attributes, self.sizes, strict=True)
        ]
        self.columns = Columns(
            codes=np.ascontiguousarray(ees.codes.T, dtype=np.uint8),
            sizes=ees.bitmaps.sizes,
            nominal=ees.nominal,
            pooled=np.array([coding.is_pooled for coding in ees.codings]),
            listed=np.array(list(map(_listed, examples.attributes, ees.codings))),
            choice_nats=np.log(np.maximum(np.array(choices) - 1, 1)),
            knots=np.full((len(self.sizes), MOST_CODES + 1), np.nan),
            most_values=options.max_values or tuning.USUAL_MOST_VALUES,
        )
        for attribute in range(len(self.sizes) if slopes else 0):
            if self._may_slope(attribute):
                self.columns.knots[attribute, : self.sizes[attribute] + 1] = self._knots(attribute)

    def edges(self, attribute: int) -> Floats:
        edges = self.ees.codings[attribute].edges
        assert edges is not None
        return edges

    def _may_slope(self, attribute: int) -> bool:
        column, values = self.examples.attributes[attribute], self.examples.values[attribute]
        if column.nominal or not column.domain.numeric or self.sizes[attribute] < 3:
            return False
        sizes = np.abs(values[np.isfinite(values)])
        is_tame = len(sizes) > 1 and 1 / _WIDEST < sizes.max() < _WIDEST
        return is_tame and self.stands_for[~np.isnan(values)].sum() >= self.least_rows

    def _knots(self, attribute: int) -> Floats:
        column, values, edges = (
            self.examples.attributes[attribute],
            self.examples.values[attribute],
            self.edges(attribute),
        )
        if column.name in self.cuts:
            return np.pad(edges, 1, mode="edge")
        finite = values[np.isfinite(values)]
        ends = np.concatenate([[-np.inf], edges, [np.inf]]).clip(finite.min(), finite.max())
        distinct, places = np.unique(ends, return_inverse=True)
        knots: Floats = _rounded(distinct, column.domain is Domain.INTEGER)[places]
        return knots


def _edges(values: Floats, cuts: Floats | None) -> Floats:
    """Every value if there are few, and else quantiles, which are closer in the tails."""
    if cuts is not None:
        return cuts[spread(len(cuts), min(len(cuts), MOST_CODES - 1))]
    present = np.sort(values[~np.isnan(values)])
    edges: Floats = present[:-1][present[:-1] != present[1:]]
    if len(edges) < MOST_CODES:
        return edges
    count = min(tuning.LEAST_CUTS + int(tuning.CUTS_PER_ROOT * len(values) ** 0.5), MOST_CODES - 2)
    even = np.arange(1, count + 1) / (count + 1)
    shares = (even + 3 * np.sin(even * np.pi / 2) ** 2) / 4
    return np.unique(present[(shares * len(present)).astype(np.intp)].clip(max=edges[-1]))


def _pooled_coding(values: Floats, legal: int, amounts: Floats) -> Coding | None:
    """Codes for the commonest values, and for any whose amounts differ by more than chance gives among so many."""
    present = ~np.isnan(values)
    indexes = values[present].astype(np.intp)
    rows = np.bincount(indexes, minlength=legal)
    if np.count_nonzero(rows) <= MOST_CODES:
        return None
    excess = np.bincount(indexes, amounts[present] - amounts.mean(), legal)
    is_telling = excess**2 > 4 * math.log(legal) * amounts.var() * (rows + tuning.FREQUENT_ROWS)
    first = np.lexsort((-rows, ~is_telling))[: MOST_CODES - 1]
    kept = np.sort(first[rows[first] >= tuning.FREQUENT_ROWS])
    groups = np.zeros(legal, dtype=np.int64)
    groups[kept] = 1 + np.arange(len(kept))
    return Coding(len(kept) + 1, groups=groups, is_pooled=True)


def _listed(attribute: Attribute, coding: Coding) -> Ints:
    listed = np.zeros(MOST_CODES + 1, dtype=np.int64)
    if coding.edges is not None and attribute.is_ranked and (order := attribute.declared_order):
        listed[1 : coding.size] = [order.index(attribute.value_at(edge)) + 1 for edge in coding.edges]
        listed[coding.size] = len(order)
    return listed


def _rounded(points: Floats, is_whole: bool) -> Floats:
    """Each of some rising numbers as the roundest that is still nearer to it than to its neighbours."""
    if len(points) < 2:
        return points
    room = np.pad(np.diff(points), 1, mode="edge") / 2
    rounded, coarsest = points.copy(), -math.floor(math.log10(np.abs(points).max()))
    finest = min(-math.floor(math.log10(max(room.min(), 1 / _WIDEST))), coarsest + 15)
    for digits in range(min(finest, 0) if is_whole else finest, coarsest - 1, -1):
        for near in (np.round(2 * points, digits) / 2, np.round(points, digits)):
            fits = (points - near < room[:-1]) & (near - points < room[1:]) & ((near % 1 == 0) | (not is_whole))
            rounded[fits] = near[fits]
    return np.array([float(f"{each:.15g}") + 0.0 for each in rounded.tolist()])  # without the dust of scaling
