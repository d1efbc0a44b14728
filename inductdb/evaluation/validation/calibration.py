"""Compares the actual mean of some scored rows with the mean that the model predicts for them."""

import math
from typing import Any, NamedTuple

from inductdb.evaluation.validation.scoring import ALL_ROWS, ScoredRows
from inductdb.models import Duration
from inductdb.models.checks import Figure, critical_z

# How far the actual mean may lie from the predicted one before it matters.
ODDS_TOLERANCE = 1.2  # for a risk: the gap that multiplying all the odds by this would make
AMOUNT_TOLERANCE = 0.1  # for a quantity: this share of its standard deviation, or of the predicted mean if that is less
ACCURACY_TOLERANCE = 0.05

_MIN_CASES, _MIN_AMOUNTS = 30, 100  # A group with fewer is small.


class Calibration(NamedTuple):
    """Two means of some rows, the variance of the gap between them, and the size of a gap that would not matter."""

    rows: int
    actual: float
    predicted: float
    variance: float
    tolerance: float
    is_signed: bool = False  # whether values can be negative, so that a ratio of means would say nothing

    @property
    def figure(self) -> Figure | None:
        """The actual mean over the predicted one, or for a signed quantity their difference."""
        if self.is_signed:
            return Figure.normal(self.actual - self.predicted, self.variance)
        if not self.predicted:
            return None
        return Figure.normal(self.actual / self.predicted, self.variance / self.predicted / self.predicted, least=0)

    def is_off(self, n_tests: int, leniency: float = 1.0) -> bool:
        """Return whether the gap exceeds `leniency` times the tolerance, by more than chance in so many tests."""
        gap = abs(self.actual - self.predicted)
        return gap - critical_z(n_tests) * math.sqrt(self.variance) > leniency * self.tolerance + 1e-9 * abs(
            self.actual
        )


def calibration_by_group(scored: ScoredRows, group: str) -> dict[int, Calibration]:
    """`group` is SQL for the number of a row's group."""
    if isinstance(scored.model.target, Duration):
        return _of_durations(scored, f"(SELECT * REPLACE ({group} AS rule) FROM {scored.table})")
    sums = _sums(scored)
    return _of_sums(scored, f"SELECT {group}, {', '.join(sums)} FROM {scored.table} GROUP BY 1")


def calibration_by_part(scored: ScoredRows) -> dict[int, Calibration]:
    """Return the calibration among the rows of each rule, leaf or line that has any."""
    if not scored.model.parts_overlap:
        return {number: each for number, each in calibration_by_group(scored, "rule").items() if number is not None}
    if not (flags := scored.line_flags):
        return {}
    numbers = ", ".join(f"if({flag}, {number}, NULL)" for number, flag in flags.items())
    lines = f"unnest(list_filter([{numbers}], lambda number: number IS NOT NULL))"
    if isinstance(scored.model.target, Duration):
        return _of_durations(scored, f"(SELECT * REPLACE ({lines} AS rule) FROM {scored.table})")
    # The rows are first summed for each set of lines that apply together, since those sets are far fewer.
    sums = {f"sum_{index}": sql for index, sql in enumerate(_sums(scored))}
    columns = ", ".join(f"{sql} AS {name}" for name, sql in sums.items())
    by_flags = f"SELECT {', '.join(flags.values())}, {columns} FROM {scored.table} GROUP BY ALL"
    alike = f"SELECT {lines} AS line, * FROM ({by_flags})"
    return _of_sums(scored, f"SELECT line, {', '.join(f'sum({name})' for name in sums)} FROM ({alike}) GROUP BY 1")


def _variance_function(scored: ScoredRows) -> str:
    """Return SQL for what a row's variance is proportional to, if the model is right."""
    if scored.model.target.values:
        return "expected * (1 - expected)"
    return "expected" if scored.has_amounts else "1"


class _Sums(NamedTuple):
    """Sums over some rows, or the SQL for them. All but the first two are weighted."""

    rows: Any
    nonzero_rows: Any
    weight: Any
    exposure: Any
    actual: Any
    expected: Any
    variance: Any  # of a row, if the model is right
    implied_variance: Any  # of the weighted sum of the errors, if the model is right
    observed_variance: Any  # of that sum, as the errors themselves show it


