"""Recognises the plain cases of special codes: a number such as -999 that stands alone at one end of its column."""

import re

import numpy as np

from inductdb.arrays import Floats

# -1, -9, -99, -998 and the like, or a round hundred or thousand such as -200; and at the top 99, 997, 999.9 and so on.
_LOW_CODE = re.compile(r"-(1|9*[6-9](\.9+)?|[1-9]00+)")
_HIGH_CODE = re.compile(r"9+[6-9](\.9+)?")
_NINES = re.compile(r"-9+")
_MAX_CODES = 3  # at each end
_MIN_ROWS = 3  # with the codes of one end
_MIN_AMOUNTS = 3  # the distinct values that must be left
_WIDE_GAP = 1.5  # a gap is wide if it is this many times as wide as the next ones
_WIDE_RANGE, _WIDE_STEP = 100, 5  # among amounts with such a range and such steps from 0, no real value is -1
_HIGH_GAP_SHARE = 0.5  # the share of the amounts' range by which a high code must lie above them


def plain_codes(values: Floats, *, only_certain: bool = False) -> list[float]:
    """Return the sorted codes among a column's values. `only_certain` leaves out those that lie near the amounts."""
    finite = values[np.isfinite(values)]
    if not len(finite) or not could_end_in_a_code(finite.min(), finite.max()):
        return []
    distinct, counts = np.unique(finite, return_counts=True)
    n_low, n_high = _count_matching(_LOW_CODE, distinct), _count_matching(_HIGH_CODE, distinct[::-1])

    def amounts(n_low: int, n_high: int) -> Floats:
        return distinct[n_low : len(distinct) - n_high]

    while n_high and not (
        counts[-n_high:].sum() >= _MIN_ROWS and _is_far_above(distinct[-n_high], amounts(n_low, n_high), only_certain)
    ):
        n_high -= 1
    while n_low and not (
        counts[:n_low].sum() >= _MIN_ROWS and _is_far_below(distinct[n_low - 1], amounts(n_low, n_high), only_certain)
    ):
        n_low -= 1
    return [*distinct[:n_low].tolist(), *distinct[len(distinct) - n_high :].tolist()]


def could_end_in_a_code(lowest: float, highest: float) -> bool:
    return _matches(_LOW_CODE, lowest) or _matches(_HIGH_CODE, highest)


def _matches(pattern: re.Pattern[str], number: float) -> bool:
    """Seven digits of a fraction are compared, since a FLOAT holds 999.9 only as 999.900024."""
    return bool(pattern.fullmatch(f"{number:.0f}" if number.is_integer() else f"{number:.7g}"))


def _count_matching(pattern: re.Pattern[str], distinct: Floats) -> int:
    """Return how many of the first values look like codes."""
    looks_like_code = [_matches(pattern, value) for value in distinct[:_MAX_CODES].tolist()]
    return [*looks_like_code, False].index(False)


def _is_far_below(code: float, amounts: Floats, only_certain: bool) -> bool:
    if len(amounts) < _MIN_AMOUNTS:
        return False
    gap, next_gaps = amounts[0] - code, np.diff(amounts[:_MIN_AMOUNTS])
    if amounts[0] < 0:
        return bool(gap >= np.ptp(amounts))
    # The code is the only negative value of a column that is otherwise never negative.
    if only_certain and code > -9:
        return False
    if code == -1 and np.ptp(amounts) > _WIDE_RANGE:  # on a scale such as -1, 0, 1, 2, it would be an amount
        return bool(gap > 1 or next_gaps[0] > _WIDE_STEP)
    return bool(gap > _WIDE_GAP * next_gaps.max() or (_matches(_NINES, code) and gap != next_gaps[0]))


def _is_far_above(code: float, amounts: Floats, only_certain: bool) -> bool:
    if len(amounts) < _MIN_AMOUNTS or (np.floor(amounts) % 10 == 9).mean() > 0.5:  # prices such as 599 and 999
        return False
    gap = code - amounts[-1]
    is_wide = gap > _WIDE_GAP * np.diff(amounts[-_MIN_AMOUNTS:]).max()
    return bool(is_wide and gap >= np.ptp(amounts) * (1.0 if only_certain else _HIGH_GAP_SHARE))
