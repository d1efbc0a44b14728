"""A model measured on some rows, for its page. DuckDB sums them up, by TEST's queries."""

from collections import Counter, defaultdict
from typing import Any

from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import rows_to_test, training_rows
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.evaluation.measures import measures_query
from inductdb.exporters.html.evidence import Confusion, Figure, Sample
from inductdb.exporters.html.intervals import bins_of
from inductdb.exporters.html.regions import Dot, Picture, picture, plane_of
from inductdb.models import Discretization, FirstMatch, Predictor, Stored, Value, quoted
from inductdb.models.records import Record

_MOST_DOTS = 1000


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
    for name in model.used:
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

    if target.is_estimated:
        [overall] = measured(None)
        parts = {row["rule"]: Figure(row["rows"], row["actual"], row["low"], row["high"]) for row in measured("RULE")}
        pairs = f"SELECT {model.prediction(quoted)} AS x, {target.actual(quoted(target.name))} AS y FROM {rows}"
        dots = [] if target.values else _some(pairs, context)  # a risk's actual values are only 0 and 1
        ranges = _ranges(model, rows, context)
        return Sample(overall["rows"], parts, overall=overall, bands=measured("BAND"), dots=dots, ranges=ranges)
    parts = {row["rule"]: Figure.share(row["correct"], row["correct"] + row["wrong"]) for row in measured("RULE")}
    cells = {
        (target.coerce(row["actual"]), None if row["prediction"] is None else target.coerce(row["prediction"])): row[
            "rows"
        ]
        for row in measured("CONFUSION")
    }
    drawn = _picture(stored.taken_as(FirstMatch).model, source, context)
    return Sample(sum(cells.values()), parts, Confusion(target.values, cells), picture=drawn)


def _ranges(model: Predictor, rows: str, context: Context) -> dict[str, tuple[float, float]]:
    numbers = {name: each.read(quoted(name)) for name, each in model.used.items() if each.domain.numeric}
    ends = ", ".join(f"[min({sql}), max({sql})]::DOUBLE[]" for sql in numbers.values())
    found = context.engine.run(f"SELECT {ends} FROM {rows}")[0] if numbers else ()
    return {name: (low, high) for name, (low, high) in zip(numbers, found, strict=True) if low is not None}


def _picture(model: FirstMatch, source: Relation, context: Context) -> Picture | None:
    plane, target = plane_of(model), model.target
    if not plane or not all(source.column(each.name) for each in plane):
        return None
    rows = bind(model, [*plane, target], source, "", context).labelled(target)
    x, y = (each.read(quoted(each.name)) for each in plane)
    actual = target.actual(quoted(target.name))
    found = _some(f"SELECT {x} AS x, {y} AS y, {actual}, {model.prediction(quoted)} FROM {rows}", context)
    read = target.coerce
    dots = [Dot(x, y, read(label), given is not None and read(given) == read(label)) for x, y, label, given in found]
    return picture(model, dots) if dots else None


def _some(points: str, context: Context) -> list[Any]:
    """As many of a query's rows as a chart can show, drawn evenly from those with an x and a y."""
    numbered = f"SELECT *, hash(row_number() OVER ()) AS draw FROM ({points}) WHERE isfinite(x) AND isfinite(y)"
    return context.engine.run(f"SELECT * EXCLUDE (draw) FROM ({numbered}) ORDER BY draw ASC LIMIT {_MOST_DOTS}")
