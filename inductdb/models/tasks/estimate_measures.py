"""TEST's measures for the tasks that predict a number, as SQL.

They read a model's outcomes, in which each row stands for the source rows that share a `rule` and a `prediction`, and
for a rate or a duration also the `exposure` or the `duration`. These are its other columns:

n                The number of those rows.
weight           Their total weight, which is `n` without WEIGHTED BY. `squared_weight` is the total of the squares.
size             What their mean is taken over. It starts as `weight`, and a rate multiplies it by the exposure.
total            The weighted sum of their actual values. `squared_weight_total` has the squares as weights.
mean, variance   The weighted mean and variance of their actual values.
distance         The weighted mean of their absolute errors.
"""

import sys
from typing import Protocol, cast

from inductdb.models.tasks.survival import concordance_sql
from inductdb.models.tasks.task import OUTCOMES, Answers, Measure, Task
from inductdb.sql_text import list_literal, literal

_N_BANDS = 10
_Z = 1.959963984540054  # a 95% interval reaches this many standard errors to either side
_T_FOR_FEW_ROWS = [12.706205, 4.302653, 3.182446, 2.776445, 2.570582]  # the same, for 1 to 5 degrees of freedom
_SQUARED_ERROR = "(variance + pow(mean - prediction, 2))"
_KISH = "sum(weight) * (sum(weight) / sum(squared_weight))"
# Kish's formula assumes that the weights say nothing of the target, which is false where one class was undersampled.
# This is the number of rows that gives a share p the variance of the weighted share, sum(w² (y - p)²) / sum(w)².
EFFECTIVE_ROWS_OF_A_SHARE = f"""coalesce(
    any_value(overall * (1 - overall)) * pow(sum(weight), 2) / nullif(sum(
        squared_weight_total * pow(1 - overall, 2) + (squared_weight - squared_weight_total) * pow(overall, 2)
    ), 0),
    {_KISH}
)"""


class _Pools(Protocol):
    def pool_outcomes(self, outcomes: str, key: str) -> str: ...


def _pooled(target: Task, outcomes: str, key: str) -> str:
    return f"({cast(_Pools, target).pool_outcomes(outcomes, key)})"


def pool_means(outcomes: str, key: str, effective_rows: str = _KISH) -> str:
    """Return a query that merges the outcomes which share a key.

    It has the key, `n`, `weight`, `size`, `mean`, `lowest_mean` and `variance`, the mean `prediction` with the `lowest`
    and the `highest`, and `effective_rows`, the number of equally weighted rows that would be as good evidence.
    """
    return f"""
        SELECT {key}, sum(n) AS n, sum(weight) AS weight, sum(size) AS size, any_value(overall) AS mean,
               min(mean) AS lowest_mean,
               sum(size * (variance + pow(mean - overall, 2))) / sum(size) AS variance,
               sum(size * prediction) / sum(size) AS prediction, min(prediction) AS lowest, max(prediction) AS highest,
               {effective_rows} AS effective_rows
        FROM (SELECT *, {_overall_mean("size", f"PARTITION BY {key}")} AS overall FROM {outcomes}) GROUP BY {key}
    """


def _overall_mean(weight: str, window: str = "") -> str:
    """Equal means are not averaged again, since rounding would give a constant target a variance, and so an r2."""
    are_equal = f"min(mean) OVER ({window}) = max(mean) OVER ({window})"
    return f"if({are_equal}, mean, sum({weight} * mean) OVER ({window}) / sum({weight}) OVER ({window}))"


def _mean(value: str) -> str:
    """Return SQL for the weighted mean over all rows of a value that is given once for each outcome."""
    return f"sum(weight * {value}) / sum(weight)"


_MEANS = f'coalesce(sum(n), 0) AS "rows", {_mean("mean")} AS actual, {_mean("prediction")} AS predicted'


