"""Six ways to cut ordered attributes into intervals."""

import math
from collections.abc import Callable, Sequence
from heapq import heapify, heappop, heappush
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inductdb.ees.examples import Examples, Floats, Ints
from inductdb.learners.common.thresholds import threshold_between
from inductdb.learners.options import BinOptions, ChiMergeOptions, EqualOptions, OneROptions
from inductdb.models import Attribute, Discretization, Domain, Interval, identifier
from inductdb.wording import listed
from inductdb.work import Work

_MOST_DISTINCT, _QUANTILES = 10_000, 2_000

Counts = Sequence[int]  # the rows of each class in a group of neighbouring values
Starts = list[int]  # the first group of each interval


class _Column(NamedTuple):
    attribute: Attribute
    values: Floats  # sorted, without the missing
    by_class: list[Floats]

    def counts(self, cuts: Floats) -> Ints:
        """The rows of each class in each interval."""
        below = [[0, *np.searchsorted(own, cuts, "right"), len(own)] for own in self.by_class]
        return np.diff(below, axis=1).T

    @property
    def gaps(self) -> Ints:
        """The places of the values that a larger one follows."""
        return np.flatnonzero(self.values[:-1] != self.values[1:])

    def quantile_gaps(self, parts: int) -> Ints:
        gaps, wanted = self.gaps, np.arange(1, parts) * len(self.values) / parts - 1
        middles = (gaps[:-1] + gaps[1:]) / 2
        return np.unique(gaps[np.searchsorted(middles, wanted)]) if len(gaps) else gaps

    def cuts_in(self, gaps: Ints) -> list[float]:
        return [threshold_between(self.values[gap], self.values[gap + 1], self.attribute.domain) for gap in gaps]


def one_r(examples: Examples, options: OneROptions, work: Work) -> Discretization:
    return _supervised(examples, options, work, lambda table: _one_r(table.tolist(), options.small))


def usd(examples: Examples, options: BinOptions, work: Work) -> Discretization:
    return _supervised(examples, options, work, _usd)


def mdl(examples: Examples, options: BinOptions, work: Work) -> Discretization:
    return _supervised(examples, options, work, _mdl)


def chimerge(examples: Examples, options: ChiMergeOptions, work: Work) -> Discretization:
    freedom = max(int(np.count_nonzero(examples.class_counts)) - 1, 1)
    critical = _critical_chi_square(min(options.significance, 1 - options.significance), freedom)

    def alike(one: Counts, other: Counts) -> float | None:
        statistic = _chi_square(one, other)
        return statistic if statistic <= critical else None

    return _supervised(examples, options, work, lambda table: _merged(table, alike))


def equal_frequency(examples: Examples, options: EqualOptions, work: Work) -> Discretization:
    return _discretized(examples, work, lambda column: column.cuts_in(column.quantile_gaps(options.bins)))


def equal_width(examples: Examples, options: EqualOptions, work: Work) -> Discretization:
    def cuts(column: _Column) -> list[float]:
        finite = column.values[np.isfinite(column.values)]
        if not len(finite):
            return []
        low, high = float(finite[0]), float(finite[-1])
        width = high / options.bins - low / options.bins
        even = (low * (1 - step / options.bins) + high * (step / options.bins) for step in range(1, options.bins))
        return sorted({cut for each in even if low <= (cut := _shortened(each, width, column)) < high})

    return _discretized(examples, work, cuts)


def _shortened(cut: float, width: float, column: _Column) -> float:
    """The shortest number close to a cut that parts the rows as it does."""
    cut = float(f"{cut:.15g}")
    if column.attribute.domain is not Domain.REAL:
        return math.floor(cut)
    roundings = [float(f"{cut:.{digits}g}") for digits in range(1, 16)]
    places = np.searchsorted(column.values, roundings, "right")
    near = zip(roundings, places, strict=True)
    return next(each for each, place in near if place == places[-1] and abs(each - cut) <= width / 200)


def _discretized(examples: Examples, work: Work, cuts_of: Callable[[_Column], list[float]]) -> Discretization:
    ordered = tuple(attribute for attribute in examples.attributes if not attribute.nominal)
    intervals = []
    for attribute in ordered:
        work.check()
        parts = np.split(examples.values[examples.place[attribute.name]], examples.class_counts.cumsum()[:-1])
        by_class = [np.sort(part[~np.isnan(part)]) for part in parts]
        column = _Column(attribute, np.sort(np.concatenate(by_class), kind="stable"), by_class)
        cuts = cuts_of(column)
        ends = pairwise([None, *map(attribute.value_at, cuts), None])
        for (low, high), counts in zip(ends, column.counts(np.array(cuts)).tolist(), strict=True):
            intervals.append(Interval(attribute.name, low, high, tuple(counts)))
    return Discretization(ordered, examples.target, tuple(intervals))


def _supervised(
    examples: Examples, options: BinOptions, work: Work, method: Callable[[Ints], Starts]
) -> Discretization:
    capped = []

    def cuts(column: _Column) -> list[float]:
        gaps = column.gaps
        if len(gaps) >= _MOST_DISTINCT:
            gaps = column.quantile_gaps(max(_QUANTILES, options.bins))
        table = column.counts(column.values[gaps])
        starts = np.array(method(table))
        if len(starts) > options.bins:
            capped.append(identifier(column.attribute.name))
            starts = starts[_merged(np.add.reduceat(table, starts), _information_lost, options.bins)]
        return column.cuts_in(gaps[starts[1:] - 1])

    model = _discretized(examples, work, cuts)
    if capped:
        work.notice(f"joined the most alike intervals of {listed(capped)}, to keep within bins = {options.bins}")
    return model


