"""Whether two samples fall into some bins differently, by more than chance and by enough to matter.

The tests are permutation tests, so their false-alarm rate also holds for small samples and sparse bins. Each takes
the number of `tests` that share that rate, and divides it among them (Bonferroni's correction).
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints

_FALSE_ALARM_RATE = 0.001
_MIN_PSI = 0.1  # the usual mark of a shift that is worth a look
_PRIOR_ROWS = 0.5  # in each bin, so that an empty one has a logarithm
_MIN_NEW_SHARE = 0.01  # of the rows, for a bin that was nearly empty to count on its own
_MIN_BINS, _MAX_BINS = 30, 100  # that stay apart when there are more; the others are merged
_ROWS_PER_BIN = 50  # of the smaller sample, which sets the number of bins between those limits
_MIN_RANGE_ROWS = 10
_MAX_ROWS = 10**6  # larger samples are scaled down for the tests, which only makes them more cautious
_EXTREME_DRAWS = 10  # so many permutations as extreme as the samples show that chance explains them
_BATCH = 1000  # permutations at a time


class Shift(NamedTuple):
    """The rows in each bin, of the earlier sample and of the later one."""

    before: Sequence[int]
    now: Sequence[int]

    @property
    def psi(self) -> float:
        """The population stability index. The prior is shared out as the rows are, so equal shares give 0."""
        sides, total = (sum(self.before), sum(self.now)), sum(self.before) + sum(self.now)
        used = [pair for pair in zip(self.before, self.now, strict=True) if any(pair)]
        prior = 2 * _PRIOR_ROWS / total
        shares = [
            [(rows / side + prior) / (1 + prior * len(used)) for rows, side in zip(pair, sides, strict=True)]
            for pair in used
        ]
        return sum((now - before) * math.log(now / before) for before, now in shares)

    def is_drift(self, tests: int) -> bool:
        return any(self.before) and any(self.now) and self.psi >= _MIN_PSI and self.is_significant(tests)

    def is_drift_of_ranges(self, tests: int) -> bool:
        """The same for bins that are ranges in order, with the missing values last.

        The earlier sample placed their edges, so a range of very few of its rows is narrower than it seems. For the
        test, such a range is joined to its neighbour.
        """
        least, groups = min(_MIN_RANGE_ROWS, sum(self.before) // 3), [[0]]
        for index in range(1, len(self.before) - 1):
            is_full = sum(self.before[each] for each in groups[-1]) >= least
            if is_full and sum(self.before[index:-1]) >= least:
                groups.append([])
            groups[-1].append(index)
        joined = Shift(*([sum(side[each] for each in group) for group in [*groups, [-1]]] for side in self))
        return self.psi >= _MIN_PSI and joined.is_significant(tests)

    def is_significant(self, tests: int) -> bool:
        """By Fisher's exact test for two bins, and for more by a permutation test of the G statistic."""
        before, now = self._scaled()
        pooled = before + now
        if len(pooled) == 2:
            from scipy.stats import hypergeom  # it is slow to import, and steady columns seldom get this far

            drawn = now[0], pooled.sum(), pooled[0], now.sum()
            tail = min(hypergeom.cdf(*drawn), hypergeom.sf(now[0] - 1, *drawn[1:]))
            return bool(2 * tail <= _FALSE_ALARM_RATE / tests)
        # G differs from this sum only by terms that no permutation changes.
        return self._beats_permutations(lambda rows: (_x_log_x(rows) + _x_log_x(pooled - rows)).sum(axis=-1), tests)

    def mean_is_significant(self, scores: Sequence[float], tests: int) -> bool:
        """Whether the mean has moved beyond chance, if each row has the score of its bin."""
        pooled = np.add(*self._scaled())
        centred = np.subtract(scores, np.average(scores, weights=pooled))
        return self._beats_permutations(lambda rows: np.abs(rows @ centred), tests)

    def _beats_permutations(self, statistic: Callable[[Ints], Floats], tests: int) -> bool:
        """Besag and Clifford's sequential test. Its seed is fixed, so the same rows always get the same verdict."""
        before, now = self._scaled()
        observed = statistic(now) * (1 - 1e-12)  # a tie must not be lost to rounding
        random, extreme = np.random.default_rng(0), 0
        for _ in range(math.ceil(_EXTREME_DRAWS * tests / _FALSE_ALARM_RATE / _BATCH)):
            permuted = random.multivariate_hypergeometric(before + now, now.sum(), size=_BATCH)
            extreme += int((statistic(permuted) >= observed).sum())
            if extreme >= _EXTREME_DRAWS:
                return False
        return True

    def _scaled(self) -> tuple[Ints, Ints]:
        before, now = (np.ceil(np.array(side, float) / max(sum(side) / _MAX_ROWS, 1)).astype(np.int64) for side in self)
        return before, now

    def unseen_is_significant(self, tests: int) -> bool:
        """Whether more rows lie in bins that were empty than chance explains, if each bin is one value.

        A permutation leaves a value of n rows to the later sample alone with a chance below that sample's share to
        the power n. These events are negatively associated, so Chernoff's bound holds for the sum of their rows.
        """
        before, now = np.array(self.before, float), np.array(self.now, float)
        sizes, values = np.unique((before + now)[before + now > 0], return_counts=True)
        log_chance = sizes * -math.log1p(before.sum() / now.sum())
        rates = np.geomspace(1e-4, 30, 100)[:, None]
        log_moments = np.logaddexp(np.log(-np.expm1(log_chance)), log_chance + rates * sizes) @ values
        log_bound = (log_moments - rates[:, 0] * now[before == 0].sum()).min()
        return bool(log_bound <= math.log(_FALSE_ALARM_RATE / tests))

    def with_rare_bins_merged(self) -> "Shift":
        """The fullest bins, and one for all others.

        They are chosen by both samples together. Those that chance filled in one sample would seem to shrink.
        """
        kept = min(max(min(map(sum, self)) // _ROWS_PER_BIN, _MIN_BINS), _MAX_BINS)
        if len(self.before) <= kept + 1:
            return self
        order = sorted(range(len(self.before)), key=lambda index: -self.before[index] - self.now[index])
        before, now = ([*(side[index] for index in order[:kept]), sum(side[i] for i in order[kept:])] for side in self)
        return Shift(before, now)

    def of(self, bins: Sequence[int]) -> "Shift":
        """Some bins together, against all others."""
        before, now = (sum(side[each] for each in bins) for side in self)
        return Shift((before, sum(self.before) - before), (now, sum(self.now) - now))

    @property
    def shares(self) -> tuple[float, float]:
        """Of the first bin, before and now."""
        return self.before[0] / sum(self.before), self.now[0] / sum(self.now)

    @property
    def change(self) -> float:
        before, now = self.shares
        return abs(now - before)

    @property
    def has_doubled(self) -> bool:
        """Whether the share of the first of two bins has at least doubled, to one that matters."""
        before, now = self.shares
        return now >= max(2 * before, _MIN_NEW_SHARE)

    def has_risen(self, tests: int) -> bool:
        return self.has_doubled and self.is_significant(tests)

    def is_new(self, tests: int) -> bool:
        """Whether the first of two bins was empty, and now is not, beyond chance."""
        return not self.before[0] and self.has_risen(tests)

    def __str__(self) -> str:
        before, now = map(percent, self.shares)
        return f"{now} of the rows, against {before}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.095 or 0.995 <= share < 1 else f"{share:.0%}"


def _x_log_x(rows: Ints) -> Floats:
    return np.asarray(rows * np.log(np.maximum(rows, 1)))
