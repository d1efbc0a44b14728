"""TEST's measures for classification, as SQL.

They read a model's outcomes, which give the number of rows `n` and their total `weight` for each `rule`, `prediction`
and `actual` class. Counts are of rows, and shares are of weights.
"""

from inductdb.models.tasks.task import ANSWER, OUTCOMES, Answers, Measure, Task
from inductdb.sql_text import list_literal

_CORRECT_WEIGHT = "coalesce(sum(weight) FILTER (prediction = actual), 0)"
_CORRECT = "coalesce(sum(n) FILTER (prediction = actual), 0)"


def _overall(target: Task, answers: Answers) -> str:
    """The baseline is the accuracy of the commonest class, and the cost is the mean weight of the errors per row."""
    weights = list_literal(target.weights, "DOUBLE")
    cost = f"coalesce(list_extract({weights}, list_position({_class_list(target)}, actual)), 1)"
    return f"""
        SELECT coalesce(sum(total), 0) AS "rows", coalesce(sum(hits), 0) AS correct,
               coalesce(sum(total - hits - blanks), 0) AS wrong, coalesce(sum(blanks), 0) AS "unknown",
               {_ratio("sum(hit_weight)", "sum(weight)")} AS accuracy, {_ratio("max(weight)", "sum(weight)")} AS
               baseline, {_ratio(f"list_sum(list((weight - hit_weight) * {cost} ORDER BY actual ASC))", "sum(weight)")}
               AS cost, 1 AS place FROM (SELECT actual, sum(n) AS total, {_CORRECT} AS hits, sum(weight) AS weight,
               {_CORRECT_WEIGHT} AS hit_weight, coalesce(sum(n) FILTER (prediction IS NULL), 0) AS blanks FROM
               {OUTCOMES} GROUP BY actual)
    """


def _by_rule(target: Task, answers: Answers) -> str:
    return f"""
        SELECT rule, {_CORRECT} AS correct, coalesce(sum(n), 0) - {_CORRECT} AS wrong, rule AS place
        FROM (SELECT unnest({list(answers)}) AS rule) LEFT JOIN {OUTCOMES} USING (rule) GROUP BY rule
    """


def _by_class(target: Task, answers: Answers) -> str:
    """The union lists a class whether it occurs in the rows, in the predictions, or only in the model."""
    return f"""
        SELECT class, sum(n) AS "rows", {_ratio("sum(hits)", "sum(predicted)")} AS "precision",
               {_ratio("sum(hits)", "sum(total)")} AS recall, row_number() OVER (ORDER BY class ASC) AS place
        FROM (SELECT {target.read("label", exact=True)} AS class, n, total, hits, predicted
              FROM (SELECT actual AS label, n, weight AS total, if(prediction = actual, weight, 0) AS hits,
                           0 AS predicted FROM {OUTCOMES}
                    UNION ALL SELECT prediction, 0, 0, 0, weight FROM {OUTCOMES} WHERE prediction IS NOT NULL
                    UNION ALL SELECT unnest({_class_list(target)}), 0, 0, 0, 0))
        GROUP BY class
    """


def _confusion(target: Task, answers: Answers) -> str:
    return f"""
        SELECT actual, prediction, sum(n) AS "rows",
               row_number() OVER (ORDER BY actual ASC, prediction ASC NULLS LAST) AS place
        FROM (SELECT actual, {target.read("prediction", exact=True)} AS prediction, n FROM {OUTCOMES})
        GROUP BY actual, prediction
    """


def _class_list(target: Task) -> str:
    return list_literal(target.values, target.domain.value)


def _ratio(part: str, total: str) -> str:
    return f"CAST({part} AS DOUBLE) / CAST(nullif({total}, 0) AS DOUBLE)"


_COUNTS = dict.fromkeys(("rows", "correct", "wrong", "unknown"), "BIGINT")
MEASURES = {
    None: Measure(_COUNTS | dict.fromkeys(("accuracy", "baseline", "cost"), "DOUBLE"), _overall),
    "RULE": Measure({"rule": "INTEGER", "correct": "BIGINT", "wrong": "BIGINT"}, _by_rule),
    "CLASS": Measure({"class": ANSWER, "rows": "BIGINT", "precision": "DOUBLE", "recall": "DOUBLE"}, _by_class),
    "CONFUSION": Measure({"actual": ANSWER, "prediction": ANSWER, "rows": "BIGINT"}, _confusion),
}
