"""A model's page: which rows it is measured on, and what is known of them."""

from collections.abc import Callable
from typing import TypeVar

from inductdb.binding.context import Context
from inductdb.binding.recorded_sources import holds_training_rows, readable_sources, recorded_source
from inductdb.binding.sources import Relation, open_source
from inductdb.exporters.html import page
from inductdb.exporters.html.evidence import Evidence, History, Overlap, Sample, Test
from inductdb.exporters.html.kinds import counted
from inductdb.language import nodes
from inductdb.models import Model, Stored
from inductdb.statements.export_model.history import history_of
from inductdb.statements.export_model.overlap import matches
from inductdb.storage.tables import fingerprint

M = TypeVar("M", bound=Model)


def report(
    stored: Stored[M],
    test: nodes.Table | None,
    context: Context,
    tested: Callable[[Stored[M], Relation, Context], Sample],
    recounted: Callable[[Stored[M], Relation, Context], Sample | None] | None = None,
) -> str:
    """`tested` measures a model on a table. `recounted` does so on its own source, if that still suits it."""
    history, source = history_of(stored, context), _source_today(stored, context)
    is_unchanged = source is not None and holds_training_rows(source, stored, context)
    own = recounted(stored, source, context) if recounted and source and (is_unchanged or not test) else None
    training, found = own if own and is_unchanged else counted(stored), None
    if test:
        rows = open_source(test, context, steady=True, text=stored.model.text_columns)
        sample, count = tested(stored, rows, context), _count(rows, context)
        found = Test(rows.title, count, sample, _overlaps(rows, count, stored, history, context))
    elif source and own and not is_unchanged:
        found = Test(source.title, _count(source, context), own, [Overlap(str(stored), source.title, None, False)])
    return page(stored, Evidence(training, found), history)


def _overlaps(test: Relation, count: int, stored: Stored[Model], history: History, context: Context) -> list[Overlap]:
    """A revised model has also learned from the rows of those before it."""
    overlaps, seen = [], set()
    digest = fingerprint(context.engine, test.sql)
    for row in history.versions:
        if row["source"] is None or (row["source"], row["fingerprint"]) in seen:
            continue
        seen.add((row["source"], row["fingerprint"]))
        version = stored if row is history.versions[0] else context.knowledge.load(row["name"], row["version"])
        title = "its query" if row["source"].startswith("(") else row["source"]
        if digest == version.provenance.fingerprint:
            overlaps.append(Overlap(str(version), title, count, True))
        elif source := _source_today(version, context):
            found, is_unchanged = matches(test, source, context), holds_training_rows(source, version, context)
            overlaps.append(Overlap(str(version), title, found.shared if found else None, is_unchanged, found))
        else:
            overlaps.append(Overlap(str(version), title, None, False))
    return overlaps


def _source_today(stored: Stored[Model], context: Context) -> Relation | None:
    return recorded_source(stored, context) or next(readable_sources(stored, context), None)


def _count(source: Relation, context: Context) -> int:
    return int(context.engine.run(f"SELECT count(*) FROM {source.sql}")[0][0])
