"""Gathers what a model's HTML page shows: how it does on training and test rows, and how those rows overlap."""

from collections.abc import Callable
from typing import TypeVar

from inductdb.binding.context import Context
from inductdb.binding.recorded_sources import find_training_source, holds_training_rows, readable_sources
from inductdb.binding.sources import Relation, open_source
from inductdb.exporters.html import page
from inductdb.exporters.html.evidence import Evidence, History, Overlap, Sample, TestSet
from inductdb.exporters.html.kinds import sample_from_counts
from inductdb.language import nodes
from inductdb.models import Model, Stored
from inductdb.statements.export_model.history import load_history
from inductdb.statements.export_model.overlap import count_matches
from inductdb.statements.export_model.sharing import shareable_source
from inductdb.storage.tables import fingerprint

M = TypeVar("M", bound=Model)


def html_report(
    shared: Stored[M],
    test_table: nodes.Table | None,
    context: Context,
    measure_test: Callable[[Stored[M], Relation, Context], Sample],
    measure_training: Callable[[Stored[M], Relation, Context], Sample | None] | None = None,
) -> str:
    """Return the page of a model, which is given in its shareable form.

    `measure_test` measures it on the test table. `measure_training` measures it on its own source, and returns None
    if that no longer suits it. Without a test table, a source whose rows have changed serves as one.
    """
    # Only the stored version can find its rows again. Nothing but measurements of it reaches the page.
    stored = context.knowledge.load(shared.name, shared.version).as_kind(type(shared.model))
    history = load_history(stored, context, with_statements=bool(shared.provenance.statement))
    source = _current_source(stored, context)
    is_unchanged = source is not None and holds_training_rows(source, stored, context)
    on_source = None
    if measure_training and source and (is_unchanged or not test_table):
        on_source = measure_training(stored, source, context)
    training = on_source if on_source and is_unchanged else sample_from_counts(stored)

    test = None
    if test_table:
        rows = open_source(test_table, context, materialize=True, text=stored.model.text_columns)
        sample = measure_test(stored, rows, context)
        n_rows = _count_rows(rows, context)
        title = _title(shareable_source(rows.text, context))
        test = TestSet(title, n_rows, sample, _overlaps(rows, n_rows, stored, history, context))
    elif source and on_source and not is_unchanged:
        title = _title(shared.provenance.source)
        test = TestSet(title, _count_rows(source, context), on_source, [Overlap(str(stored), title, None, False)])
    return page(shared, Evidence(training, test), history)


def _overlaps(test: Relation, n_rows: int, stored: Stored[Model], history: History, context: Context) -> list[Overlap]:
    """Return how the test rows overlap the sources of the model and of its ancestors, which it learned from too."""
    overlaps, seen = [], set()
    digest = fingerprint(context.engine, test.sql)
    for row in history.versions:
        if row["source"] is None or (row["source"], row["fingerprint"]) in seen:
            continue
        seen.add((row["source"], row["fingerprint"]))
        version = stored if row is history.versions[0] else context.knowledge.load(row["name"], row["version"])
        title = _title(row["source"])
        if digest == version.provenance.fingerprint:
            overlaps.append(Overlap(str(version), title, n_rows, True))
        elif source := _current_source(version, context):
            matches, is_unchanged = count_matches(test, source, context), holds_training_rows(source, version, context)
            overlaps.append(Overlap(str(version), title, matches.shared if matches else None, is_unchanged, matches))
        else:
            overlaps.append(Overlap(str(version), title, None, False))
    return overlaps


def _title(source: str | None) -> str:
    return source if source and not source.startswith("(") else "its query"


def _current_source(stored: Stored[Model], context: Context) -> Relation | None:
    """Return the model's training source if it is unchanged, or else whatever its name leads to today."""
    return find_training_source(stored, context) or next(readable_sources(stored, context), None)


def _count_rows(source: Relation, context: Context) -> int:
    return int(context.engine.run(f"SELECT count(*) FROM {source.sql}")[0][0])
