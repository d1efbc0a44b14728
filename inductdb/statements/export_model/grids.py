"""Counts rows in the grids that a page draws in place of single rows."""

from collections import defaultdict

from inductdb import limits
from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.sources import Relation
from inductdb.exporters.html.charts import Axes, Scale
from inductdb.exporters.html.evidence import Tally
from inductdb.exporters.html.grids import Cell, CountGrid, grid_size, rounded_range
from inductdb.exporters.html.regions import Picture, picture, plotted_attributes
from inductdb.models import FirstMatch, Predictor, Task
from inductdb.models.records import Record
from inductdb.models.related.terms import TermName
from inductdb.sql_text import Value, literal, quoted

_OTHER_CLASSES = "(other classes)"


def shown_class(target: Task, actual: Value) -> Value:
    """Return a class as the page shows it. A test row may hold any text, so only the model's own classes are named."""
    label = target.coerce(actual)
    return label if label in target.values else _OTHER_CLASSES


def axis_for(number: str, rows: str, context: Context) -> Scale | None:
    """Return an axis for some numbers, or None if they are few.

    The extreme ones are ignored, so as not to reveal them.
    """
    n_extreme = limits.SHARED_ROWS
    [(count, low, high)] = context.engine.run(f"""
        SELECT count(*), min(x, {n_extreme})[-1], max(x, {n_extreme})[-1]
        FROM (SELECT CAST({number} AS DOUBLE) AS x FROM {rows}) WHERE isfinite(x)
    """)
    return rounded_range(low, high, is_signed=low < 0) if count >= 2 * n_extreme else None


def predicted_against_actual(model: Predictor, rows: str, bands: list[Record], context: Context) -> CountGrid | None:
    """Return the rows counted in a grid of the predicted against the actual quantity."""
    actual = model.target.actual(quoted(model.target.name))
    means = [band[key] for band in bands if band["rows"] >= limits.GROUP_ROWS for key in ("predicted", "actual")]
    if not (scale := axis_for(actual, rows, context)):
        return None
    if means and not scale.low <= min(means) <= max(means) <= scale.high:
        scale = Scale.around([scale.low, scale.high, *means])
    weight = model.target.observations()["weight"]
    points = f"(SELECT {model.prediction(quoted)} AS x, {actual} AS y, NULL AS label, {weight} AS weight FROM {rows})"
    return _count_in_grid(points, Axes(scale, scale), model.target, context)


def decision_regions(model: FirstMatch, source: Relation, context: Context) -> Picture | None:
    """Return a picture of the model's regions over the rows, if it can be drawn in the plane of two columns."""
    plane, target = plotted_attributes(model), model.target
    if not plane or not all(source.column(each.name) or isinstance(each.name, TermName) for each in plane):
        return None
    rows = bind(model, [*plane, target], source, "", context).labelled(target)
    x, y = (attribute.without_special(attribute.read(quoted(attribute.name))) for attribute in plane)
    x_axis, y_axis = axis_for(x, rows, context), axis_for(y, rows, context)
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
        by_position[column, row][None if label is None else shown_class(target, label)].append(Tally(count, weight))
    cells = []
    for position, by_label in by_position.items():
        tallies = {label: Tally.total(parts) for label, parts in by_label.items()}
        total = Tally.total(tallies.values())
        classes = {label: tally.rows for label, tally in tallies.items() if label is not None}
        if total.rows >= limits.GROUP_ROWS:
            class_weights = {label: tallies[label].weight for label in classes}
            cells.append(Cell(*position, total.rows, total.weight, classes, class_weights))
    return CountGrid(frame, size, cells)
