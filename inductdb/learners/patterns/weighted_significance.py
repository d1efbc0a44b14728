"""The significance test for rows that do not count alike, because they have weights, exposures or durations.

A row's *residual* is its amount less what the overall rate gives its exposure. The weighted residuals are added up in
four cells: the positive and the negative ones, inside and outside the subgroup. If the subgroup has the overall rate,
this table has an odds ratio of 1. Each cell is counted in effective rows (Kish), and the likelihood ratio of the four
counts is the evidence. So no unit of a weight or an amount matters, and one heavy row is still only one row.

For a class with equal weights, this is the G-test. For a duration, the residuals add up to the log-rank statistic.
"""

import math

import numpy as np

from inductdb.arrays import Floats, Ints, Mask

_ROUNDING_ERROR = 1e-12  # a residual that is no more than this share of its amount is 0


class WeightedTest:
    """`amounts`, `exposures` and `weights` have shape (n_rows,). For a class, an amount is 0 or 1 and an exposure 1."""

    def __init__(self, amounts: Floats, exposures: Floats, weights: Floats) -> None:
        self._amounts, self._exposures, self._weights = amounts, exposures, weights
        # A sample often keeps fewer rows of one outcome. Weights that only undo that cost no evidence.
        is_high = (_residuals(amounts, exposures, weights) > 0).astype(np.intp)
        log_means = np.bincount(is_high, np.log(weights)) / np.bincount(is_high).clip(min=1)
        self._usual_weights = np.exp(log_means)[is_high]
        self.relative_weights: Floats = weights / self._usual_weights

    def neg_log_p(self, population: Ints, is_inside: Mask) -> float:
        """Test whether some of a population's rows have a higher rate than the rest. Both have one entry a row."""
        weights, relative_weights = self._weights[population], self.relative_weights[population]
        residuals = _residuals(self._amounts[population], self._exposures[population], weights)
        sizes, signs, sides = np.abs(residuals), (residuals > 0).astype(np.intp), is_inside.astype(np.intp)
        totals, units = (array.reshape(2, 2) for array in _totals_and_units(2 * sides + signs, weights * sizes, 4))
        if totals[1, 1] * totals[0, 0] <= totals[1, 0] * totals[0, 1]:
            return 0.0

        # Two cells hold less than expected. The rows that they lack by chance may be heavier than those that they have:
        # as heavy as the other rows of their side, or with residuals and weights like those of that sign elsewhere.
        usual_totals, usual_units = _totals_and_units(signs, self._usual_weights[population] * sizes, 2)
        usual_means = usual_totals / np.bincount(signs, sizes > 0)
        _, heaviness = _totals_and_units(sides, relative_weights, 2)
        overall_units = (totals * units).sum(axis=0) / totals.sum(axis=0)
        for side, sign in (1, 0), (0, 1):  # the other cell of a side has the sign with the same number
            ratio = max(usual_means[sign] / usual_means[side], overall_units[sign] / overall_units[side])
            like_its_side = units[side, side] * ratio
            units[side, sign] = max(units[side, sign], like_its_side, usual_units[sign] * heaviness[side])
        return _log_likelihood_ratio(totals / units, float(units[1, 0] / units[1, 1] * units[0, 1] / units[0, 0]))


def _residuals(amounts: Floats, exposures: Floats, weights: Floats) -> Floats:
    rate = (weights * amounts).sum() / ((weights * exposures).sum() or 1)
    residuals: Floats = amounts - rate * exposures
    residuals[np.abs(residuals) <= _ROUNDING_ERROR * np.abs(amounts)] = 0
    return residuals


def _totals_and_units(groups: Ints, values: Floats, n_groups: int) -> tuple[Floats, Floats]:
    """Return the total of each group's values, and the part of that total which makes one effective row."""
    totals, squares = (np.bincount(groups, each, n_groups).astype(np.float64) for each in (values, values * values))
    return totals, np.divide(squares, totals, out=np.zeros(n_groups), where=totals > 0)


def _log_likelihood_ratio(counts: Floats, odds_ratio: float) -> float:
    """Return G / 2 for a 2 by 2 table of Poisson counts, against the hypothesis of an odds ratio below its own.

    The best fit under the hypothesis moves some number x of rows from each cell of the diagonal to each of the others.
    It solves (a - x)(d - x) = odds_ratio (b + x)(c + x).
    """
    a, b, c, d = counts.ravel().tolist()
    linear, constant = a + d + odds_ratio * (b + c), a * d - odds_ratio * b * c
    moved = 2 * constant / (linear + math.sqrt(max(linear**2 - 4 * (1 - odds_ratio) * constant, 0)))
    moved = min(max(moved, 0), min(a, d) * (1 - _ROUNDING_ERROR))
    fits = (a, a - moved), (b, b + moved), (c, c + moved), (d, d - moved)
    return sum(count * math.log(count / fitted) for count, fitted in fits if count)