def _risk(target: Task, answers: Answers) -> str:
    """In the AUC, a tie counts half. Probabilities are clipped, so a row adds at most 36 to the log loss."""
    epsilon = f"CAST({sys.float_info.epsilon} AS DOUBLE)"

    def neg_log(probability: str) -> str:
        return f"-ln(least(greatest({probability}, {epsilon}), 1 - {epsilon}))"

    return f"""
        SELECT {_MEANS}, sum(cases * (up_to - others / 2)) / nullif(sum(cases) * sum(others), 0) AS auc,
               {_mean(f"(mean * {neg_log('prediction')} + (1 - mean) * {neg_log('1 - prediction')})")} AS log_loss,
               {_mean("(mean * pow(1 - prediction, 2) + (1 - mean) * pow(prediction, 2))")} AS brier, 1 AS place
        FROM (SELECT *, cases / weight AS mean, sum(others) OVER (ORDER BY prediction ASC) AS up_to
              FROM (SELECT prediction, sum(n) AS n, sum(weight) AS weight, sum(total) AS cases,
                           sum(weight - total) AS others FROM {OUTCOMES} GROUP BY prediction))
    """


def _quantity(target: Task, answers: Answers, outcomes: str = OUTCOMES) -> str:
    total_variance = "sum(weight * (variance + pow(mean - overall, 2)))"
    return f"""
        SELECT {_MEANS}, 1 - sum(weight * {_SQUARED_ERROR}) / nullif({total_variance}, 0) AS r2,
               sqrt({_mean(_SQUARED_ERROR)}) AS rmse, {_mean("distance")} AS mae, 1 AS place
        FROM (SELECT *, {_overall_mean("weight")} AS overall FROM {outcomes})
    """


def _rate(target: Task, answers: Answers) -> str:
    """Each row's amount is compared with the prediction times its exposure."""
    return _quantity(target, answers, f"(SELECT * REPLACE (prediction * exposure AS prediction) FROM {OUTCOMES})")


def _duration(target: Task, answers: Answers) -> str:
    everything = _pooled(target, f"(SELECT *, 1 AS place FROM {OUTCOMES})", "place")
    return f"""
        SELECT place, coalesce(n, 0) AS "rows", coalesce(events, 0) AS events,
               {concordance_sql(OUTCOMES)} AS concordance, mean AS actual, prediction AS predicted
        FROM (SELECT 1 AS place) LEFT JOIN {everything} USING (place)
    """


def _by_rule(target: Task, answers: Answers, centre: str, half_width: str, clip: str = "{}") -> str:
    """Return SQL for each rule's mean with a confidence interval. `clip` is a template that bounds each end.

    In `centre` and `half_width`, `n` is the effective number of rows.
    """
    estimates = list_literal(answers.values(), "DOUBLE")
    rules = f"SELECT unnest({list(answers)}) AS rule, unnest({estimates}) AS answer"
    pooled = f'SELECT * REPLACE (effective_rows AS n), n AS "rows" FROM {_pooled(target, OUTCOMES, "rule")}'
    low, high = (f"CASE WHEN n > 0 THEN {clip.format(f'{centre} {sign} {half_width}')} END" for sign in "-+")
    return f"""
        SELECT rule, coalesce("rows", 0) AS "rows", mean AS actual, coalesce(answer, prediction) AS predicted,
               {low} AS low, {high} AS high, rule AS place
        FROM ({rules}) LEFT JOIN ({pooled}) USING (rule)
    """


def _risk_by_rule(target: Task, answers: Answers) -> str:
    """The interval is Wilson's, which holds for few rows and near 0 and 1."""
    z, z_squared = literal(_Z), literal(_Z**2)
    centre = f"(n * mean + {z_squared} / 2) / (n + {z_squared})"
    half_width = f"{z} * sqrt(n * mean * (1 - mean) + {z_squared} / 4) / (n + {z_squared})"
    return _by_rule(target, answers, centre, half_width, "least(greatest({}, 0), 1)")


def _quantity_by_rule(target: Task, answers: Answers) -> str:
    return _by_rule(target, answers, "mean", _student_half_width())


