"""DRIFT: whether a model's columns, the shares of its rules, and its predictions are still what they were."""

from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.shifts import fully_profiled, outputs_of, profiled
from inductdb.binding.sources import Relation, open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Outputs, Predictor, Stored, Summary
from inductdb.statements.declaration import Statement
from inductdb.statements.drift.columns import of_edges, of_values
from inductdb.statements.drift.findings import UNKNOWN, Finding
from inductdb.statements.drift.outputs import of_parts, of_predictions
from inductdb.storage.histograms import counts_between, value_counts

_COLUMNS = {"kind": "VARCHAR", "name": "VARCHAR", "psi": "DOUBLE", "drifted": "BOOLEAN", "note": "VARCHAR"}


@nodes.node
class Drift(nodes.Queryable):
    model: nodes.ModelName
    source: nodes.Source
    since: nodes.Source | None = None


def drift(node: Drift, context: Context) -> Outcome:
    stored = context.load(node.model, Predictor)
    model = stored.model
    rows = bind(model, model.inputs.values(), _opened(node.source, model, context), stored.name, context).rows
    context.work.begin("profiling")
    if node.since:
        stored = profiled(stored, _opened(node.since, model, context), context)
    stored = fully_profiled(stored, context)
    summaries, before = stored.summaries, stored.outputs or _counted_outputs(stored)
    now = outputs_of(model, rows, context, like=before)
    columns = dict.fromkeys(model.inputs, UNKNOWN) | _column_findings(model, summaries, rows, now.rows, context)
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
    profiles = {model.inputs[each.attribute]: each for each in summaries if each.attribute in model.inputs}
    edges = {attribute: summary.edges for attribute, summary in profiles.items() if summary.edges}
    listing = [attribute for attribute in profiles if attribute not in edges]
    findings = {}
    for attribute, counts in zip(edges, counts_between(context.engine, rows, edges), strict=True):
        findings[attribute.name] = of_edges(attribute, profiles[attribute], counts)
    for attribute, found in zip(listing, value_counts(context.engine, rows, total, listing), strict=True):
        findings[attribute.name] = of_values(attribute, profiles[attribute], found)
    return findings


def _opened(source: nodes.Source, model: Predictor, context: Context) -> Relation:
    relation = open_source(source, context, materialize=True, text=model.text_columns)
    if not context.engine.run(f"SELECT 1 FROM {relation.sql} LIMIT 1"):
        raise Error(f"{relation.title} has no rows, so there is nothing to compare", relation.at)
    return relation


def _counted_outputs(stored: Stored[Predictor]) -> Outputs | None:
    """What a model's own counts tell of its source."""
    if not stored.summaries:
        raise Error(
            f"{stored} has no profile of its training rows, and none are to be found; SINCE names rows to compare with"
        )
    # A model counts only the rows that have a target, so its counts stand for the source only if all rows had one.
    total, part_rows = sum(stored.model.target.rows), list(stored.model.part_rows.values())
    counted = [each for each in part_rows if each is not None]
    is_whole = len(counted) == len(part_rows) and total == sum(stored.summaries[0].counts or ())
    is_consistent = max(counted, default=0) <= total if stored.model.parts_overlap else sum(counted) <= total
    return Outputs(total, counted) if is_whole and is_consistent else None


STATEMENT = Statement(
    name="DRIFT",
    node=Drift,
    run=drift,
    summary="see whether a model's columns, rules and predictions have moved",
    syntax="DRIFT model ON source [SINCE source] [INTO table [REPLACE]]",
    example="DRIFT mine ON (FROM robots WHERE head <> 'round')",
)
