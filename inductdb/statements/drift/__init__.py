"""DRIFT: whether a model's columns, the shares of its rules, and its predictions are still what they were."""

from contextlib import suppress

from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.shifts import outputs_of, summaries_of
from inductdb.binding.sources import Relation, open_source, recorded_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Outputs, Predictor, Stored, Summary
from inductdb.statements.declaration import Statement
from inductdb.statements.drift.columns import of_edges, of_values
from inductdb.statements.drift.findings import UNKNOWN, Finding
from inductdb.statements.drift.outputs import of_parts, of_predictions
from inductdb.storage.histograms import counts_between, value_counts

_COLUMNS = {"kind": "VARCHAR", "name": "VARCHAR", "psi": "DOUBLE", "drifted": "BOOLEAN", "note": "VARCHAR"}

_Baseline = tuple[tuple[Summary, ...], Outputs | None]


@nodes.node
class Drift(nodes.Queryable):
    model: nodes.ModelName
    source: nodes.Source
    since: nodes.Source | None = None


def drift(node: Drift, context: Context) -> Outcome:
    stored = context.load(node.model, Predictor)
    model = stored.model

    def opened(source: nodes.Source) -> Relation:
        return open_source(source, context, steady=True, text=model.text_columns)

    rows = _rows_of(opened(node.source), stored, context)
    context.work.begin("profiling")
    summaries, before = _measured(opened(node.since), stored, context) if node.since else _training(stored, context)
    now = outputs_of(model, rows, context, like=before)
    columns = dict.fromkeys(model.used, UNKNOWN) | _column_findings(model, summaries, rows, now.rows, context)
    parts = of_parts(model, before, now) if before else UNKNOWN
    is_comparable = before and (before.counts or not model.parts_overlap)
    predictions = of_predictions(model, before, now) if before and is_comparable else UNKNOWN
    return context.table(
        _COLUMNS,
        [
            *(("attribute", name, *finding) for name, finding in columns.items()),
            ("rules", stored.name, *parts),
            ("prediction", stored.name, *predictions),
        ],
    )


def _column_findings(
    model: Predictor, summaries: tuple[Summary, ...], rows: str, total: int, context: Context
) -> dict[str, Finding]:
    profiles = {model.used[each.attribute]: each for each in summaries if each.attribute in model.used}
    edges = {attribute: summary.edges for attribute, summary in profiles.items() if summary.edges}
    listing = [attribute for attribute in profiles if attribute not in edges]
    findings = {}
    for attribute, counts in zip(edges, counts_between(context.engine, rows, edges), strict=True):
        findings[attribute.name] = of_edges(attribute, profiles[attribute], counts)
    for attribute, found in zip(listing, value_counts(context.engine, rows, total, listing), strict=True):
        findings[attribute.name] = of_values(attribute, profiles[attribute], found)
    return findings


def _rows_of(source: Relation, stored: Stored[Predictor], context: Context) -> str:
    rows = bind(stored.model, stored.model.used.values(), source, stored.name, context).rows
    if not context.engine.run(f"SELECT 1 FROM {source.sql} LIMIT 1"):
        raise Error(f"{source.title} has no rows, so there is nothing to compare", source.at)
    return rows


def _measured(source: Relation, stored: Stored[Predictor], context: Context) -> _Baseline:
    rows = _rows_of(source, stored, context)
    return summaries_of(stored.model, rows, context), outputs_of(stored.model, rows, context)


def _training(stored: Stored[Predictor], context: Context) -> _Baseline:
    """The stored profile. If that is incomplete, the source is profiled, or else the model's own counts are used."""
    if stored.outputs:
        return stored.summaries, stored.outputs
    if source := recorded_source(stored, context):
        with suppress(Error):  # an edited model may test a column that its source lacks
            return _measured(source, stored, context)
    if not stored.summaries:
        raise Error(
            f"{stored} has no profile of its training rows, and none are to be found; SINCE names rows to compare with"
        )
    # A model counts only the rows that have a target, so its counts stand for the source only if all rows had one.
    total, part_rows = sum(stored.model.target.rows), list(stored.model.part_rows.values())
    counted = [each for each in part_rows if each is not None]
    is_whole = len(counted) == len(part_rows) and total == sum(stored.summaries[0].counts or ())
    return stored.summaries, Outputs(total, counted) if is_whole else None


STATEMENT = Statement(
    name="DRIFT",
    node=Drift,
    run=drift,
    summary="see whether a model's columns, rules and predictions have moved",
    syntax="DRIFT model ON source [SINCE source] [INTO table [REPLACE]]",
    example="DRIFT mine ON (FROM robots WHERE head <> 'round')",
)
