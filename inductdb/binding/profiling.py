"""Records the distributions of a model's inputs and outputs. This profile is what later rows are compared with."""

from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.recorded_sources import find_training_source
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Attribute, Model, Outputs, Predictor, Stored, Summary, quoted
from inductdb.models.tasks.quantity import quantity_sql
from inductdb.storage.engine import Engine
from inductdb.storage.histograms import add_histograms, choose_histogram_edges, counts_between

_COLUMNS_PER_QUERY = 100  # DuckDB's planning time grows with the square of their number

M = TypeVar("M", bound=Model)


def add_profile(stored: Stored[M], source: Relation, context: Context) -> Stored[M]:
    """Return a predictor with the profile of all the rows of a source, including those that have no target."""
    model = stored.as_kind(Predictor).model
    rows = bind(model, model.inputs.values(), source, stored.name, context).rows
    outputs = measure_outputs(model, rows, context)
    return replace(stored, summaries=_summarize_inputs(model, rows, context), outputs=outputs if outputs.rows else None)


def ensure_profile(stored: Stored[M], context: Context) -> Stored[M]:
    """Return a model with its profile completed, if that is incomplete and the training rows can still be found."""
    if stored.is_kind(Predictor) and not stored.outputs and (source := find_training_source(stored, context)):
        with suppress(Error):  # an edited model may test a column that its source lacks
            return add_profile(stored, source, context)
    return stored


def _summarize_inputs(model: Model, relation: str, context: Context) -> tuple[Summary, ...]:
    """Return a summary with a histogram for each input. The relation's columns are named as in the model."""
    columns = {attribute: quoted(name) for name, attribute in model.inputs.items()}
    n_rows, summaries = summarize_columns(context.engine, relation, columns)
    return tuple(add_histograms(context.engine, relation, n_rows, dict(zip(columns, summaries, strict=False))))


def measure_outputs(model: Predictor, relation: str, context: Context, baseline: Outputs | None = None) -> Outputs:
    """Count the rows that each rule, leaf or line takes, and for a scorecard make a histogram of its predictions.

    The histogram has the bins of `baseline`, if that is given.
    """
    engine = context.engine
    [(n_rows,)] = engine.run(f"SELECT count(*) FROM {relation}")
    rows_by_part: dict[int, int] = dict(engine.run(model.parts_query(relation)))
    part_rows = [rows_by_part.get(number, 0) for number in model.answers]
    if not model.parts_overlap:
        return Outputs(n_rows, part_rows)
    score = Attribute("score", "DOUBLE")
    scores = engine.temporary(f"SELECT {model.prediction(quoted)} AS score FROM {relation}")
    edges = (baseline.edges or []) if baseline else choose_histogram_edges(engine, scores, n_rows, score).shareable
    [counts] = counts_between(engine, scores, {score: edges})
    [(mean,)] = engine.run(f"SELECT avg(score) FROM {scores}")
    return Outputs(n_rows, part_rows, _round_off_noise(mean), edges, counts)


def summarize_columns(engine: Engine, relation: str, columns: dict[Attribute, str]) -> tuple[int, tuple[Summary, ...]]:
    """Return the number of rows, and each column's share of missing values, mean and standard deviation.

    `columns` has the SQL that reads each attribute. There are no summaries if there are no rows.
    """
    if not columns:
        return 0, ()
    aggregates = []
    for attribute, column in columns.items():
        is_number = attribute.domain.numeric and not attribute.nominal
        number = quantity_sql(column) if is_number else "CAST(NULL AS DOUBLE)"
        aggregates.append(f"count({attribute.read(column)}), avg({number}), stddev_pop({number})")
    results = []
    for start in range(0, len(aggregates), _COLUMNS_PER_QUERY):
        batch = ", ".join(aggregates[start : start + _COLUMNS_PER_QUERY])
        [(n_rows, *batch_results)] = engine.run(f"SELECT count(*), {batch} FROM {relation}")
        results += batch_results
    if not n_rows:
        return 0, ()
    return n_rows, tuple(
        Summary(attribute.name, 1 - present / n_rows, _round_off_noise(mean), _round_off_noise(deviation))
        for attribute, present, mean, deviation in zip(columns, results[::3], results[1::3], results[2::3], strict=True)
    )


def _round_off_noise(number: float | None) -> float | None:
    """Keep six digits. The last digits vary from run to run, with the order in which DuckDB adds."""
    return None if number is None else float(f"{number:.6g}")
