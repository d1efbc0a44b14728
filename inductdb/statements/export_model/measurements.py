"""Measures a model on some rows for its HTML page. DuckDB does the summing, mostly with the queries of TEST."""

from collections import Counter, defaultdict
from dataclasses import replace

from inductdb import limits
from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import rows_to_count_if_usable, rows_to_test
from inductdb.binding.sources import Relation
from inductdb.binding.testing import require_rows_to_test
from inductdb.errors import Error
from inductdb.evaluation.cutoffs import cutoffs_query
from inductdb.evaluation.measures import measures_query
from inductdb.exporters.html.cutoffs import Cutoff, choose_cutoffs
from inductdb.exporters.html.evidence import Confusion, Sample, Statistic, Tally
from inductdb.exporters.html.intervals import bins_of
from inductdb.models import Discretization, FirstMatch, Predictor, Rate, Risk, Scorecard, Stored
from inductdb.models.records import Record
from inductdb.models.tasks.task import OUTCOMES
from inductdb.sql_text import Value, list_literal, quoted
from inductdb.statements.export_model.card_measurements import with_card_measurements
from inductdb.statements.export_model.grids import decision_regions, predicted_against_actual, shown_class


def measure_on_test_rows(stored: Stored[Predictor], source: Relation, context: Context) -> Sample:
    rows = rows_to_test(stored, source, context)
    require_rows_to_test(stored.model.target, rows, source, context)
    if _reveals_single_rows(stored, rows, context):
        raise Error(
            f"{source.title} has fewer than {limits.GROUP_ROWS} rows to test, so the page's means would give their "
            "values away",
            source.at,
        )
    return _measure(stored, rows, source, context)


def _reveals_single_rows(stored: Stored[Predictor], rows: str, context: Context) -> bool:
    if stored.model.target.values and not _has_slopes(stored):
        return False
    return len(context.engine.run(f"SELECT 1 FROM {rows} LIMIT {limits.GROUP_ROWS}")) < limits.GROUP_ROWS


def measure_on_training_rows(stored: Stored[Predictor], source: Relation, context: Context) -> Sample | None:
    """Measure a model on its own source, or return None if that has no usable rows any more."""
    rows = rows_to_count_if_usable(stored, source, context)
    if not rows or _reveals_single_rows(stored, rows, context):
        return None
    return _measure(stored, rows, source, context)


def measure_discretization(stored: Stored[Discretization], source: Relation, context: Context) -> Sample:
    """Measure, for each interval, the share of its rows that have its class."""
    model, target = stored.model, stored.model.target
    attributes = [*model.attributes, target] if target.columns else list(model.attributes)
    binding = bind(model, attributes, source, stored.name, context)
    actual = target.actual(binding.expressions.get(target.name, ""))
    labelled = f"FROM {source.sql} WHERE {actual} IS NOT NULL"
    [(rows,)] = context.engine.run(f"SELECT count(*) {labelled}")
    if not rows:
        raise Error(f"{source.title} has no rows with {target.required_value}, so there is nothing to test", source.at)
    classes: dict[tuple[str, str | None], Counter[Value]] = defaultdict(Counter)
    for name in model.inputs:
        query = f"SELECT {model.label(name, binding.column(name))}, {actual}, count(*) {labelled} GROUP BY 1, 2"
        for interval, label, count in context.engine.run(query):
            classes[name, interval][target.coerce(label)] += count
    parts = {}
    for number, part in bins_of(model).items():
        class_rows = classes[part.column, str(part.interval) if part.interval else None]
        parts[number] = Statistic.share(class_rows[part.label], class_rows.total())
    return Sample(rows, parts)


def _measure(stored: Stored[Predictor], rows: str, source: Relation, context: Context) -> Sample:
    target = stored.model.target
    if target.predicts_number:
        sample = _measure_estimates(stored, rows, context)
    else:
        sample = _measure_classes(stored.as_kind(FirstMatch).model, rows, source, context)
    return replace(sample, is_weighted=bool(target.weight_column and source.column(target.weight_column.name)))


def _measure_estimates(stored: Stored[Predictor], rows: str, context: Context) -> Sample:
    model, target = stored.model, stored.model.target

    def run_measure(by: str | None) -> list[Record]:
        results = context.engine.run(f"SELECT * EXCLUDE (model, version) FROM ({measures_query([(stored, rows)], by)})")
        return [dict(zip(target.measures[by].columns, row, strict=True)) for row in results]

    [overall] = run_measure(None)
    parts = {row["rule"]: Statistic(row["rows"], row["actual"], row["low"], row["high"]) for row in run_measure("RULE")}
    bands = run_measure("BAND")
    if _has_slopes(stored):
        bands = [_with_rounded_ends(band) for band in _with_intervals(_merge_small_bands(bands), model, rows, context)]
    else:
        bands = _with_intervals(bands, model, rows, context)
    # The rate of a single row says little, since its exposure may be tiny. So a rate is drawn only by band.
    has_grid = not target.values and not isinstance(target, Rate)
    grid = predicted_against_actual(model, rows, bands, context) if has_grid else None
    [(unanswered,)] = context.engine.run(f"SELECT count(*) FROM {rows} WHERE {model.unanswered(quoted) or 'FALSE'}")
    cutoffs = _cutoffs(stored, rows, overall["rows"], context) if isinstance(target, Risk) else []
    sample = Sample(overall["rows"], parts, None, overall, bands, grid, unanswered=unanswered, cutoffs=cutoffs)
    if isinstance(target, Risk):
        [(n_cases,)] = context.engine.run(f"SELECT count_if({target.actual(quoted(target.name))} = 1) FROM {rows}")
        sample = replace(sample, cases=n_cases)
    if stored.is_kind(Scorecard):
        return with_card_measurements(sample, stored.as_kind(Scorecard), rows, context)
    return sample


