"""The findings of VALIDATE, and the 95% confidence intervals that they and a model's page share."""

import math
from statistics import NormalDist
from typing import NamedTuple

_FALSE_ALARM_RATE = 0.05

MEASURE_NAMES = {
    "auc": "AUC",
    "gini": "Gini",
    "ks": "KS",
    "accuracy": "accuracy",
    "r2": "R²",
    "deviance": "deviance explained",
    "concordance": "concordance",
}


def critical_z(n_tests: int = 1) -> float:
    """Return the critical z-score of a two-sided test at 5%, with Bonferroni's correction for so many tests."""
    return NormalDist().inv_cdf(1 - _FALSE_ALARM_RATE / (2 * n_tests))


def wilson_interval(share: float, n_rows: float) -> tuple[float, float]:
    """Return Wilson's interval for a share, which holds for few rows and near 0 and 1."""
    z = critical_z()
    centre = n_rows * share + z**2 / 2
    half_width = z * math.sqrt(n_rows * share * (1 - share) + z**2 / 4)
    low = (centre - half_width) / (n_rows + z**2) if share else 0.0
    high = (centre + half_width) / (n_rows + z**2) if share < 1 else 1.0
    return low, high


class Figure(NamedTuple):
    """A measured number with its 95% interval. The ends are None if the rows are too few to give one."""

    value: float
    low: float | None = None
    high: float | None = None
    variance: float | None = None

    @classmethod
    def normal(cls, value: float, variance: float, least: float = -math.inf, most: float = math.inf) -> "Figure":
        """Return a number with the interval of a normal distribution, cut to the values that it can have."""
        half_width = critical_z() * math.sqrt(max(variance, 0.0))
        return cls(value, max(value - half_width, least), min(value + half_width, most), max(variance, 0.0))

    @classmethod
    def share(cls, share: float, n_rows: float) -> "Figure":
        share = min(share, 1.0)  # sums of weights are rounded
        smoothed = (n_rows * share + 2) / (n_rows + 4)  # Agresti and Coull's, whose variance is never 0
        return cls(share, *wilson_interval(share, n_rows), smoothed * (1 - smoothed) / (n_rows + 4))

    def as_gini(self) -> "Figure":
        """Return an AUC or a concordance on the scale on which chance is 0 and not 0.5."""
        low, high = (None if end is None else 2 * end - 1 for end in (self.low, self.high))
        return Figure(2 * self.value - 1, low, high, self.variance and 4 * self.variance)


class Check(NamedTuple):
    """A row of VALIDATE's result.

    passed
        None for a plain figure, and for a check that could not be made.
    segment, rows
        The condition that selects a group of BY, and the number of its rows.
    part
        The number of the rule, leaf or line that a failed check `rule` is about. The note does not repeat it.
    is_difference
        Whether the figure of a calibration is a difference of means, and not their ratio.
    private_note
        A part of the note that may quote values of single rows, and so stays out of a model's page.
    """

    name: str
    figure: Figure | None
    passed: bool | None = None
    note: str | None = None
    segment: str | None = None
    rows: int = 0
    part: int | None = None
    is_difference: bool = False
    private_note: str | None = None
