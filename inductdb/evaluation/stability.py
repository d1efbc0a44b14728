"""Whether rows fall into some bins otherwise than they did, by more than chance and by enough to matter."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

_LEAST_PSI = 0.1  # the usual mark of a shift that is worth a look
_CHANCE = 0.001  # of a false alarm, for one test
_PRIOR_ROWS = 0.5  # in each bin, so that an empty one has a logarithm
_LEAST_NEW_SHARE = 0.01  # of the rows, for a bin that was empty to count on its own


class Shift(NamedTuple):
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

    def is_drift(self, tests: int = 1) -> bool:
        return self.psi >= _LEAST_PSI and self.is_significant(tests)

    def is_significant(self, tests: int = 1) -> bool:
        """By the G-test, with Wilson and Hilferty's approximation of its tail."""
        sides, statistic, bins = (sum(self.before), sum(self.now)), 0.0, 0
        for pair in zip(self.before, self.now, strict=True):
            bins += any(pair)
            for rows, side in zip(pair, sides, strict=True):
                statistic += 2 * rows * math.log(rows * sum(sides) / (side * sum(pair))) if rows else 0
        if bins < 2:
            return False
        variance = 2 / (9 * (bins - 1))
        deviations = ((max(statistic, 0) / (bins - 1)) ** (1 / 3) - 1 + variance) / math.sqrt(variance)
        return bool(deviations > NormalDist().inv_cdf(1 - _CHANCE / tests))

    def of(self, bins: Sequence[int]) -> "Shift":
        """Some bins together, against all others."""
        before, now = (sum(side[each] for each in bins) for side in self)
        return Shift((before, sum(self.before) - before), (now, sum(self.now) - now))

    @property
    def shares(self) -> tuple[float, float]:
        """Of the first bin, before and now."""
        return self.before[0] / sum(self.before), self.now[0] / sum(self.now)

    @property
    def is_new(self) -> bool:
        """Whether the first bin was empty, and now is not, beyond chance."""
        return not self.before[0] and self.shares[1] >= _LEAST_NEW_SHARE and self.is_significant()

    def __str__(self) -> str:
        before, now = map(_percent, self.shares)
        return f"{now} of the rows, against {before}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.095 or 0.995 <= share < 1 else f"{share:.0%}"
