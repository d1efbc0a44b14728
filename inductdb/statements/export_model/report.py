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
from inductdb.statements.export_model.sharing import shareable_source
from inductdb.storage.tables import fingerprint

M = TypeVar("M", bound=Model)


def report(
    shared: Stored[M],
    test: nodes.Table | None,
    context: Context,
    tested: Callable[[Stored[M], Relation, Context], Sample],
    recounted: Callable[[Stored[M], Relation, Context], Sample | None] | None = None,
) -> str:
    """The page of a model's shareable form.

    `tested` measures a model on a table. `recounted` does so on its own source, if that still suits it.
    """
    # Only the stored version can find its rows again. Nothing of it reaches the page but figures.
    stored = context.knowledge.load(shared.name, shared.version).taken_as(type(shared.model))
    history = history_of(stored, context, with_statements=bool(shared.provenance.statement))
    source = _source_today(stored, context)
    is_unchanged = source is not None and holds_training_rows(source, stored, context)
    own = recounted(stored, source, context) if recounted and source and (is_unchanged or not test) else None
    training, found = own if own and is_unchanged else counted(stored), None
    if test:
        rows = open_source(test, context, materialize=True, text=stored.model.text_columns)
        sample, count = tested(stored, rows, context), _count(rows, context)
        found = Test(
            _title(shareable_source(rows.text, context)),
            count,
            sample,
            _overlaps(rows, count, stored, history, context),
        )
    elif source and own and not is_unchanged:
        title = _title(shared.provenance.source)
        found = Test(title, _count(source, context), own, [Overlap(str(stored), title, None, False)])
    return page(shared, Evidence(training, found), history)


def _overlaps(test: Relation, count: int, stored: Stored[Model], history: History, context: Context) -> list[Overlap]:
    """A revised model has also learned from the rows of those before it."""
    overlaps, seen = [], set()
    digest = fingerprint(context.engine, test.sql)
    for row in history.versions:
        if row["source"] is None or (row["source"], row["fingerprint"]) in seen:
            continue
        seen.add((row["source"], row["fingerprint"]))
        version = stored if row is history.versions[0] else context.knowledge.load(row["name"], row["version"])
        title = _title(row["source"])
        if digest == version.provenance.fingerprint:
            overlaps.append(Overlap(str(version), title, count, True))
        elif source := _source_today(version, context):
            found, is_unchanged = matches(test, source, context), holds_training_rows(source, version, context)
            overlaps.append(Overlap(str(version), title, found.shared if found else None, is_unchanged, found))
        else:
            overlaps.append(Overlap(str(version), title, None, False))
    return overlaps


def _title(source: str | None) -> str:
    return source if source and not source.startswith("(") else "its query"


def _source_today(stored: Stored[Model], context: Context) -> Relation | None:
    return recorded_source(stored, context) or next(readable_sources(stored, context), None)


def _count(source: Relation, context: Context) -> int:
    return int(context.engine.run(f"SELECT count(*) FROM {source.sql}")[0][0])