def _merged(table: Ints, cost: Callable[[Counts, Counts], float | None], fewest: int = 1) -> Starts:
    """Join the cheapest pair of neighbours again and again. A pair that costs None stays apart."""
    groups: dict[int, Counts] = dict(enumerate(table.tolist()))
    after = {start: start + 1 for start in groups}
    before = {start + 1: start for start in groups}

    def offers(*lefts: int) -> list[tuple[float, int, int, int]]:
        pairs = ((left, after[left]) for left in lefts if left in groups and after[left] in groups)
        priced = ((cost(groups[left], groups[right]), left, right) for left, right in pairs)
        return [(price, left, right, after[right]) for price, left, right in priced if price is not None]

    queue = offers(*groups)
    heapify(queue)
    while queue and len(groups) > fewest:
        _, left, right, end = heappop(queue)
        if left in groups and after[left] == right and after[right] == end:
            groups[left] = _union(groups[left], groups.pop(right))
            after[left], before[end] = end, left
            for offer in offers(before.get(left, -1), left):
                heappush(queue, offer)
    return list(groups)


def _union(one: Counts, other: Counts) -> Counts:
    return [a + b for a, b in zip(one, other, strict=True)]


def _one_r(table: list[list[int]], small: int) -> Starts:
    starts: Starts = []
    majority, group = None, 0
    while group < len(table):
        start, counts = group, [0] * len(table[0])
        while group < len(table) and (max(counts) < small or _leads(counts.index(max(counts)), table[group])):
            counts = list(_union(counts, table[group]))
            group += 1
        if majority is None or not _leads(majority, counts):
            starts.append(start)
            majority = counts.index(max(counts))
    return starts


def _leads(label: int, counts: Counts) -> bool:
    return counts[label] == max(counts)


def _usd(table: Ints) -> Starts:
    pure_class = np.where(np.count_nonzero(table, axis=1) == 1, table.argmax(axis=1), -1)
    starts = np.flatnonzero((pure_class < 0) | (np.diff(pure_class, prepend=-1) != 0))

    def goodness(counts: Counts) -> float:
        return max(counts) / (1 + sum(counts) - max(counts))

    def cost(one: Counts, other: Counts) -> float | None:
        tied = one.count(max(one)) > 1 or other.count(max(other)) > 1
        joined = goodness(_union(one, other))
        fit = (tied or _leads(one.index(max(one)), other)) and joined > (goodness(one) + goodness(other)) / 2
        return -joined if fit else None

    return [int(starts[each]) for each in _merged(np.add.reduceat(table, starts), cost)]


def _mdl(table: Ints) -> Starts:
    """Fayyad and Irani: halve at the least entropy, for as long as the gain pays for the cut."""
    starts, pending = [0], [(0, len(table))]
    while pending:
        start, stop = pending.pop()
        running = table[start:stop].cumsum(axis=0)
        if len(running) < 2:
            continue
        cut = int((_bits(running[:-1]) + _bits(running[-1] - running[:-1])).argmin())
        parts = np.array([running[-1], running[cut], running[-1] - running[cut]])
        bits, rows, classes = _bits(parts), parts.sum(axis=1), np.count_nonzero(parts, axis=1)
        signs = np.array([1, -1, -1])
        price = math.log2(rows[0] - 1) + math.log2(3 ** int(classes[0]) - 2) - (signs * classes * bits / rows).sum()
        if (signs * bits).sum() > max(price, 1e-9):
            starts.append(start + cut + 1)
            pending += [(start, starts[-1]), (starts[-1], stop)]
    return sorted(starts)


def _bits(table: Ints) -> Floats:
    """The entropy of each row of counts, times its rows."""
    rows = table.sum(axis=1)
    return rows * np.log2(rows) - (table * np.log2(np.maximum(table, 1))).sum(axis=1)  # type: ignore[no-any-return]


def _information_lost(one: Counts, other: Counts) -> float:
    def nats(counts: Counts) -> float:
        rows = sum(counts)
        return sum(count * math.log(rows / count) for count in counts if count)

    return nats(_union(one, other)) - nats(one) - nats(other)


def _chi_square(one: Counts, other: Counts) -> float:
    share = sum(one) / (sum(one) + sum(other))
    statistic = 0.0
    for a, b in zip(one, other, strict=True):
        expected = (a + b) * share
        statistic += (a - expected) ** 2 * (1 / max(expected, 0.5) + 1 / max(a + b - expected, 0.5))
    return statistic


def _critical_chi_square(tail: float, freedom: int) -> float:
    def beyond(statistic: float) -> float:
        half = statistic / 2
        powers = (freedom / 2 - step for step in range(1, freedom // 2 + 1))
        series = sum(math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
        return series + freedom % 2 * math.erfc(math.sqrt(half))

    low, high = 0.0, 100.0 + 10 * freedom
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if beyond(middle) > tail else (low, middle)
    return high
