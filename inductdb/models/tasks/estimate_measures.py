"""TEST's measures for a risk and for a quantity, as SQL.

They read a model's outcomes. For each `rule` and `prediction`, those give the number of rows `n`, the `mean` and
`variance` of their actual values, and their mean absolute `distance` from the prediction.
"""

import sys

from inductdb.models.sql_text import list_literal, literal
from inductdb.models.tasks.task import OUTCOMES, Answers, Measure, Task

_N_BANDS = 10
_Z = 1.959963984540054  # a 95% interval reaches this many standard errors to either side
_T_FOR_FEW_ROWS = [12.706205, 4.302653, 3.182446, 2.776445, 2.570582]  # the same, for 1 to 5 degrees of freedom
_SQUARED_ERROR = "(variance + pow(mean - prediction, 2))"


def _mean(value: str) -> str:
    """Return SQL for the mean over all rows of a value that is given once for each group of `n` rows."""
    return f"sum(n * {value}) / CAST(sum(n) AS DOUBLE)"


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
        FROM (SELECT *, cases / CAST(n AS DOUBLE) AS mean, n - cases AS others,
                     sum(n - cases) OVER (ORDER BY prediction ASC) AS up_to
              FROM (SELECT prediction, sum(n) AS n, sum(round(n * mean)) AS cases FROM {OUTCOMES} GROUP BY prediction))
    """


def _quantity(target: Task, answers: Answers) -> str:
    """Equal means are not averaged again, since rounding would give a constant target a variance, and so an r2."""
    return f"""
        SELECT {_MEANS}, 1 - sum(n * {_SQUARED_ERROR}) / nullif(sum(n * (variance + pow(mean - overall, 2))), 0) AS r2,
               sqrt({_mean(_SQUARED_ERROR)}) AS rmse, {_mean("distance")} AS mae, 1 AS place
        FROM (SELECT *, if(min(mean) OVER () = max(mean) OVER (), mean,
                           sum(n * mean) OVER () / CAST(sum(n) OVER () AS DOUBLE)) AS overall FROM {OUTCOMES})
    """


def _by_rule(answers: Answers, centre: str, half_width: str, clip: str = "{}") -> str:
    """Return SQL for each rule's mean with a confidence interval. `clip` is a template that bounds each end."""
    estimates = list_literal(answers.values(), "DOUBLE")
    rules = f"SELECT unnest({list(answers)}) AS rule, unnest({estimates}) AS answer"
    low, high = (f"CASE WHEN n > 0 THEN {clip.format(f'{centre} {sign} {half_width}')} END" for sign in "-+")
    return f"""
        SELECT rule, coalesce(n, 0) AS "rows", mean AS actual, coalesce(answer, prediction) AS predicted,
               {low} AS low, {high} AS high, rule AS place
        FROM ({rules}) LEFT JOIN (SELECT * REPLACE (CAST(n AS DOUBLE) AS n) FROM {OUTCOMES}) USING (rule)
    """


def _risk_by_rule(target: Task, answers: Answers) -> str:
    """The interval is Wilson's, which holds for few rows and near 0 and 1."""
    z, z_squared = literal(_Z), literal(_Z**2)
    centre = f"(n * mean + {z_squared} / 2) / (n + {z_squared})"
    half_width = f"{z} * sqrt(n * mean * (1 - mean) + {z_squared} / 4) / (n + {z_squared})"
    return _by_rule(answers, centre, half_width, "least(greatest({}, 0), 1)")


def _quantity_by_rule(target: Task, answers: Answers) -> str:
    """The interval is Student's. Beyond the table, the t quantile comes from the Cornish-Fisher expansion."""
    z = _Z
    terms = [
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    ]
    freedom = "nullif(n - 1, 0)"
    series = " + ".join(f"{literal(term)} / pow({freedom}, {power})" for power, term in enumerate(terms))
    quantile = f"coalesce(list_extract(CAST({_T_FOR_FEW_ROWS} AS DOUBLE[]), CAST({freedom} AS BIGINT)), {series})"
    return _by_rule(answers, "mean", f"{quantile} * sqrt(variance / {freedom})")


def _by_band(target: Task, answers: Answers) -> str:
    """With few distinct predictions, each is a band. Otherwise each goes to the decile that holds its middle row."""
    return f"""
        SELECT * REPLACE (least(greatest(predicted, lowest), highest) AS predicted),
               row_number() OVER highest_first AS band, row_number() OVER highest_first AS place,
               actual / nullif(sum(total) OVER () / CAST(sum("rows") OVER () AS DOUBLE), 0) AS lift,
               sum("rows") OVER highest_first / CAST(sum("rows") OVER () AS DOUBLE) AS share_of_rows,
               sum(total) OVER highest_first / nullif(sum(total) OVER (), 0) AS share_of_target
        FROM (SELECT min(prediction) AS lowest, max(prediction) AS highest, {_MEANS}, sum(n * mean) AS total
              FROM (SELECT *, if(count(*) OVER () <= {_N_BANDS}, row_number() OVER down,
                                 {_N_BANDS} * (2 * sum(n) OVER down - n) // (2 * sum(n) OVER ())) AS tenth
                    FROM (SELECT prediction, sum(n) AS n, {_mean("mean")} AS mean FROM {OUTCOMES} GROUP BY prediction)
                    WINDOW down AS (ORDER BY prediction DESC))
              GROUP BY tenth)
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
