"""Measures how well a model predicts each group of scored rows, with confidence intervals.

Each function takes `group`, which is SQL for the number of a row's group, and gives its results by that number. A group
for which a measure has no meaning, as the AUC has none without a case, is left out.
"""

import math
from collections import defaultdict

from inductdb.evaluation.validation.scoring import ScoredRows
from inductdb.models import Duration, Rate, Risk
from inductdb.models.checks import Figure
from inductdb.models.tasks.survival import concordance_sql
from inductdb.models.tasks.task import OUTCOMES

SKILL = "skill"  # the share of a constant's loss that the model avoids
_KS_QUANTILE = 1.3581  # Kolmogorov's distribution stays below this 95% of the time
_MIN_EXPECTED = 1e-300

Figures = dict[str, Figure]  # by the name of the measure


def main_measure(scored: ScoredRows) -> str:
    target = scored.model.target
    if isinstance(target, Rate) and scored.has_amounts:
        return "deviance"
    return target.metric_names[0] if target.predicts_number else "accuracy"


def measure_accuracy(scored: ScoredRows, group: str, *, with_skill: bool = True) -> dict[int, Figures]:
    target = scored.model.target
    measures: dict[str, dict[int, Figure]]
    if isinstance(target, Duration):
        concordances = _concordance(scored, group)
        measures = {"concordance": concordances, SKILL: {key: each.as_gini() for key, each in concordances.items()}}
    elif isinstance(target, Risk):
        aucs, distances = _auc_and_ks(scored, group)
        measures = {"auc": aucs, "gini": {key: auc.as_gini() for key, auc in aucs.items()}, "ks": distances}
        measures[SKILL] = _explained_variance(scored, group) if with_skill else {}
    elif target.predicts_number:
        measures = {"r2": _explained_variance(scored, group)}
        if scored.has_amounts and (deviances := _explained_deviance(scored, group)):
            measures["deviance"] = deviances
        measures[SKILL] = measures.get(main_measure(scored), measures["r2"])
    else:
        measures = {"accuracy": weighted_shares(scored, group, "actual")}
        measures[SKILL] = _avoided_errors(scored, group) if with_skill else {}
    by_group: dict[int, Figures] = defaultdict(dict)
    for name, figures in measures.items():
        for number, figure in figures.items():
            by_group[number][name] = figure
    return by_group


def weighted_shares(scored: ScoredRows, group: str, flag: str) -> dict[int, Figure]:
    """Return the mean of a number that is 0 or 1, with Wilson's interval for the effective number of rows."""
    rows = scored.engine.run(f"""
        SELECT {group}, weighted_avg({flag}, weight), sum(weight) * (sum(weight) / sum(weight * weight))
        FROM {scored.table} GROUP BY 1
    """)
    return {number: Figure.share(share, n_rows / scored.design_effect) for number, share, n_rows in rows}


def _auc_and_ks(scored: ScoredRows, group: str) -> tuple[dict[int, Figure], dict[int, Figure]]:
    """The AUC's variance is that of DeLong, DeLong and Clarke-Pearson (1988).

    A case's *placement* is the share of the other rows that rank below it, and another row's is the share of the cases
    that rank above it. Both have the AUC as their mean. The interval of KS is the band of the two-sample test.
    """
    by_prediction = f"""
        SELECT {group} AS number, prediction, sum(actual) AS n_cases, sum(1 - actual) AS n_others,
               sum(weight * actual) AS cases, sum(weight * (1 - actual)) AS others,
               sum(weight * weight * actual) AS case_squares, sum(weight * weight * (1 - actual)) AS other_squares
        FROM {scored.table} GROUP BY 1, 2
    """
    running = f"""
        SELECT *, sum(cases) OVER up AS cases_up_to, sum(others) OVER up AS others_up_to
        FROM ({by_prediction}) WINDOW up AS (PARTITION BY number ORDER BY prediction ASC ROWS UNBOUNDED PRECEDING)
    """
    placed = """
        SELECT *, (others_up_to - others / 2) / all_others AS of_case,
               1 - (cases_up_to - cases / 2) / all_cases AS of_other
        FROM running JOIN (SELECT number, sum(cases) AS all_cases, sum(others) AS all_others FROM running
                           GROUP BY 1 HAVING all_cases > 0 AND all_others > 0) USING (number)
    """
    sums = (
        f"sum(n_{rows}), sum({rows}), sum({row}_squares), sum({row}_squares * of_{row}), "
        f"sum({row}_squares * of_{row} * of_{row})"
        for row, rows in (("case", "cases"), ("other", "others"))
    )
    results = scored.engine.run(f"""
        WITH running AS MATERIALIZED ({running})
        SELECT number, sum(cases * of_case) / sum(cases), max(abs(cases_up_to / all_cases - others_up_to / all_others)),
               {", ".join(sums)}
        FROM ({placed}) GROUP BY 1
    """)
    aucs, distances = {}, {}
    for number, auc, distance, *moments in results:
        aucs[number], distances[number] = Figure(auc), Figure(distance)
        of_cases, of_others = moments[:5], moments[5:]
        variance = reciprocal_sizes = 0.0
        for n_rows, weight, squared_weight, placements, squared_placements in (of_cases, of_others):
            squared_deviations = squared_placements - 2 * auc * placements + auc**2 * squared_weight
            variance += squared_deviations / weight**2 * n_rows / (n_rows - 1) if n_rows > 1 else math.inf
            reciprocal_sizes += squared_weight / weight**2
        if variance < math.inf:
            aucs[number] = Figure.normal(auc, variance * scored.design_effect, 0, 1)
            band = _KS_QUANTILE * math.sqrt(reciprocal_sizes * scored.design_effect)
            distances[number] = Figure(distance, max(distance - band, 0.0), min(distance + band, 1.0))
    return aucs, distances


