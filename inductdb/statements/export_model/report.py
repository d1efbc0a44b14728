"""The measurements on a model's HTML page."""

from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import rows_to_test, training_rows
from inductdb.binding.sources import Relation, open_source, recorded_source
from inductdb.evaluation.measures import measures_query
from inductdb.exporters.html import Evidence, Figures, page
from inductdb.exporters.regions import Picture, picture, plane_of
from inductdb.language import nodes
from inductdb.models import FirstMatch, Predictor, Stored, Value, quoted
from inductdb.storage.tables import fingerprint

_MOST_POINTS = 2000
_HEADINGS = {
    None: "Overall",
    "RULE": "By rule, with a 95% interval of the actual figure",
    "BAND": "By band, highest first",
}


def report(stored: Stored[Predictor], test: nodes.Table | None, context: Context) -> str:
    model = stored.model
    source = open_source(test, context, steady=True) if test else recorded_source(stored, context)
    rows = training_rows(model, source, context)
    if source is None or not (test or (rows and context.engine.run(f"SELECT 1 FROM {rows} LIMIT 1"))):
        return page(stored, None if model.target.is_estimated else _from_counts(stored.taken_as(FirstMatch).model))
    if fingerprint(context.engine, source.sql) == stored.provenance.fingerprint:
        which = f"the training rows ({source.title}), which flatter a model"
    else:
        which = f"the rows of {source.title}" + ("" if test else ", which have changed since training")
    if model.target.is_estimated:
        return page(stored, figures=_figures(stored, which, rows_to_test(stored, source, context), context))
    cells = context.engine.run(measures_query([(stored, rows_to_test(stored, source, context))], "CONFUSION"))
    read = model.target.coerce
    confusion = {(read(actual), None if given is None else read(given)): count for *_, actual, given, count in cells}
    classes = sorted({*model.target.values, *(actual for actual, _ in confusion)})
    return page(
        stored, Evidence(which, classes, confusion, _picture(stored.taken_as(FirstMatch).model, source, context))
    )


def _figures(stored: Stored[Predictor], which: str, rows: str, context: Context) -> Figures:
    tables = {}
    for by, heading in _HEADINGS.items():
        found = context.engine.run(f"SELECT * EXCLUDE (model, version) FROM ({measures_query([(stored, rows)], by)})")
        tables[heading] = list(stored.model.target.measures[by].columns), found
    return Figures(which, tables)


def _from_counts(model: FirstMatch) -> Evidence | None:
    """The confusion matrix that the stored counts give, if they are all known."""
    if any(leaf.counts is None for leaf in model.leaves) or not any(model.target.rows):
        return None
    confusion: dict[tuple[Value, Value | None], int] = {}
    for place, (actual, unknown) in enumerate(zip(model.target.values, model.target.rows, strict=True)):
        for leaf in model.leaves:
            rows = (leaf.counts or ())[place]
            confusion[actual, leaf.label] = confusion.get((actual, leaf.label), 0) + rows
            unknown -= rows
        if unknown:
            confusion[actual, None] = unknown
    return Evidence("the training rows, by the stored counts", model.target.values, confusion)


def _picture(model: FirstMatch, source: Relation, context: Context) -> Picture | None:
    plane = plane_of(model)
    if not plane or not all(source.column(each.name) for each in plane):
        return None
    rows = bind(model, [*plane, model.target], source, "", context).labelled(model.target)
    x, y, label = (each.read(quoted(each.name)) for each in (*plane, model.target))
    finite = f"SELECT {x}, {y}, {label} FROM {rows} WHERE isfinite({x}) AND isfinite({y})"
    found = context.engine.run(f"{finite} ORDER BY hash({x}, {y}) ASC, 3 ASC LIMIT {_MOST_POINTS}")
    return picture(model, [(x, y, model.target.coerce(label)) for x, y, label in found]) if found else None
