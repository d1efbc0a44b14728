"""Records the distributions of a model's inputs and outputs. This profile is what later rows are compared with."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from inductdb.binding.columns import Binding, bind, unused_name
from inductdb.binding.context import Context
from inductdb.binding.recorded_sources import find_training_source
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Attribute, Model, Outputs, Predictor, Stored, Summary
from inductdb.models.sql_writer import SqlWriter
from inductdb.models.tasks.quantity import quantity_sql
from inductdb.models.tasks.task import positive_sql
from inductdb.sql_text import literal, quoted
from inductdb.storage.column_batches import batches
from inductdb.storage.counted_rows import CountedRows, Group, equal_rows, weighted_rows
from inductdb.storage.engine import Engine
from inductdb.storage.histograms import add_histograms, choose_histogram_edges, counts_between
from inductdb.storage.profile import Profile

M = TypeVar("M", bound=Model)


def add_profile(
    stored: Stored[M], source: Relation, context: Context, profiles: Sequence[Profile] = (), *, is_counted: bool = False
) -> Stored[M]:
    """Return a predictor with the profile of all the rows of a source, including those that have no target.

    Two arguments save reading the source again. `is_counted` says that the model was just counted on its labelled rows,
    and `profiles` holds what LEARN found out about the columns of those rows.
    """
    model = stored.as_kind(Predictor).model
    rows = rows_to_profile(model, bind_profiled_columns(model, source, stored.name, context), context)
    outputs = measure_outputs(model, rows, context, is_counted=is_counted)
    return replace(
        stored, summaries=_summarize_inputs(model, rows, profiles, context), outputs=outputs if outputs.rows else None
    )


def bind_profiled_columns(model: Predictor, source: Relation, model_name: str, context: Context) -> Binding:
    """Find a model's inputs in a source, and its column of weights if the source has that."""
    columns, weight = list(model.inputs.values()), model.target.weight_column
    if weight and source.column(weight.name) is not None:
        columns.append(replace(weight, type="DOUBLE", widens_floats=True))
    return bind(model, columns, source, model_name, context)


def rows_to_profile(model: Predictor, binding: Binding, context: Context, repetition: float = 1.0) -> CountedRows:
    """Return the rows of that binding, with the inputs named as in the model. A row without a weight is left out.

    `repetition` rows count as one.
    """
    weight = model.target.weight_column
    weight_sql = binding.expressions.get(weight.name) if weight else None
    if weight_sql is None and repetition == 1:
        return equal_rows(context.engine, binding.rows)
    name = unused_name("weight", model.inputs)  # the column's own name might be one that a query here uses
    columns = {column: binding.column(column) for column in model.inputs}
    columns[name] = positive_sql(weight_sql or "1")
    rows = weighted_rows(context.engine, replace(binding, expressions=columns).rows, quoted(name))
    return rows._replace(effective_rows=math.ceil(rows.effective_rows / repetition))


def ensure_profile(stored: Stored[M], context: Context) -> Stored[M]:
    """Return a model with its profile completed, if that is incomplete and the training rows can still be found."""
    if stored.is_kind(Predictor) and not stored.outputs and (source := find_training_source(stored, context)):
        with suppress(Error):  # an edited model may test a column that its source lacks
            return add_profile(stored, source, context)
    return stored


def _summarize_inputs(
    model: Model, rows: CountedRows, profiles: Sequence[Profile], context: Context
) -> tuple[Summary, ...]:
    """Return a summary with a histogram for each input. The rows' columns are named as in the model."""
    columns = {attribute: quoted(name) for name, attribute in model.inputs.items()}
    summaries = dict(zip(columns, summarize_columns(context.engine, rows.sql, columns)[1], strict=False))
    if rows.weight:
        summaries = {column: _weighted(summary, column, rows, context.engine) for column, summary in summaries.items()}
    known = {column.attribute.name: column for column in profiles if column.rows == rows.n_rows and not rows.weight}
    return tuple(add_histograms(context.engine, rows, summaries, known))


def _weighted(summary: Summary, attribute: Attribute, rows: CountedRows, engine: Engine) -> Summary:
    """Return a column's summary with the weights, given that without them."""
    column, weight = quoted(attribute.name), rows.weight
    # Distances from a number near the mean lose no digits when they are squared.
    distance = f"({_amount_sql(attribute, column)} - CAST({literal(summary.mean or 0.0)} AS DOUBLE))"
    share = f"{weight} / {rows.total_weight}"  # at most 1, so that no product overflows
    [(missing_weight, shift, mean_square)] = engine.run(f"""
        SELECT sum(if({attribute.read(column)} IS NULL, {weight}, 0)),
               weighted_avg({distance}, {share}), weighted_avg(pow({distance}, 2), {share})
        FROM {rows.sql}
    """)
    summary = replace(summary, missing=missing_weight / rows.total_weight)
    if summary.mean is None or not summary.deviation:
        return summary
    deviation = math.sqrt(max(mean_square - shift**2, 0))
    return replace(summary, mean=_round_off_noise(summary.mean + shift), deviation=_round_off_noise(deviation))