def _concordance(scored: ScoredRows, group: str) -> dict[int, Figure]:
    """The variance is approximate. It is exact if no row is censored, and the model is no better than chance."""
    figures = {}
    effective_events = "pow(sum(weight * actual), 2) / nullif(sum(weight * weight * actual), 0)"
    for number, n_events in scored.engine.run(f"SELECT {group}, {effective_events} FROM {scored.table} GROUP BY 1"):
        outcomes = scored.model.target.outcome_query(f"(FROM {scored.table} WHERE {group} = {number})", "prediction")
        [(value,)] = scored.engine.run(f"WITH {OUTCOMES} AS ({outcomes}) SELECT {concordance_sql(OUTCOMES)}")
        if value is not None:
            smoothed = (n_events * value + 1) / (n_events + 2)  # so that a few events in order prove nothing
            variance = 4 * smoothed * (1 - smoothed) / (9 * n_events)
            figures[number] = Figure.normal(value, variance * scored.design_effect, 0, 1)
    return figures


def _explained_variance(scored: ScoredRows, group: str) -> dict[int, Figure]:
    """Return R², which for a risk is the Brier skill score."""
    means = f"SELECT {group} AS number, weighted_avg(actual, weight) AS constant FROM {scored.table} GROUP BY 1"
    constants = f"{means} HAVING min(actual) < max(actual)"
    return _skill(scored, group, constants, "pow(actual - expected, 2)", "pow(actual - constant, 2)")


def _explained_deviance(scored: ScoredRows, group: str) -> dict[int, Figure]:
    """An amount where none at all was expected has an infinite Poisson deviance, so its group gets no figure."""

    def deviance(expected: str) -> str:
        ratio = f"greatest(actual, {_MIN_EXPECTED}) / greatest({expected}, {_MIN_EXPECTED})"
        return f"(if(actual > 0, actual * ln({ratio}), 0) - actual + {expected})"

    constants = f"""
        SELECT {group} AS number, sum(weight * actual) / sum(weight * exposure) AS constant FROM {scored.table}
        GROUP BY 1 HAVING min(actual / exposure) < max(actual / exposure) AND NOT bool_or(actual > 0 AND expected = 0)
    """
    return _skill(scored, group, constants, deviance("expected"), deviance("constant * exposure"))


def _avoided_errors(scored: ScoredRows, group: str) -> dict[int, Figure]:
    classes = f"SELECT {group} AS number, label, sum(weight) AS weight FROM {scored.table} GROUP BY 1, 2"
    commonest = f"SELECT number, first(label ORDER BY weight DESC, label ASC) AS constant FROM ({classes}) GROUP BY 1"
    return _skill(scored, group, commonest, "1 - actual", "CAST(label <> constant AS DOUBLE)")


def _skill(scored: ScoredRows, group: str, constants: str, loss: str, constant_loss: str) -> dict[int, Figure]:
    """Return 1 less the ratio of two total losses. Its variance comes from the delta method.

    `constants` is a query for each group's `number` and its best `constant`.
    """
    results = scored.engine.run(f"""
        SELECT number, count(*), sum(model_loss), sum(baseline),
               sum(model_loss * model_loss), sum(model_loss * baseline), sum(baseline * baseline)
        FROM (SELECT number, weight * ({loss}) AS model_loss, weight * ({constant_loss}) AS baseline
              FROM {scored.table} JOIN ({constants}) ON {group} = number)
        GROUP BY 1 HAVING sum(baseline) > 0
    """)
    figures = {}
    for number, n_rows, model_loss, baseline, model_squares, products, baseline_squares in results:
        ratio = model_loss / baseline
        variance = (model_squares - 2 * ratio * products + ratio * ratio * baseline_squares) / baseline / baseline
        if n_rows > 2 and math.isfinite(variance):
            figures[number] = Figure.normal(1 - ratio, variance * scored.design_effect, most=1)
        elif math.isfinite(ratio):
            figures[number] = Figure(1 - ratio)
    return figures