def _sums(scored: ScoredRows) -> _Sums:
    variance = _variance_function(scored)
    return _Sums(
        rows="count(*)",
        nonzero_rows="count_if(actual <> 0)",
        weight="sum(weight)",
        exposure="sum(weight * exposure)",
        actual="sum(weight * actual)",
        expected="sum(weight * expected)",
        variance=f"sum(weight * {variance})",
        implied_variance=f"sum(weight * weight * {variance})",
        observed_variance="sum(pow(weight * (actual - expected), 2))",
    )


def _of_sums(scored: ScoredRows, query: str) -> dict[int, Calibration]:
    """`query` gives the number of each group, and its `_Sums`."""
    target, dispersion, deviation = scored.model.target, 1.0, 0.0
    if not target.values:
        [(dispersion, deviation)] = scored.engine.run(f"""
            SELECT sum(weight * pow(actual - expected, 2)) / sum(weight * {_variance_function(scored)}),
                   sqrt(weighted_avg(pow(actual - mean, 2), weight))
            FROM {scored.table}, (SELECT weighted_avg(actual, weight) AS mean FROM {scored.table})
        """)
    calibrations = {}
    for number, *row in scored.engine.run(query):
        sums = _Sums(*row)
        if not target.predicts_number:
            tolerance = ACCURACY_TOLERANCE * sums.weight
        elif target.values:
            tolerance = math.log(ODDS_TOLERANCE) * sums.variance
        else:
            tolerance = AMOUNT_TOLERANCE * min(
                deviation * sums.weight, sums.expected if scored.has_amounts else math.inf
            )
        # A small group may happen to have no case, or no large amount. Its own errors then understate its variance.
        if target.values:
            is_small = min(sums.nonzero_rows, sums.rows - sums.nonzero_rows) < _MIN_CASES
        else:
            is_small = sums.nonzero_rows < _MIN_AMOUNTS
        variance = max(sums.observed_variance, dispersion * sums.implied_variance if is_small else 0.0)
        size = sums.exposure
        calibrations[number] = Calibration(
            rows=int(sums.rows),
            actual=sums.actual / size,
            predicted=sums.expected / size,
            variance=variance * scored.design_effect / size / size,
            tolerance=tolerance / size,
            is_signed=not (target.values or scored.has_amounts),
        )
    return calibrations


def _of_durations(scored: ScoredRows, rows: str) -> dict[int, Calibration]:
    """The actual risk is the Kaplan-Meier estimate. It is unknown for rows that all left before the horizon."""
    target = scored.model.target
    assert isinstance(target, Duration)
    pooled = target.pool_outcomes("outcomes", "rule")
    results = scored.engine.run(f"""
        WITH outcomes AS ({target.outcome_query(rows, "prediction")})
        SELECT rule, n, mean, prediction, effective_rows FROM ({pooled}) WHERE mean IS NOT NULL AND effective_rows > 0
    """)
    calibrations = {}
    for number, n_rows, actual, predicted, effective_rows in results:
        spread = predicted * (1 - predicted)
        variance = max(actual * (1 - actual), spread) / effective_rows * scored.design_effect
        calibrations[number] = Calibration(int(n_rows), actual, predicted, variance, math.log(ODDS_TOLERANCE) * spread)
    return calibrations


def impact_by_group(scored: ScoredRows, group: str) -> dict[int, Figure]:
    """Return each group's mean prediction over that of all the rows, or nothing if that mean is not above 0."""

    def means(key: str) -> str:
        return f"SELECT {key} AS number, weighted_avg(prediction, weight) AS mean FROM {scored.table} GROUP BY 1"

    [(_, overall)] = scored.engine.run(means(ALL_ROWS))
    if overall <= 0:
        return {}
    results = scored.engine.run(f"""
        SELECT number, count(*), any_value(mean), sum(pow(weight * (prediction - mean), 2)) / pow(sum(weight), 2)
        FROM {scored.table} JOIN ({means(group)}) ON {group} = number GROUP BY 1
    """)
    return {
        number: Figure.normal(mean / overall, variance * scored.design_effect / overall / overall)
        if n_rows > 1
        else Figure(mean / overall)
        for number, n_rows, mean, variance in results
    }
