"""A model measured on some rows, for its page. DuckDB sums them up, by TEST's queries."""

from collections import Counter, defaultdict

from inductdb import limits
from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import rows_to_test, training_rows
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.evaluation.measures import measures_query
from inductdb.exporters.html.charts import Frame, Scale
from inductdb.exporters.html.evidence import Confusion, Figure, Sample
from inductdb.exporters.html.grids import Cell, Grid, grid_size, rounded_range
from inductdb.exporters.html.intervals import bins_of
from inductdb.exporters.html.regions import Picture, picture, plane_of
from inductdb.models import Discretization, FirstMatch, Predictor, Scorecard, Stored, Task, Value, literal, quoted
from inductdb.models.records import Record

_OTHER_CLASSES = "(other classes)"


def tested(stored: Stored[Predictor], source: Relation, context: Context) -> Sample:
    return _sample(stored, rows_to_test(stored, source, context), source, context)


def recounted(stored: Stored[Predictor], source: Relation, context: Context) -> Sample | None:
    rows = training_rows(stored.model, source, context)
    return _sample(stored, rows, source, context) if rows and context.engine.run(f"FROM {rows} LIMIT 1") else None


def binned(stored: Stored[Discretization], source: Relation, context: Context) -> Sample:
    model, target = stored.model, stored.model.target
    binding = bind(model, [*model.attributes, *[target] * bool(target.name)], source, stored.name, context)
    actual = target.actual(binding.expressions.get(target.name, ""))
    labelled = f"FROM {source.sql} WHERE {actual} IS NOT NULL"
    [(rows,)] = context.engine.run(f"SELECT count(*) {labelled}")
    if not rows:
        raise Error(f"{source.title} has no rows with {target.known}, so there is nothing to test", source.at)
    classes: dict[tuple[str, str | None], Counter[Value]] = defaultdict(Counter)
    for name in model.inputs:
        counting = f"SELECT {model.label(name, binding.column(name))}, {actual}, count(*) {labelled} GROUP BY 1, 2"
        for interval, label, count in context.engine.run(counting):
            classes[name, interval][target.coerce(label)] += count
    parts = {}
    for number, each in bins_of(model).items():
        found = classes[each.column, str(each.interval) if each.interval else None]
        parts[number] = Figure.share(found[each.label], found.total())
    return Sample(rows, parts)


def _sample(stored: Stored[Predictor], rows: str, source: Relation, context: Context) -> Sample:
    model, target = stored.model, stored.model.target

    def measured(by: str | None) -> list[Record]:
        found = context.engine.run(f"SELECT * EXCLUDE (model, version) FROM ({measures_query([(stored, rows)], by)})")
        return [dict(zip(target.measures[by].columns, row, strict=True)) for row in found]

    if target.predicts_number:
        [overall] = measured(None)
        parts = {row["rule"]: Figure(row["rows"], row["actual"], row["low"], row["high"]) for row in measured("RULE")}
        bands = _with_small_bands_joined(measured("BAND")) if _has_slopes(stored) else measured("BAND")
        grid = None if target.values else _agreement(model, rows, bands, context)
        ranges = _ranges(model, rows, context)
        [(unanswered,)] = context.engine.run(f"SELECT count(*) FROM {rows} WHERE {model.unanswered(quoted) or 'FALSE'}")
        return Sample(overall["rows"], parts, None, overall, bands, grid, unanswered=unanswered, ranges=ranges)
    parts = {row["rule"]: Figure.share(row["correct"], row["correct"] + row["wrong"]) for row in measured("RULE")}
    cells: Counter[tuple[Value, Value | None]] = Counter()
    for row in measured("CONFUSION"):
        given = None if row["prediction"] is None else target.coerce(row["prediction"])
        cells[_shown_class(target, row["actual"]), given] += row["rows"]
    drawn = _picture(stored.taken_as(FirstMatch).model, source, context)
    return Sample(cells.total(), parts, Confusion(target.values, cells), picture=drawn)


