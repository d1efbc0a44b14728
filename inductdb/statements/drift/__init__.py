"""DRIFT: whether a model's columns, and the shares of its rules, are still what they were."""

from typing import Any, NamedTuple

from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import training_rows
from inductdb.binding.recorded_sources import recorded_source
from inductdb.binding.shifts import summaries_of
from inductdb.binding.sources import open_source
from inductdb.errors import Error
from inductdb.evaluation.stability import Shift
from inductdb.language import nodes
from inductdb.models import Attribute, Predictor, Stored, Summary, quoted
from inductdb.statements.declaration import Statement
from inductdb.statements.drift.findings import Finding, of_edges, of_parts, of_values
from inductdb.storage.histograms import counted, unseen

_COLUMNS = {"kind": "VARCHAR", "name": "VARCHAR", "psi": "DOUBLE", "drifted": "BOOLEAN", "note": "VARCHAR"}
_UNKNOWN = Finding(None, False, "its training rows are gone, and were not counted; SINCE names others")


@nodes.node
class Drift(nodes.Queryable):
    model: nodes.ModelName
    source: nodes.Source
    since: nodes.Source | None = None


class _Baseline(NamedTuple):
    rows: int
    summaries: tuple[Summary, ...]
    part_rows: dict[int, int] | None


def drift(node: Drift, context: Context) -> Outcome:
    stored = context.load(node.model, Predictor)
    model = stored.model
    rows, total = _rows_of(node.source, stored, context)
    context.work.begin("profiling")
    before = (
        _measured(model, *_rows_of(node.since, stored, context), context) if node.since else _training(stored, context)
    )
    summaries = {model.used[each.attribute]: each for each in before.summaries if each.attribute in model.used}
    findings = dict.fromkeys(model.used, _UNKNOWN)
    for (attribute, summary), counts in zip(summaries.items(), counted(context.engine, rows, summaries), strict=True):
        shift = Shift(summary.counts or (), counts)
        if summary.edges:
            findings[attribute.name] = of_edges(shift, attribute, summary.edges)
        else:
            example = _unseen_value(attribute, summary, rows, context) if counts[-2] else None
            findings[attribute.name] = of_values(shift, attribute, summary.values or [], example)
    shares = _UNKNOWN
    if before.part_rows is not None:
        shares = of_parts(model, before.part_rows, before.rows, _part_rows(model, rows, context), total)
    attributes = [("attribute", name, *finding) for name, finding in findings.items()]
    return context.table(_COLUMNS, [*attributes, ("rules", stored.name, *shares)])


def _rows_of(source: nodes.Source, stored: Stored[Predictor], context: Context) -> tuple[str, int]:
    relation = open_source(source, context, steady=True, text=stored.model.text_columns)
    rows = bind(stored.model, stored.model.used.values(), relation, stored.name, context).rows
    [(total,)] = context.engine.run(f"SELECT count(*) FROM {relation.sql}")
    if not total:
        raise Error(f"{relation.title} has no rows, so there is nothing to compare", relation.at)
    return rows, total


def _training(stored: Stored[Predictor], context: Context) -> _Baseline:
    """The stored profile, or for a model without one, its source."""
    model, total = stored.model, sum(stored.model.target.rows)
    counts = {number: rows for number, rows in model.part_rows.items() if rows is not None}
    own = _Baseline(total, stored.summaries, counts if total and len(counts) == len(model.part_rows) else None)
    if own.part_rows is not None and {each.attribute for each in own.summaries} >= set(model.used):
        return own
    source = recorded_source(stored, context)
    rows = training_rows(model, source, context)
    if source and rows and (total := context.engine.run(f"SELECT count(*) FROM {rows}")[0][0]):
        return _measured(model, rows, total, context)
    if not own.summaries:
        raise Error(
            f"{stored} has no profile of its training rows, and none are to be found; SINCE names rows to compare with"
        )
    return own


def _measured(model: Predictor, rows: str, total: int, context: Context) -> _Baseline:
    return _Baseline(total, summaries_of(model, rows, context), _part_rows(model, rows, context))


def _part_rows(model: Predictor, rows: str, context: Context) -> dict[int, int]:
    found: dict[int, int] = dict(context.engine.run(model.parts_query(rows)))
    return {number: found.get(number, 0) for number in model.part_rows}


def _unseen_value(attribute: Attribute, summary: Summary, rows: str, context: Context) -> Any:
    """The commonest."""
    read = attribute.read(quoted(attribute.name))
    groups = f"SELECT {read} AS value FROM {rows} WHERE {read} IS NOT NULL AND {unseen(attribute, summary)} GROUP BY 1"
    return context.engine.run(f"{groups} ORDER BY count(*) DESC, value ASC LIMIT 1")[0][0]


STATEMENT = Statement(
    name="DRIFT",
    node=Drift,
    run=drift,
    summary="see whether a model's columns and the shares of its rules have moved",
    syntax="DRIFT model ON source [SINCE source] [INTO table [REPLACE]]",
    example="DRIFT mine ON (FROM robots WHERE head <> 'round')",
)
