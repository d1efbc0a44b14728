"""The statistics of times to an event, for arrays and as SQL. Tests hold the two equal.

A row's event was seen at its duration, or else the row was *censored*: it was only watched for that long. A row that is
censored at the time of another's event counts as having outlived it.
"""

import numpy as np

from inductdb.arrays import Floats
from inductdb.sql_text import literal

_FRACTION_BITS = 60  # sums of DOUBLEs depend on their order, so they are added as whole multiples of 2^-60


def kaplan_meier(durations: Floats, events: Floats, weights: Floats, horizon: float) -> float:
    """Return the Kaplan-Meier estimate of the chance of the event by the horizon."""
    times, _, hazards = _hazards(durations, events * weights, weights)
    return float(1 - np.prod(1 - hazards[times <= horizon]))


def cumulative_hazards(durations: Floats, events: Floats, exposures: Floats, horizon: float) -> tuple[Floats, float]:
    """Return Breslow's estimate of the cumulative hazard at each row's duration, and at the horizon.

    `events` are weighted, and `exposures` has each row's weight times its relative hazard. If all relative hazards are
    1, this is the Nelson-Aalen estimate.
    """
    times, time_of_row, hazards = _hazards(durations, events, exposures)
    return hazards.cumsum()[time_of_row], float(hazards[times <= horizon].sum())


def _hazards(durations: Floats, events: Floats, exposures: Floats) -> tuple[Floats, np.ndarray, Floats]:
    """Return the distinct durations, each row's index among them, and the hazard at each: events over rows at risk."""
    times, time_of_row = np.unique(durations, return_inverse=True)
    at_risk = np.bincount(time_of_row, exposures)[::-1].cumsum()[::-1]
    return times, time_of_row, np.bincount(time_of_row, events) / at_risk


def concordance(predicted: Floats, durations: Floats, events: Floats, weights: Floats) -> float | None:
    """Return Harrell's concordance: among the pairs in which one row has the event first, the share in which that row
    has the higher prediction. A tie counts half, and a pair weighs the product of its rows' weights.

    Trying every pair would take quadratic time. Two different ranks of predictions agree down to some binary digit, at
    which the higher has a 1 and the lower a 0. So the pairs are counted digit by digit, with running totals.
    """
    _, ranks = np.unique(predicted, return_inverse=True)
    _, times = np.unique(durations, return_inverse=True)
    exits = 2 * times + (events == 0)  # a row can be compared with an event that has a lower number here
    event_weights = weights * events

    def pairs(groups: np.ndarray, earlier: Floats, later: Floats) -> float:
        """Return the total of earlier[i] * later[j] over the rows i and j of one group, of which i leaves first."""
        keys = groups * (exits.max() + 1) + exits
        order = keys.argsort(kind="stable")
        later_up_to = np.append(0.0, later[order].cumsum())
        group_ends = groups[order].searchsorted(groups, side="right")
        return float((earlier * (later_up_to[group_ends] - later_up_to[keys[order].searchsorted(keys, "right")])).sum())

    comparable = pairs(np.zeros_like(ranks), event_weights, weights)
    if not comparable:
        return None
    concordant = pairs(ranks, event_weights, weights) / 2
    for digit in range(int(ranks.max()).bit_length()):
        is_higher = (ranks >> digit) & 1
        concordant += pairs(ranks >> (digit + 1), event_weights * is_higher, weights * (1 - is_higher))
    return concordant / comparable


def concordance_sql(outcomes: str) -> str:
    """Return a scalar subquery for `concordance`, given rows with `prediction`, `duration`, `mean` and `weight`.

    `mean` is 1 for an event and otherwise 0. The level -1 counts the ties, and the level 62 all the comparable pairs.
    """
    ranked = f"""
        SELECT dense_rank() OVER (ORDER BY prediction ASC) - 1 AS rank, mean = 1 AS is_event, weight,
               dense_rank() OVER (ORDER BY duration ASC, mean DESC) AS exit FROM {outcomes}
    """
    n_digits = f"(SELECT CAST(ceil(log2(count(DISTINCT prediction) + 1)) AS BIGINT) FROM {outcomes})"
    levels = f"SELECT unnest(list_append(range(-1, {n_digits}), 62)) AS level"
    has_one, counts_both = "((rank >> greatest(level, 0)) & 1) = 1", "level IN (-1, 62)"
    groups = f"""
        SELECT level, rank >> least(level + 1, 62) AS leading_digits, exit,
               sum(if(is_event AND ({counts_both} OR {has_one}), weight, 0)) AS earlier,
               sum(if({counts_both} OR NOT {has_one}, weight, 0)) AS later
        FROM ({ranked}), ({levels}) GROUP BY ALL
    """
    window = "PARTITION BY level, leading_digits ORDER BY exit DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
    return f"""(
        SELECT sum(pairs * CASE level WHEN -1 THEN 0.5 WHEN 62 THEN 0 ELSE 1 END)
               / nullif(sum(pairs) FILTER (level = 62), 0)
        FROM (SELECT level, CAST(earlier AS DOUBLE) * sum(later) OVER ({window}) AS pairs FROM ({groups}))
    )"""


def kaplan_meier_sql(rows: str, keys: str, horizon: float) -> str:
    """Return a query for the Kaplan-Meier estimate of each combination of some keys.

    `rows` has the keys, `duration`, `is_event`, and the number `n` and the `weight` of the rows that each stands for.
    The result has the keys, `n`, `weight`, the number of `events`, the `mean` chance of the event by the horizon, and
    Greenwood's estimate of that mean's `variance` if a unit of weight is a row.
    """
    end, unit = f"CAST({literal(horizon)} AS DOUBLE)", f"pow(2, {_FRACTION_BITS})"
    largest = "pow(2, ceil(log2(max(weight) OVER ())))"
    scaled = f"SELECT *, CAST(weight / {largest} * {unit} AS BIGINT) AS whole, {largest} / {unit} AS step FROM {rows}"
    by_time = f"""
        SELECT {keys}, if(duration <= {end}, duration, 'inf'::DOUBLE) AS time, sum(n) AS n, any_value(step) AS step,
               sum(if(is_event, n, 0)) AS events, sum(whole) AS leaving,
               sum(if(is_event AND duration <= {end}, whole, 0)) AS failing
        FROM ({scaled}) GROUP BY {keys}, time
    """
    at_risk = f"SELECT *, sum(leaving) OVER (PARTITION BY {keys} ORDER BY time DESC) AS at_risk FROM ({by_time})"
    surviving = "CAST(nullif(at_risk - failing, 0) AS DOUBLE)"
    log_survival = f"sum(CAST(ln({surviving} / at_risk) * {unit} AS HUGEINT)) / {unit}"
    survival = f"if(bool_or(failing = at_risk AND failing > 0), 0, exp(coalesce({log_survival}, 0)))"
    return f"""
        SELECT {keys}, sum(n) AS n, sum(leaving) * any_value(step) AS weight, sum(events) AS events,
               1 - {survival} AS mean, pow({survival}, 2) * sum(failing / {surviving} / at_risk / step) AS variance
        FROM ({at_risk}) GROUP BY {keys}
    """
