"""Measures a model on some rows for its HTML page. DuckDB does the summing, mostly with the queries of TEST."""

from collections import Counter, defaultdict

from inductdb import limits
from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import rows_to_count_if_usable, rows_to_test
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.evaluation.measures import measures_query
from inductdb.exporters.html.charts import Axes, Scale
from inductdb.exporters.html.evidence import Confusion, Sample, Statistic
from inductdb.exporters.html.grids import Cell, CountGrid, grid_size, rounded_range
from inductdb.exporters.html.intervals import bins_of
from inductdb.exporters.html.regions import Picture, picture, plotted_attributes
from inductdb.models import Discretization, FirstMatch, Predictor, Scorecard, Stored, Task, Value, literal, quoted
from inductdb.models.records import Record

_OTHER_CLASSES = "(other classes)"


def measure_on_test_rows(stored: Stored[Predictor], source: Relation, context: Context) -> Sample:
    return _measure(stored, rows_to_test(stored, source, context), source, context)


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
    model, target = stored.model, stored.model.target

    def run_measure(by: str | None) -> list[Record]:
        results = context.engine.run(f"SELECT * EXCLUDE (model, version) FROM ({measures_query([(stored, rows)], by)})")
        return [dict(zip(target.measures[by].columns, row, strict=True)) for row in results]

    if target.predicts_number:
        [overall] = run_measure(None)
        parts = {
            row["rule"]: Statistic(row["rows"], row["actual"], row["low"], row["high"]) for row in run_measure("RULE")
        }
        bands = _merge_small_bands(run_measure("BAND")) if _has_slopes(stored) else run_measure("BAND")
        grid = None if target.values else _predicted_against_actual(model, rows, bands, context)
        ranges = _input_ranges(model, rows, context)
        [(unanswered,)] = context.engine.run(f"SELECT count(*) FROM {rows} WHERE {model.unanswered(quoted) or 'FALSE'}")
        return Sample(overall["rows"], parts, None, overall, bands, grid, unanswered=unanswered, ranges=ranges)
    parts = {row["rule"]: Statistic.share(row["correct"], row["correct"] + row["wrong"]) for row in run_measure("RULE")}
    cells: Counter[tuple[Value, Value | None]] = Counter()
    for row in run_measure("CONFUSION"):
        predicted = None if row["prediction"] is None else target.coerce(row["prediction"])
        cells[_shown_class(target, row["actual"]), predicted] += row["rows"]
    regions = _decision_regions(stored.as_kind(FirstMatch).model, source, context)
    return Sample(cells.total(), parts, Confusion(target.values, cells), picture=regions)


def _has_slopes(stored: Stored[Predictor]) -> bool:
    return stored.is_kind(Scorecard) and any(line.slope for line in stored.as_kind(Scorecard).model.lines)


def _merge_small_bands(bands: list[Record]) -> list[Record]:
    """Merge each band of very few rows with its neighbour. The bands come in order, the highest first.

    If a scorecard has a slope, the estimate of a single row could reveal that row's values.
    """
    joined = bands[:1]
    for band in bands[1:]:
        above = joined[-1]
        is_small_remainder = band is bands[-1] and band["rows"] < limits.SHARED_ROWS
        if above["rows"] >= limits.SHARED_ROWS and not is_small_remainder:
            joined.append(band)
            continue
        rows = above["rows"] + band["rows"]
        means = {key: (above[key] * above["rows"] + band[key] * band["rows"]) / rows for key in ("predicted", "actual")}
        joined[-1] = band | means | {"rows": rows, "highest": above["highest"]}  # its shares are running totals
    return [band | {end: float(f"{band[end]:.3g}") for end in ("lowest", "highest")} for band in joined]


def _shown_class(target: Task, actual: Value) -> Value:
    """Return a class as the page shows it. A test row may hold any text, so only the model's own classes are named."""
    label = target.coerce(actual)
    return label if label in target.values else _OTHER_CLASSES


def _input_ranges(model: Predictor, rows: str, context: Context) -> dict[str, tuple[float, float]]:
    """Return the range over which each numeric input of a scorecard is drawn."""
    if not model.parts_overlap:  # only a scorecard is drawn as curves
        return {}
    numbers = {
        name: attribute.read(quoted(name)) for name, attribute in model.inputs.items() if attribute.domain.numeric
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
    points = f"(SELECT {model.prediction(quoted)} AS x, {actual} AS y, NULL AS label FROM {rows})"
    return _count_in_grid(points, Axes(scale, scale), model.target, context)


def _decision_regions(model: FirstMatch, source: Relation, context: Context) -> Picture | None:
    """Return a picture of the model's regions over the rows, if it can be drawn in the plane of two columns."""
    plane, target = plotted_attributes(model), model.target
    if not plane or not all(source.column(attribute.name) for attribute in plane):
        return None
    rows = bind(model, [*plane, target], source, "", context).labelled(target)
    x, y = (attribute.read(quoted(attribute.name)) for attribute in plane)
    x_axis, y_axis = _axis(x, rows, context), _axis(y, rows, context)
    if not (x_axis and y_axis):
        return None
    points = f"(SELECT {x} AS x, {y} AS y, {target.actual(quoted(target.name))} AS label FROM {rows})"
    return picture(model, _count_in_grid(points, Axes(x_axis, y_axis), target, context))


def _count_in_grid(points: str, frame: Axes, target: Task, context: Context) -> CountGrid:
    """Count points in the cells of a frame, and leave out the cells that have very few.

    `points` is SQL for rows with an x, a y and a label, which may be NULL.
    """
    axes = {"x": frame.x_scale, "y": frame.y_scale}
    within = " AND ".join(f"{name} BETWEEN {literal(axis.low)} AND {literal(axis.high)}" for name, axis in axes.items())
    [(n_points,)] = context.engine.run(f"SELECT count(*) FROM {points} WHERE {within}")
    size = grid_size(n_points)
    indexes = []
    for name, axis in axes.items():
        fraction = f"({name} - {literal(axis.low)}) / {literal(axis.high - axis.low)}"
        indexes.append(f"CAST(least(floor({fraction} * {size}), {size - 1}) AS INTEGER)")
    totals: Counter[tuple[int, int]] = Counter()
    classes: dict[tuple[int, int], Counter[Value]] = defaultdict(Counter)
    query = f"SELECT {', '.join(indexes)}, label, count(*) FROM {points} WHERE {within} GROUP BY ALL ORDER BY ALL ASC"
    for column, row, label, count in context.engine.run(query):
        totals[column, row] += count
        if label is not None:
            classes[column, row][_shown_class(target, label)] += count
    cells = [
        Cell(*position, count, classes[position]) for position, count in totals.items() if count >= limits.GROUP_ROWS
    ]
    return CountGrid(frame, size, cells)