def _has_slopes(stored: Stored[Predictor]) -> bool:
    return stored.suits(Scorecard) and any(line.slope for line in stored.taken_as(Scorecard).model.lines)


def _with_small_bands_joined(bands: list[Record]) -> list[Record]:
    """Along a slope, one row's estimate can tell that row's values. The bands come in order, the highest first."""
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
    """A test row's target may hold anything, so only the model's own classes are named."""
    label = target.coerce(actual)
    return label if label in target.values else _OTHER_CLASSES


def _ranges(model: Predictor, rows: str, context: Context) -> dict[str, tuple[float, float]]:
    if not model.parts_overlap:  # only a card is drawn as curves
        return {}
    numbers = {name: each.read(quoted(name)) for name, each in model.inputs.items() if each.domain.numeric}
    scales = {name: _scale(sql, rows, context) for name, sql in numbers.items()}
    return {name: (scale.low, scale.high) for name, scale in scales.items() if scale}


def _scale(number: str, rows: str, context: Context) -> Scale | None:
    """An axis for some numbers, unless they are few. The outermost have no part in it, or it would give them away."""
    outer = limits.SHARED_ROWS
    [(count, low, high)] = context.engine.run(f"""
        SELECT count(*), min(x, {outer})[-1], max(x, {outer})[-1]
        FROM (SELECT CAST({number} AS DOUBLE) AS x FROM {rows}) WHERE isfinite(x)
    """)
    return rounded_range(low, high, is_signed=low < 0) if count >= 2 * outer else None


def _agreement(model: Predictor, rows: str, bands: list[Record], context: Context) -> Grid | None:
    actual = model.target.actual(quoted(model.target.name))
    means = [band[key] for band in bands if band["rows"] >= limits.GROUP_ROWS for key in ("predicted", "actual")]
    if not (scale := _scale(actual, rows, context)):
        return None
    if means and not scale.low <= min(means) <= max(means) <= scale.high:
        scale = Scale.around([scale.low, scale.high, *means])
    points = f"(SELECT {model.prediction(quoted)} AS x, {actual} AS y, NULL AS label FROM {rows})"
    return _grid(points, Frame(scale, scale), model.target, context)


def _picture(model: FirstMatch, source: Relation, context: Context) -> Picture | None:
    plane, target = plane_of(model), model.target
    if not plane or not all(source.column(each.name) for each in plane):
        return None
    rows = bind(model, [*plane, target], source, "", context).labelled(target)
    x, y = (each.read(quoted(each.name)) for each in plane)
    across, up = _scale(x, rows, context), _scale(y, rows, context)
    if not (across and up):
        return None
    points = f"(SELECT {x} AS x, {y} AS y, {target.actual(quoted(target.name))} AS label FROM {rows})"
    return picture(model, _grid(points, Frame(across, up), target, context))


def _grid(points: str, frame: Frame, target: Task, context: Context) -> Grid:
    """The points, each with an x, a y and perhaps a label, counted in the cells of a frame."""
    axes = {"x": frame.across, "y": frame.up}
    within = " AND ".join(f"{name} BETWEEN {literal(s.low)} AND {literal(s.high)}" for name, s in axes.items())
    [(total,)] = context.engine.run(f"SELECT count(*) FROM {points} WHERE {within}")
    size = grid_size(total)
    indexes = ", ".join(
        f"CAST(least(floor(({name} - {literal(s.low)}) / {literal(s.high - s.low)} * {size}), {size - 1}) AS INTEGER)"
        for name, s in axes.items()
    )
    totals: Counter[tuple[int, int]] = Counter()
    classes: dict[tuple[int, int], Counter[Value]] = defaultdict(Counter)
    counting = f"SELECT {indexes}, label, count(*) FROM {points} WHERE {within} GROUP BY ALL ORDER BY ALL ASC"
    for column, row, label, count in context.engine.run(counting):
        totals[column, row] += count
        if label is not None:
            classes[column, row][_shown_class(target, label)] += count
    return Grid(frame, size, [Cell(*at, rows, classes[at]) for at, rows in totals.items() if rows >= limits.GROUP_ROWS])
