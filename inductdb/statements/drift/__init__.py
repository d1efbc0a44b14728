"""DRIFT compares new rows with a model's training rows: its inputs, the shares of its rules, and its predictions.

`columns.py` compares the inputs, and `outputs.py` the rules and the predictions. Each comparison gives a `Finding`, of
`findings.py`, which is one row of the result. The statistical tests are in evaluation/drift_tests.py.
"""

from inductdb.binding.columns import Binding
from inductdb.binding.context import Context, Outcome
from inductdb.binding.profiling import (
    add_profile,
    bind_profiled_columns,
    ensure_profile,
    measure_outputs,
    rows_to_profile,
)
from inductdb.binding.role_columns import check_role_columns
from inductdb.binding.sources import open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Outputs, Predictor, Stored, Summary
from inductdb.sql_text import quoted
from inductdb.statements.declaration import Statement
from inductdb.statements.drift.columns import compare_ranges, compare_values
from inductdb.statements.drift.findings import UNKNOWN, Finding
from inductdb.statements.drift.outputs import compare_parts, compare_predictions
from inductdb.storage.counted_rows import CountedRows
from inductdb.storage.histograms import counts_between, value_counts

_COLUMNS = {"kind": "VARCHAR", "name": "VARCHAR", "psi": "DOUBLE", "drifted": "BOOLEAN", "note": "VARCHAR"}


@nodes.node
class Drift(nodes.Queryable):
    model: nodes.ModelName
    source: nodes.Source
    since: nodes.Source | None = None


def drift(node: Drift, context: Context) -> Outcome:
    stored = context.load(node.model, Predictor)
    binding = _open(node.source, stored, context)
    if node.since:
        stored = add_profile(stored, _open(node.since, stored, context).source, context)
    stored = ensure_profile(stored, context)
    if not (stored.outputs or stored.summaries):
        raise Error(
            f"{stored} has no profile of its training rows, and none are to be found; SINCE names rows to compare with"
        )
    return context.table(
        _COLUMNS, [(kind, name, *finding) for kind, name, finding in find_drift(stored, binding, context)]
    )


def find_drift(stored: Stored[Predictor], binding: Binding, context: Context) -> list[tuple[str, str, Finding]]:
    """Compare some rows with a model's profile. Return the kind, the name and the finding of each row of DRIFT."""
    model = stored.model
    context.work.begin("profiling")
    rows = rows_to_profile(model, binding, context, _repetition(stored, binding, context))
    before = stored.outputs or _outputs_from_counts(stored)
    now = measure_outputs(model, rows, context, baseline=before)
    columns = dict.fromkeys(model.inputs, UNKNOWN) | _column_findings(model, stored.summaries, rows, context)
    parts = compare_parts(model, before, now) if before else UNKNOWN
    # The predictions of rules follow from the rows of each rule. Those of a scorecard need a histogram of their own.
    if before and (before.counts or not model.parts_overlap):
        predictions = compare_predictions(model, before, now)
    else:
        predictions = UNKNOWN
    return [
        *(("attribute", name, finding) for name, finding in columns.items()),
        ("rules", stored.name, parts),
        ("prediction", stored.name, predictions),
    ]


def _repetition(stored: Stored[Predictor], binding: Binding, context: Context) -> float:
    """Return how many rows count as one, because an entity of the KEY may have the same values in all its rows.

    The profile counted every training row in full, so its part of the noise is also put on the new rows.
    """
    if not stored.spec.key or not all(map(binding.source.column, stored.spec.key)):
        return 1.0
    key = ", ".join(map(quoted, stored.spec.key))
    [(n_rows, usual_size)] = context.engine.run(
        f"SELECT sum(n), sum(n * n) / sum(n) FROM (SELECT count(*) AS n FROM {binding.source.sql} GROUP BY {key})"
    )
    return float(usual_size + (usual_size - 1) * n_rows / (sum(stored.model.target.rows) or 1))


def _column_findings(
    model: Predictor, summaries: tuple[Summary, ...], rows: CountedRows, context: Context
) -> dict[str, Finding]:
    """Compare each input with its profile, which counts either the rows between some edges or those of each value."""
    profiles = {model.inputs[summary.attribute]: summary for summary in summaries if summary.attribute in model.inputs}
    edges = {attribute: summary.edges for attribute, summary in profiles.items() if summary.edges}
    counted_by_value = [attribute for attribute in profiles if attribute not in edges]
    findings = {}
    for attribute, counts in zip(edges, counts_between(context.engine, rows, edges), strict=True):
        findings[attribute.name] = compare_ranges(attribute, profiles[attribute], counts)
    for attribute, values in zip(counted_by_value, value_counts(context.engine, rows, counted_by_value), strict=True):
        findings[attribute.name] = compare_values(attribute, profiles[attribute], values)
    return findings


def _open(source: nodes.Source, stored: Stored[Predictor], context: Context) -> Binding:
    """Find a model's columns in a source. Refuse one that has no rows, or a negative weight."""
    model = stored.model
    relation = open_source(source, context, materialize=True, text=model.text_columns)
    if not context.engine.run(f"SELECT 1 FROM {relation.sql} LIMIT 1"):
        raise Error(f"{relation.title} has no rows, so there is nothing to compare", relation.at)
    binding = bind_profiled_columns(model, relation, stored.name, context)
    if weight := model.target.weight_column:
        check_role_columns({"weight": weight}, relation, context, lambda name: binding.expressions.get(name, "1"))
    return binding


def _outputs_from_counts(stored: Stored[Predictor]) -> Outputs | None:
    """Return the rows of each rule in training from the model's own counts, or None if those do not tell."""
    if not stored.summaries:
        return None
    if stored.model.target.weight_column:  # its counts are of real rows, and a profile's are weighted
        return None
    # A model counts only the rows that have a target, so its counts stand for the source only if all rows had one.
    n_rows, part_rows = sum(stored.model.target.rows), list(stored.model.part_rows.values())
    counted = [count for count in part_rows if count is not None]
    covers_all_rows = len(counted) == len(part_rows) and n_rows == sum(stored.summaries[0].counts or ())
    is_consistent = max(counted, default=0) <= n_rows if stored.model.parts_overlap else sum(counted) <= n_rows
    return Outputs(n_rows, counted) if covers_all_rows and is_consistent else None


STATEMENT = Statement(
    name="DRIFT",
    node=Drift,
    run=drift,
    summary="see whether a model's columns, rules and predictions have moved",
    syntax="DRIFT model ON source [SINCE source] [INTO table [REPLACE]]",
    example="DRIFT mine ON (FROM robots WHERE head <> 'round')",
)