def _cutoffs(stored: Stored[Predictor], rows: str, n_rows: int, context: Context) -> list[Cutoff]:
    query = f"({cutoffs_query(stored.model, rows)})"
    columns = context.engine.columns(query)
    results = [dict(zip(columns, row, strict=True)) for row in context.engine.run(f"FROM {query} ORDER BY place ASC")]
    has_cases = all(row["caught_share"] is not None for row in results)
    return choose_cutoffs(results, stored.model, n_rows, has_slopes=_has_slopes(stored)) if has_cases else []


def _measure_classes(model: FirstMatch, rows: str, source: Relation, context: Context) -> Sample:
    """TEST shows the counts of a rule and of a cell, but not their weights. So this reads the outcomes behind it."""
    target = model.target

    def outcomes(relation: str) -> dict[tuple[int, Value, Value | None], tuple[int, float]]:
        columns = f"rule, actual, {target.read('prediction', exact=True)}, n, weight"
        results = context.engine.run(f"SELECT {columns} FROM ({model.outcome_query(relation)}) ORDER BY 2 ASC, 3 ASC")
        return {(rule, actual, predicted): (n_rows, weight) for rule, actual, predicted, n_rows, weight in results}

    weighted = squared = outcomes(rows)
    if target.weight_column:
        name = quoted(target.weight_column.name)
        squared = outcomes(f"(SELECT * REPLACE (pow(CAST({name} AS DOUBLE), 2) AS {name}) FROM {rows})")
    by_rule: dict[int, list[Tally]] = defaultdict(list)
    by_cell: dict[tuple[Value, Value | None], list[Tally]] = defaultdict(list)
    hit_weights: dict[int, float] = defaultdict(float)
    for (rule, actual, predicted), (n_rows, weight) in weighted.items():
        tally = Tally(n_rows, weight, squared[rule, actual, predicted][1])
        label, answer = shown_class(target, actual), None if predicted is None else target.coerce(predicted)
        by_rule[rule].append(tally)
        by_cell[label, answer].append(tally)
        hit_weights[rule] += weight if label == answer else 0.0
    parts = {rule: Statistic.weighted_share(hit_weights[rule], Tally.total(by_rule[rule])) for rule in model.answers}
    confusion = Confusion(target.values, {pair: Tally.total(tallies) for pair, tallies in by_cell.items()})
    return Sample(confusion.total.rows, parts, confusion, picture=decision_regions(model, source, context))


def _has_slopes(stored: Stored[Predictor]) -> bool:
    return stored.is_kind(Scorecard) and any(line.slope for line in stored.as_kind(Scorecard).model.lines)


def _merge_small_bands(bands: list[Record]) -> list[Record]:
    """Merge each band of very few rows with its neighbour. The bands come in order, the highest first.

    If a scorecard has a slope, the estimate of a single row could reveal that row's values. The means of a merged band
    are left for `_with_intervals` to measure, since those of a duration cannot be worked out from its parts.
    """
    joined = bands[:1]
    for band in bands[1:]:
        above = joined[-1]
        is_small_remainder = band is bands[-1] and band["rows"] < limits.SHARED_ROWS
        if above["rows"] >= limits.SHARED_ROWS and not is_small_remainder:
            joined.append(band)
            continue
        # The shares are running totals, so those of the lower band hold for both.
        joined[-1] = band | {"rows": above["rows"] + band["rows"], "highest": above["highest"]}
    return joined


def _with_intervals(bands: list[Record], model: Predictor, rows: str, context: Context) -> list[Record]:
    """Return the bands with their means and intervals, which are measured as if each band were a rule."""
    lowest = list_literal((band["lowest"] for band in bands), "DOUBLE")
    index = f"len(list_filter({lowest}, lambda lowest: lowest > prediction))"
    outcomes = f"SELECT * REPLACE ({index} AS rule) FROM ({model.outcome_query(rows)})"
    measure = model.target.measures["RULE"].query(model.target, dict.fromkeys(range(len(bands))))
    columns = "actual", "predicted", "low", "high"
    results = context.engine.run(
        f"WITH {OUTCOMES} AS ({outcomes}) SELECT {', '.join(columns)} FROM ({measure}) ORDER BY place ASC"
    )
    return [band | dict(zip(columns, row, strict=True)) for band, row in zip(bands, results, strict=True)]


def _with_rounded_ends(band: Record) -> Record:
    return band | {end: float(f"{band[end]:.3g}") for end in ("lowest", "highest")}
