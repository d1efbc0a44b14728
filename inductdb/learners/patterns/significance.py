"""Significance tests. Each returns minus the logarithm of its p-value, which can be too small for a float itself."""

import math
from collections.abc import Sequence


def neg_log_p(subgroup: Sequence[int], population: Sequence[int]) -> float:
    """Test whether a subgroup has more cases than a random part of a population that includes it.

    Each argument holds a number of rows, and then the number of cases at each of the goal's levels. The best level
    counts, with Bonferroni's correction for their number.
    """
    (n_rows, *cases), (all_rows, *all_cases) = subgroup, population
    best = max(_fisher_bound(n_rows, n_cases, all_rows, total) for n_cases, total in zip(cases, all_cases, strict=True))
    return best - math.log(len(cases))


def _fisher_bound(n_rows: int, n_cases: int, all_rows: int, all_cases: int) -> float:
    """Return a close and conservative bound on the one-sided Fisher's exact test.

    The terms of the hypergeometric tail fall ever faster, so a geometric series bounds their sum. This takes constant
    time. SciPy's `hypergeom.logsf` adds up all the terms, which is too slow for the thousands of tests of a search.
    """
    if n_cases * all_rows <= n_rows * all_cases:
        return 0.0
    all_others, n_others = all_rows - all_cases, n_rows - n_cases
    log_first_term = log_choose(all_cases, n_cases) + log_choose(all_others, n_others) - log_choose(all_rows, n_rows)
    second_over_first = (all_cases - n_cases) * n_others / ((n_cases + 1) * (all_others - n_others + 1))
    return max(math.log1p(-second_over_first) - log_first_term, 0.0)


def bernstein_bound(excess: float, variance: float, max_deviation: float) -> float:
    """Test a sum's excess over its expectation by Bernstein's inequality, given the most that one row can add."""
    if excess <= 0 or max_deviation <= 0:
        return 0.0
    return excess**2 / (2 * (variance + max_deviation * excess / 3))


def log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