def _rate_by_rule(target: Task, answers: Answers) -> str:
    """Unless an amount is negative, the interval is the quasi-Poisson score interval, which holds for few claims.

    It takes a rule's squared standard error to be proportional to its true rate. A rule without any amount borrows the
    factor from the others.
    """
    pooled_dispersion = "sum(variance * size * size / n) OVER () / nullif(sum(mean * size) OVER (), 0)"
    factor = f"({literal(_Z**2)} * if(mean > 0, variance / n / mean, {pooled_dispersion} / size))"
    is_signed = "min(lowest_mean) OVER () < 0"
    centre = f"if({is_signed}, mean, mean + {factor} / 2)"
    half_width = f"if({is_signed}, {_student_half_width()}, sqrt(greatest({factor} * (mean + {factor} / 4), 0)))"
    return _by_rule(target, answers, centre, half_width)


def _student_half_width() -> str:
    """Beyond the table, the t quantile comes from the Cornish-Fisher expansion."""
    z = _Z
    terms = [
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    ]
    freedom = "(CASE WHEN n >= 2 THEN n - 1 END)"
    series = " + ".join(f"{literal(term)} / pow({freedom}, {power})" for power, term in enumerate(terms))
    quantile = f"coalesce(list_extract(CAST({_T_FOR_FEW_ROWS} AS DOUBLE[]), CAST({freedom} AS BIGINT)), {series})"
    return f"{quantile} * sqrt(variance / {freedom})"


def _by_band(target: Task, answers: Answers) -> str:
    """With few distinct predictions, each is a band. Otherwise each goes to the decile that holds its middle row."""
    ranked = f"""
        SELECT *, dense_rank() OVER down AS rank,
               2 * sum(weight) OVER down - sum(weight) OVER (PARTITION BY prediction) AS twice_the_middle
        FROM {OUTCOMES} WINDOW down AS (ORDER BY prediction DESC)
    """
    decile = f"least(floor({_N_BANDS} * twice_the_middle / (2 * sum(weight) OVER ())), {_N_BANDS - 1})"
    banded = f"(SELECT *, if(max(rank) OVER () <= {_N_BANDS}, rank, {decile}) AS tenth FROM ({ranked}))"
    # The total is unknown if the mean of any band is, as that of a duration can be.
    total = "if(count(mean) OVER () = count(*) OVER (), nullif(sum(size * mean) OVER (), 0), NULL)"
    return f"""
        SELECT lowest, highest, n AS "rows", mean AS actual, least(greatest(prediction, lowest), highest) AS predicted,
               row_number() OVER highest_first AS band, row_number() OVER highest_first AS place,
               mean / ({total} / sum(size) OVER ()) AS lift,
               sum(weight) OVER highest_first / sum(weight) OVER () AS share_of_rows,
               sum(size * mean) OVER highest_first / {total} AS share_of_target
        FROM {_pooled(target, banded, "tenth")}
        WINDOW highest_first AS (ORDER BY highest DESC)
    """


def _doubles(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "DOUBLE")


_ROWS = {"rows": "BIGINT"}
_RULE_COLUMNS = {"rule": "INTEGER"} | _ROWS | _doubles("actual", "predicted", "low", "high")
_BAND_COLUMNS = {"band": "INTEGER"} | _doubles("lowest", "highest") | _ROWS
_BAND = Measure(_BAND_COLUMNS | _doubles("actual", "predicted", "lift", "share_of_rows", "share_of_target"), _by_band)
RISK_MEASURES = {
    None: Measure(_ROWS | _doubles("auc", "log_loss", "brier", "actual", "predicted"), _risk),
    "RULE": Measure(_RULE_COLUMNS, _risk_by_rule),
    "BAND": _BAND,
}
QUANTITY_MEASURES = {
    None: Measure(_ROWS | _doubles("r2", "rmse", "mae", "actual", "predicted"), _quantity),
    "RULE": Measure(_RULE_COLUMNS, _quantity_by_rule),
    "BAND": _BAND,
}
RATE_MEASURES = QUANTITY_MEASURES | {
    None: QUANTITY_MEASURES[None]._replace(query=_rate),
    "RULE": Measure(_RULE_COLUMNS, _rate_by_rule),
}
DURATION_MEASURES = RISK_MEASURES | {
    None: Measure(_ROWS | {"events": "BIGINT"} | _doubles("concordance", "actual", "predicted"), _duration)
}
