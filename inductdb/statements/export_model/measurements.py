"""Measures a model on some rows for its HTML page. DuckDB does the summing, mostly with the queries of TEST."""

from collections import Counter, defaultdict
from dataclasses import replace

from inductdb import limits
from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import rows_to_count_if_usable, rows_to_test
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.evaluation.measures import measures_query
from inductdb.exporters.html.charts import Axes, Scale
from inductdb.exporters.html.evidence import Confusion, Sample, Statistic, Tally
from inductdb.exporters.html.grids import Cell, CountGrid, grid_size, rounded_range
from inductdb.exporters.html.intervals import bins_of
from inductdb.exporters.html.line_groups import special_codes
from inductdb.exporters.html.regions import Picture, picture, plotted_attributes
from inductdb.models import (
    Discretization,
    FirstMatch,
    Predictor,
    Rate,
    Scorecard,
    Stored,
    Task,
    Value,
    identifier,
    literal,
    quoted,
)
from inductdb.models.records import Record
from inductdb.models.related.terms import TermName
from inductdb.models.sql_text import list_literal
from inductdb.models.tasks.task import OUTCOMES
from inductdb.wording import listed

_OTHER_CLASSES = "(other classes)"


def measure_on_test_rows(stored: Stored[Predictor], source: Relation, context: Context) -> Sample:
    rows, target = rows_to_test(stored, source, context), stored.model.target
    if target.role_columns and not context.engine.run(f"FROM {rows} LIMIT 1"):
        columns = listed(map(identifier, target.columns))
        raise Error(f"no row of {source.title} has a value in all of {columns}, so there is nothing to test", source.at)
    return _measure(stored, rows, source, context)


def measure_on_training_rows(stored: Stored[Predictor], source: Relation, context: Context) -> Sample | None:
    """Measure a model on its own source, or return None if that has no usable rows any more."""
    rows = rows_to_count_if_usable(stored, source, context)
    if not rows or not context.engine.run(f"FROM {rows} LIMIT 1"):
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
    grid = _predicted_against_actual(model, rows, bands, context) if has_grid else None
    ranges = _input_ranges(stored.as_kind(Scorecard).model, rows, context) if stored.is_kind(Scorecard) else {}
    [(unanswered,)] = context.engine.run(f"SELECT count(*) FROM {rows} WHERE {model.unanswered(quoted) or 'FALSE'}")
    return Sample(overall["rows"], parts, None, overall, bands, grid, unanswered=unanswered, ranges=ranges)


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
        label, answer = _shown_class(target, actual), None if predicted is None else target.coerce(predicted)
        by_rule[rule].append(tally)
        by_cell[label, answer].append(tally)
        hit_weights[rule] += weight if label == answer else 0.0
    parts = {rule: Statistic.weighted_share(hit_weights[rule], Tally.total(by_rule[rule])) for rule in model.answers}
    confusion = Confusion(target.values, {pair: Tally.total(tallies) for pair, tallies in by_cell.items()})
    return Sample(confusion.total.rows, parts, confusion, picture=_decision_regions(model, source, context))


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


def _shown_class(target: Task, actual: Value) -> Value:
    """Return a class as the page shows it. A test row may hold any text, so only the model's own classes are named."""
    label = target.coerce(actual)
    return label if label in target.values else _OTHER_CLASSES


def _input_ranges(card: Scorecard, rows: str, context: Context) -> dict[str, tuple[float, float]]:
    """Return the range over which each numeric input of a scorecard is drawn."""
    numbers = {
        name: replace(attribute, special=tuple(special_codes(card, name))).without_special(attribute.read(quoted(name)))
        for name, attribute in card.inputs.items()
        if attribute.domain.numeric
    }
    scales = {name: _axis(sql, rows, context) for name, sql in numbers.items()}
    return {name: (scale.low, scale.high) for name, scale in scales.items() if scale}


