"""Statistical tests of whether two samples differ, both significantly and by enough to matter.

The size of a difference is its population stability index (PSI). Its significance comes from a permutation test, so the
false-alarm rate also holds for small samples and sparse bins. Each test takes `n_tests`, the number of tests that share
that rate, and divides the rate by it (Bonferroni's correction).
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints

_FALSE_ALARM_RATE = 0.001
_MIN_PSI = 0.1  # the customary threshold for a shift that is worth a look
_PRIOR_ROWS = 0.5  # are added to each bin, so that an empty one has a logarithm
_MIN_NEW_SHARE = 0.01  # a bin that was nearly empty must reach this share of the rows to count on its own
# Rare bins are merged, leaving one bin for so many rows of the smaller sample, within these limits.
_ROWS_PER_BIN = 50
_MIN_BINS, _MAX_BINS = 30, 100
_MIN_RANGE_ROWS = 10  # a range with fewer rows of the earlier sample is joined to its neighbour
_MAX_ROWS = 10**6  # larger samples are scaled down for the tests, which only makes the tests more cautious
_MAX_EXTREME_DRAWS = 10  # once so many permutations are as extreme as the samples, the difference is not significant
_PERMUTATIONS_PER_BATCH = 1000


class HistogramPair(NamedTuple):
    """Two histograms over the same bins: the rows in each bin of an earlier sample, and of a later one."""

    before: Sequence[int]
    now: Sequence[int]

    @property
    def psi(self) -> float:
        """The population stability index. The prior is divided as the rows are, so that equal shares give 0."""
        n_before, n_now = sum(self.before), sum(self.now)
        used_bins = [(before, now) for before, now in zip(self.before, self.now, strict=True) if before or now]
        prior = 2 * _PRIOR_ROWS / (n_before + n_now)
        total = 1 + prior * len(used_bins)
        shares = [((before / n_before + prior) / total, (now / n_now + prior) / total) for before, now in used_bins]
        return sum((now - before) * math.log(now / before) for before, now in shares)

    def is_drift(self, n_tests: int) -> bool:
        """Return whether the samples differ both significantly and by enough to matter."""
        return any(self.before) and any(self.now) and self.psi >= _MIN_PSI and self.is_significant(n_tests)

    def is_drift_of_ranges(self, n_tests: int) -> bool:
        """Return `is_drift` for bins that are ranges in order, with the missing values last.

        The edges come from the earlier sample, so a range with very few of its rows is narrower than it seems. For
        the test, such a range is joined to its neighbour.
        """
        min_rows = min(_MIN_RANGE_ROWS, sum(self.before) // 3)
        groups = [[0]]
        for index in range(1, len(self.before) - 1):
            is_full = sum(self.before[member] for member in groups[-1]) >= min_rows
            if is_full and sum(self.before[index:-1]) >= min_rows:
                groups.append([])
            groups[-1].append(index)
        groups.append([-1])  # the missing values
        before, now = ([sum(counts[member] for member in group) for group in groups] for counts in self)
        return self.psi >= _MIN_PSI and HistogramPair(before, now).is_significant(n_tests)

    def is_significant(self, n_tests: int) -> bool:
        """Apply Fisher's exact test if there are two bins, and otherwise a permutation test of the G statistic."""
        before, now = self._scaled_counts()
        pooled = before + now
        if len(pooled) == 2:
            from scipy.stats import hypergeom  # it is slow to import, and unchanged columns seldom get this far

            parameters = pooled.sum(), pooled[0], now.sum()
            tail = min(hypergeom.cdf(now[0], *parameters), hypergeom.sf(now[0] - 1, *parameters))
            return bool(2 * tail <= _FALSE_ALARM_RATE / n_tests)

        def g_statistic(counts: Ints) -> Floats:
            """Return G / 2, without the terms that no permutation changes."""
            return np.asarray((_x_log_x(counts) + _x_log_x(pooled - counts)).sum(axis=-1))

        return self._beats_permutations(g_statistic, n_tests)

    def mean_is_significant(self, scores: Sequence[float], n_tests: int) -> bool:
        """Return whether the mean has moved significantly, if each row has the score of its bin."""
        pooled = np.add(*self._scaled_counts())
        centred = np.subtract(scores, np.average(scores, weights=pooled))
        return self._beats_permutations(lambda counts: np.abs(counts @ centred), n_tests)

    def _beats_permutations(self, statistic: Callable[[Ints], Floats], n_tests: int) -> bool:
        """Run Besag and Clifford's sequential permutation test on a statistic of the later sample's counts.

        The seed is fixed, so the same rows always get the same result.
        """
        before, now = self._scaled_counts()
        observed = statistic(now) * (1 - 1e-12)  # a tie must not be lost to rounding
        rng, n_extreme = np.random.default_rng(0), 0
        n_permutations = _MAX_EXTREME_DRAWS * n_tests / _FALSE_ALARM_RATE
        for _ in range(math.ceil(n_permutations / _PERMUTATIONS_PER_BATCH)):
            permuted = rng.multivariate_hypergeometric(before + now, now.sum(), size=_PERMUTATIONS_PER_BATCH)
            n_extreme += int((statistic(permuted) >= observed).sum())
            if n_extreme >= _MAX_EXTREME_DRAWS:
                return False
        return True

    def _scaled_counts(self) -> tuple[Ints, Ints]:
        return _scale_down(self.before), _scale_down(self.now)

    def unseen_is_significant(self, n_tests: int) -> bool:
        """Return whether significantly many rows have values that the earlier sample lacks. Each bin is one value.

        A permutation gives all n rows of a value to the later sample with a probability below that sample's share to
        the power n. These events are negatively associated, so Chernoff's bound holds for the sum of their rows.
        """
        before, now = np.array(self.before, float), np.array(self.now, float)
        pooled = before + now
        sizes, values_per_size = np.unique(pooled[pooled > 0], return_counts=True)
        log_probability = sizes * -math.log1p(before.sum() / now.sum())
        # The bound is the least of E[exp(t * rows)] / exp(t * observed rows), over a grid of t.
        t = np.geomspace(1e-4, 30, 100)[:, None]
        log_mgf = np.logaddexp(np.log(-np.expm1(log_probability)), log_probability + t * sizes) @ values_per_size
        log_bound = (log_mgf - t[:, 0] * now[before == 0].sum()).min()
        return bool(log_bound <= math.log(_FALSE_ALARM_RATE / n_tests))

    def with_rare_bins_merged(self) -> "HistogramPair":
        """Return the fullest bins, and one more bin for all the others.

        Both samples together decide which are fullest. Bins that were full by luck in one would seem to shrink.
        """
        smaller_sample = min(sum(self.before), sum(self.now))
        n_kept = min(max(smaller_sample // _ROWS_PER_BIN, _MIN_BINS), _MAX_BINS)
        if len(self.before) <= n_kept + 1:
            return self
        fullest_first = sorted(range(len(self.before)), key=lambda index: -self.before[index] - self.now[index])

        def merge(counts: Sequence[int]) -> list[int]:
            ordered = [counts[index] for index in fullest_first]
            return [*ordered[:n_kept], sum(ordered[n_kept:])]

        return HistogramPair(merge(self.before), merge(self.now))

    def against_rest(self, bins: Sequence[int]) -> "HistogramPair":
        """Return two bins: the given ones together, and all the others."""
        before, now = (sum(counts[index] for index in bins) for counts in self)
        return HistogramPair((before, sum(self.before) - before), (now, sum(self.now) - now))

    @property
    def shares(self) -> tuple[float, float]:
        """The share of the rows in the first bin, before and now."""
        return self.before[0] / sum(self.before), self.now[0] / sum(self.now)

    @property
    def change(self) -> float:
        """How far the share of the first bin has moved."""
        before, now = self.shares
        return abs(now - before)

    @property
    def has_doubled(self) -> bool:
        """Whether the share of the first of two bins has at least doubled, and is now large enough to matter."""
        before, now = self.shares
        return now >= max(2 * before, _MIN_NEW_SHARE)

    def has_risen(self, n_tests: int) -> bool:
        return self.has_doubled and self.is_significant(n_tests)

    def is_new(self, n_tests: int) -> bool:
        """Return whether the first of two bins was empty, and now holds significantly many rows."""
        return not self.before[0] and self.has_risen(n_tests)

    def __str__(self) -> str:
        before, now = map(percent, self.shares)
        return f"{now} of the rows, against {before}"


def percent(share: float) -> str:
    """Format a share, with a decimal where it is small or would otherwise be rounded to 100%."""
    return f"{share:.1%}" if 0 < share < 0.095 or 0.995 <= share < 1 else f"{share:.0%}"


def _scale_down(counts: Sequence[int]) -> Ints:
    factor = max(sum(counts) / _MAX_ROWS, 1)
    scaled: Ints = np.ceil(np.array(counts, float) / factor).astype(np.int64)
    return scaled


def _x_log_x(counts: Ints) -> Floats:
    return np.asarray(counts * np.log(np.maximum(counts, 1)))
