"""Builds the query of TEST ... BY CUTOFF: whom each cut-off on a risk would flag, and whom it would catch.

Counts are of rows, and shares and the profit are weighted. A row with no prediction is never flagged.
"""

from typing import NamedTuple

from inductdb.models import Duration, Predictor
from inductdb.sql_text import literal, quoted

MAX_CUTOFFS = 100
COLUMNS = {
    "cutoff": "DOUBLE",
    "points": "DOUBLE",
    "flagged": "BIGINT",
    "flagged_share": "DOUBLE",
    "caught": "BIGINT",
    "caught_share": "DOUBLE",
    "false_alarms": "BIGINT",
    "rate_of_rest": "DOUBLE",
    "profit": "DOUBLE",
}


class Profit(NamedTuple):
    """What a row that is not flagged earns, and what it costs instead if it is a case."""

    gain: float
    loss: float


def cutoffs_query(model: Predictor, rows: str, profit: Profit | None = None) -> str:
    """Return the query for the `COLUMNS` and for `place`, which puts the highest cut-off first.

    It also has `next_cutoff` and `next_points`, those of the riskiest row that is not flagged.
    """
    # Two totals can give one risk by rounding. The safer of them flags the rows of both.
    points, aggregate = model.points(quoted), "max" if model.more_points_are_safer else "min"
    scored = f"SELECT {model.prediction(quoted)} AS cutoff, {points} AS points, {model.target.select_observations()}"
    by_prediction = f"""
        SELECT cutoff, {aggregate}(points) AS points, count(*) AS n, sum(weight) AS weight,
               sum(if(is_case, 1, 0)) AS n_cases, sum(if(NOT is_case, 1, 0)) AS n_others,
               sum(outcome_weight * if(is_case, 1, 0)) AS cases, sum(outcome_weight * if(NOT is_case, 1, 0)) AS others
        FROM ({_with_outcomes(model, f"({scored} FROM {rows})")}) GROUP BY 1
    """
    running = f"""
        SELECT cutoff, points, sum(n) OVER flagged AS flagged, sum(n_cases) OVER flagged AS caught,
               sum(n_others) OVER flagged AS false_alarms,
               sum(weight) OVER flagged / sum(weight) OVER () AS flagged_share,
               sum(cases) OVER flagged / nullif(sum(cases) OVER (), 0) AS caught_share,
               coalesce(sum(cases) OVER rest, 0 * cases) AS cases_left,
               coalesce(sum(others) OVER rest, 0 * others) AS others_left,
               lead(cutoff) OVER flagged AS next_cutoff, lead(points) OVER flagged AS next_points,
               row_number() OVER flagged AS place, count(cutoff) OVER () AS n_cutoffs, n, sum(n) OVER () AS n_rows
        FROM ({by_prediction})
        WINDOW flagged AS (ORDER BY cutoff DESC NULLS LAST ROWS UNBOUNDED PRECEDING),
               rest AS (ORDER BY cutoff DESC NULLS LAST ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
    """
    gain, loss = (f"CAST({literal(amount)} AS DOUBLE)" for amount in profit or (None, None))
    ends_a_percentile = f"flagged * {MAX_CUTOFFS} // n_rows > (flagged - n) * {MAX_CUTOFFS} // n_rows"
    return f"""
        SELECT *, cases_left / nullif(cases_left + others_left, 0) AS rate_of_rest,
               {gain} * others_left - {loss} * cases_left AS profit
        FROM ({running})
        WHERE cutoff IS NOT NULL AND (n_cutoffs <= {MAX_CUTOFFS} OR place = n_cutoffs OR {ends_a_percentile})
    """


def _with_outcomes(model: Predictor, scored: str) -> str:
    """Add `is_case`, which is NULL if that is unknown, and the `outcome_weight` that a known outcome counts with.

    For a duration, a case has its event by the horizon. A row that left earlier without it is unknown, and its weight
    passes to the rows that were watched for longer. That is inverse probability of censoring weighting. If no row
    was watched for longer, nothing is known of the risk by the horizon, and every `outcome_weight` is NULL.
    """
    target = model.target
    if not isinstance(target, Duration):
        return f"SELECT *, actual = 1 AS is_case, weight AS outcome_weight FROM {scored}"
    horizon = f"CAST({literal(target.horizon)} AS DOUBLE)"
    outcomes = f"""
        SELECT *, least(duration, {horizon}) AS time,
               CASE WHEN actual = 1 AND duration <= {horizon} THEN TRUE
                    WHEN duration >= {horizon} THEN FALSE END AS is_case
        FROM {scored}
    """
    by_time = """
        SELECT time, sum(if(is_case IS NULL, weight, 0)) AS censored,
               sum(sum(weight)) OVER (ORDER BY time ASC ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS later
        FROM outcomes GROUP BY time
    """
    earlier = "ORDER BY time ASC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
    factors = f"SELECT time, coalesce(product(1 + censored / later) OVER ({earlier}), 1) AS factor FROM ({by_time})"
    return f"""
        WITH outcomes AS ({outcomes})
        SELECT *, if(bool_or(is_case IS NULL AND time = last_time) OVER (), NULL, weight * factor) AS outcome_weight
        FROM outcomes JOIN ({factors}) USING (time), (SELECT max(time) AS last_time FROM outcomes)
    """
