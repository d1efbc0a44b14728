"""How surprising a subgroup is, in nats: minus the logarithm of the chance of one as rich."""

import math
from collections.abc import Sequence


def surprise(inside: Sequence[int], among: Sequence[int]) -> float:
    """That of some rows among others that include them. Each gives its rows, and then its cases at each level."""
    (rows, *cases), (all_rows, *all_cases) = inside, among
    best = max(_fisher(rows, own, all_rows, everyone) for own, everyone in zip(cases, all_cases, strict=True))
    return best - math.log(len(cases))


def _fisher(rows: int, cases: int, all_rows: int, all_cases: int) -> float:
    """Fisher's exact test. Its terms fall ever faster, so a geometric series bounds their sum, and closely."""
    if cases * all_rows <= rows * all_cases:
        return 0.0
    first = log_choose(all_cases, cases) + log_choose(all_rows - all_cases, rows - cases) - log_choose(all_rows, rows)
    ratio = (all_cases - cases) * (rows - cases) / ((cases + 1) * (all_rows - all_cases - rows + cases + 1))
    return max(math.log1p(-ratio) - first, 0.0)


def bernstein(excess: float, variance: float, reach: float) -> float:
    """That of a sum's excess over its expectation, when no one row can add more than `reach`."""
    return excess**2 / (2 * (variance + reach * excess / 3)) if excess > 0 and reach > 0 else 0.0


def log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