def _axis(number: str, rows: str, context: Context) -> Scale | None:
    """Return an axis for some numbers, or None if they are few.

    The extreme ones are ignored, so as not to reveal them.
    """
    n_extreme = limits.SHARED_ROWS
    [(count, low, high)] = context.engine.run(f"""
        SELECT count(*), min(x, {n_extreme})[-1], max(x, {n_extreme})[-1]
        FROM (SELECT CAST({number} AS DOUBLE) AS x FROM {rows}) WHERE isfinite(x)
    """)
    return rounded_range(low, high, is_signed=low < 0) if count >= 2 * n_extreme else None


def _predicted_against_actual(model: Predictor, rows: str, bands: list[Record], context: Context) -> CountGrid | None:
    """Return the rows counted in a grid of the predicted against the actual quantity."""
    actual = model.target.actual(quoted(model.target.name))
    means = [band[key] for band in bands if band["rows"] >= limits.GROUP_ROWS for key in ("predicted", "actual")]
    if not (scale := _axis(actual, rows, context)):
        return None
    if means and not scale.low <= min(means) <= max(means) <= scale.high:
        scale = Scale.around([scale.low, scale.high, *means])
    weight = model.target.observations()["weight"]
    points = f"(SELECT {model.prediction(quoted)} AS x, {actual} AS y, NULL AS label, {weight} AS weight FROM {rows})"
    return _count_in_grid(points, Axes(scale, scale), model.target, context)


def _decision_regions(model: FirstMatch, source: Relation, context: Context) -> Picture | None:
    """Return a picture of the model's regions over the rows, if it can be drawn in the plane of two columns."""
    plane, target = plotted_attributes(model), model.target
    if not plane or not all(source.column(each.name) or isinstance(each.name, TermName) for each in plane):
        return None
    rows = bind(model, [*plane, target], source, "", context).labelled(target)
    x, y = (attribute.without_special(attribute.read(quoted(attribute.name))) for attribute in plane)
    x_axis, y_axis = _axis(x, rows, context), _axis(y, rows, context)
    if not (x_axis and y_axis):
        return None
    observed = target.observations()
    points = f"(SELECT {x} AS x, {y} AS y, {observed['actual']} AS label, {observed['weight']} AS weight FROM {rows})"
    return picture(model, _count_in_grid(points, Axes(x_axis, y_axis), target, context))


def _count_in_grid(points: str, frame: Axes, target: Task, context: Context) -> CountGrid:
    """Count points in the cells of a frame, and leave out the cells that have very few.

    `points` is SQL for rows with an x, a y, a weight and a label, which may be NULL.
    """
    axes = {"x": frame.x_scale, "y": frame.y_scale}
    within = " AND ".join(f"{name} BETWEEN {literal(axis.low)} AND {literal(axis.high)}" for name, axis in axes.items())
    [(n_points,)] = context.engine.run(f"SELECT count(*) FROM {points} WHERE {within}")
    size = grid_size(n_points)
    indexes = []
    for name, axis in axes.items():
        fraction = f"({name} - {literal(axis.low)}) / {literal(axis.high - axis.low)}"
        indexes.append(f"CAST(least(floor({fraction} * {size}), {size - 1}) AS INTEGER)")
    by_position: dict[tuple[int, int], dict[Value | None, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    groups = f"SELECT {', '.join(indexes)}, label, count(*), sum(weight) FROM {points} WHERE {within} GROUP BY ALL"
    for column, row, label, count, weight in context.engine.run(f"{groups} ORDER BY ALL ASC"):
        by_position[column, row][None if label is None else _shown_class(target, label)].append(Tally(count, weight))
    cells = []
    for position, by_label in by_position.items():
        tallies = {label: Tally.total(parts) for label, parts in by_label.items()}
        total = Tally.total(tallies.values())
        classes = {label: tally.rows for label, tally in tallies.items() if label is not None}
        if total.rows >= limits.GROUP_ROWS:
            class_weights = {label: tallies[label].weight for label in classes}
            cells.append(Cell(*position, total.rows, total.weight, classes, class_weights))
    return CountGrid(frame, size, cells)