def measure_outputs(
    model: Predictor, rows: CountedRows, context: Context, baseline: Outputs | None = None, *, is_counted: bool = False
) -> Outputs:
    """Count the rows that each rule, leaf or line takes, and for a scorecard make a histogram of its predictions.

    The histogram has the bins of `baseline`, if that is given.
    """
    engine = context.engine
    counted = [count for count in map(model.part_rows.get, model.answers) if count is not None]
    if is_counted and not rows.weight and sum(model.target.rows) == rows.n_rows and len(counted) == len(model.answers):
        n_rows, part_rows = rows.n_rows, counted  # every row has a target, so the rows need not be read again
    else:
        n_rows, part_rows = _rows_by_part(model, rows, engine)
    if not model.parts_overlap:
        return Outputs(n_rows, part_rows)
    score = Attribute("score", "DOUBLE")
    columns = ", ".join(filter(None, [f"{model.prediction(quoted)} AS score", rows.weight]))
    scores = rows._replace(sql=engine.temporary(f"SELECT {columns} FROM {rows.sql}"))
    edges = (baseline.edges or []) if baseline else choose_histogram_edges(engine, scores, score).shareable
    [counts] = counts_between(engine, scores, {score: edges})
    average = f"weighted_avg(score, {rows.weight})" if rows.weight else "avg(score)"
    [(mean,)] = engine.run(f"SELECT {average} FROM {scores.sql}")
    return Outputs(n_rows, part_rows, _round_off_noise(mean), edges, counts)


def _rows_by_part(model: Predictor, rows: CountedRows, engine: Engine) -> tuple[int, list[int]]:
    """Return the count of all the rows, and that of the rows which each rule, leaf or line takes."""
    if not rows.weight:
        rows_by_part: dict[int, int] = dict(engine.run(model.parts_query(rows.sql)))
        return rows.n_rows, [rows_by_part.get(number, 0) for number in model.answers]
    if not model.parts_overlap:
        by_part = rows.groups(engine, model.deciding_part(quoted))
        parts = [by_part.get(number, Group()) for number in model.answers]
        *part_rows, unanswered = rows.histogram([*parts, rows.rest(parts)])
        return sum(part_rows) + unanswered, part_rows
    conditions = map(SqlWriter(model.inputs).condition, model.part_conditions.values())
    sums = ", ".join(f"[sum(if({sql}, {rows.weight}, 0)), sum(if({sql}, 1, 0))]" for sql in conditions)
    [totals] = engine.run(f"SELECT {sums} FROM {rows.sql}")
    lines = [Group(weight or 0, n_rows or 0) for weight, n_rows in totals]
    rows = rows.limited_by([*lines, *(rows.rest([line]) for line in lines)])
    return rows.effective_rows, [rows.counts([line])[0] for line in lines]


def summarize_columns(engine: Engine, relation: str, columns: dict[Attribute, str]) -> tuple[int, tuple[Summary, ...]]:
    """Return the number of rows, and each column's share of missing values, mean and standard deviation.

    `columns` has the SQL that reads each attribute. There are no summaries if there are no rows.
    """
    if not columns:
        return 0, ()
    aggregates = []
    for attribute, column in columns.items():
        number = _amount_sql(attribute, column)
        aggregates.append(f"count({attribute.read(column)}), avg({number}), stddev_pop({number})")
    results = []
    for batch in batches(aggregates):
        [(n_rows, *batch_results)] = engine.run(f"SELECT count(*), {', '.join(batch)} FROM {relation}")
        results += batch_results
    if not n_rows:
        return 0, ()
    return n_rows, tuple(
        Summary(attribute.name, 1 - present / n_rows, _round_off_noise(mean), _round_off_noise(deviation))
        for attribute, present, mean, deviation in zip(columns, results[::3], results[1::3], results[2::3], strict=True)
    )


def _amount_sql(attribute: Attribute, column: str) -> str:
    """Return SQL for what a column's mean is taken of. It is NULL for a special code, and for what is no number."""
    is_number = attribute.domain.numeric and not attribute.nominal
    return attribute.without_special(quantity_sql(column)) if is_number else "CAST(NULL AS DOUBLE)"


def _round_off_noise(number: float | None) -> float | None:
    """Keep six digits. The last digits vary from run to run, with the order in which DuckDB adds."""
    return None if number is None else float(f"{number:.6g}")
