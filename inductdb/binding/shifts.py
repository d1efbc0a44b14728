"""Profiles of a model's columns and outputs, and notices of columns that have changed since training."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from inductdb.binding.columns import Binding, bind
from inductdb.binding.context import Context
from inductdb.binding.recorded_sources import recorded_source
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Attribute, Model, Outputs, Predictor, Stored, Summary, identifier, quoted
from inductdb.models.tasks.quantity import amount
from inductdb.storage.engine import Engine
from inductdb.storage.histograms import counts_between, edges_of, with_bins
from inductdb.wording import how_many

_GLANCE_ROWS = 10_000  # only what looks odd in so many first rows is worth a pass over all
_MIN_ROWS = 20  # to judge a scale by
_SCALE = 20  # times smaller or larger than in training
_SHIFT = 4  # of training's deviations, that the mean may move
_CHANCE = 0.01  # of so many rows all missing, below which it is no accident
_MORE_MISSING = 0.25  # of the rows, than in training
_BATCH = 100  # columns in one query, since DuckDB's planning grows with their square
_SEQUENCE = re.compile(r"\bnextval\s*\(", re.IGNORECASE)

M = TypeVar("M", bound=Model)


def profiled(stored: Stored[M], source: Relation, context: Context) -> Stored[M]:
    """A predictor with the profile of all the rows of a source, also of those that have no target."""
    model = stored.taken_as(Predictor).model
    rows = bind(model, model.inputs.values(), source, stored.name, context).rows
    outputs = outputs_of(model, rows, context)
    return replace(stored, summaries=_summaries_of(model, rows, context), outputs=outputs if outputs.rows else None)


def fully_profiled(stored: Stored[M], context: Context) -> Stored[M]:
    """A model whose stored profile is incomplete is profiled now, if its training rows are still there."""
    if stored.suits(Predictor) and not stored.outputs and (source := recorded_source(stored, context)):
        with suppress(Error):  # an edited model may test a column that its source lacks
            return profiled(stored, source, context)
    return stored


def _summaries_of(model: Model, relation: str, context: Context) -> tuple[Summary, ...]:
    """What a model's attributes are like in some rows, which have them under their names."""
    columns = {attribute: quoted(name) for name, attribute in model.inputs.items()}
    rows, summaries = _summarised(context.engine, relation, columns)
    return tuple(with_bins(context.engine, relation, rows, dict(zip(columns, summaries, strict=False))))


def outputs_of(model: Predictor, relation: str, context: Context, like: Outputs | None = None) -> Outputs:
    """What a model does with some rows. Its predictions are counted in the bins of `like`, if that is given."""
    engine = context.engine
    [(rows,)] = engine.run(f"SELECT count(*) FROM {relation}")
    found: dict[int, int] = dict(engine.run(model.parts_query(relation)))
    part_rows = [found.get(number, 0) for number in model.answers]
    if not model.parts_overlap:
        return Outputs(rows, part_rows)
    score = Attribute("score", "DOUBLE")
    scores = engine.temporary(f"SELECT {model.prediction(quoted)} AS score FROM {relation}")
    edges = (like.edges or []) if like else edges_of(engine, scores, rows, score).shareable
    [counts] = counts_between(engine, scores, {score: edges})
    [(mean,)] = engine.run(f"SELECT avg(score) FROM {scores}")
    return Outputs(rows, part_rows, _steady(mean), edges, counts)


def notice_shifts(stored: Stored[Model], binding: Binding, context: Context) -> None:
    if _SEQUENCE.search(binding.source.sql):  # even a glance would use up some of its numbers
        return
    columns = {attribute: binding.column(name) for name, attribute in stored.model.inputs.items()}
    glance = f"(FROM {binding.source.sql} LIMIT {_GLANCE_ROWS})"
    rows, summaries = _summarised(context.engine, glance, columns)
    if rows == _GLANCE_ROWS and any(_shifts(rows, summaries, stored.summaries)):
        rows, summaries = _summarised(context.engine, binding.source.sql, columns)
    required = stored.taken_as(Predictor).model.required
    for summary in summaries:
        if summary.attribute in required and summary.missing:
            lacking = how_many(round(summary.missing * rows), "row")
            context.notice(f"no answer for {lacking} without {identifier(summary.attribute)}, which is under REQUIRES")
            continue
        for shift in _shifts(rows, [summary], stored.summaries):
            context.notice(f"{shift}, so the predictions may be wrong")


def _shifts(rows: int, summaries: Collection[Summary], training: Collection[Summary]) -> Iterator[str]:
    before = {each.attribute: each for each in training}
    for now in summaries:
        name, then = identifier(now.attribute), before.get(now.attribute, Summary(now.attribute, 0, None, None))
        if now.missing == 1 and then.missing**rows < _CHANCE:
            yield f"{name} is missing in every row"
        elif now.attribute in before and rows >= _MIN_ROWS and now.missing - then.missing > _MORE_MISSING:
            yield f"{name} is missing in {now.missing:.0%} of the rows, and was in {then.missing:.0%} in training"
        elif rows * (1 - now.missing) >= _MIN_ROWS and _is_off_scale(now, then):
            yield f"{name} is on another scale: its mean is {now.mean:,.6g} here, and was {then.mean:,.6g} in training"
        elif now.attribute in before and now.missing and not then.missing:
            yield f"{name} is missing in {how_many(round(now.missing * rows), 'row')}, and never was in training"


def _is_off_scale(now: Summary, then: Summary) -> bool:
    if now.mean is None or then.mean is None or now.deviation is None or not then.deviation:
        return False
    has_moved = abs(now.mean - then.mean) > _SHIFT * then.deviation
    # A narrow slice of the usual rows has a small deviation too, but numbers of the usual size.
    size = math.hypot(now.mean, now.deviation) / math.hypot(then.mean, then.deviation)
    return has_moved or 0 < size < 1 / _SCALE or size > _SCALE


def _summarised(engine: Engine, relation: str, columns: dict[Attribute, str]) -> tuple[int, tuple[Summary, ...]]:
    if not columns:
        return 0, ()
    figures = []
    for attribute, column in columns.items():
        is_number = attribute.domain.numeric and not attribute.nominal
        number = amount(column) if is_number else "CAST(NULL AS DOUBLE)"
        figures.append(f"count({attribute.read(column)}), avg({number}), stddev_pop({number})")
    found = []
    for start in range(0, len(figures), _BATCH):
        [(rows, *some)] = engine.run(f"SELECT count(*), {', '.join(figures[start : start + _BATCH])} FROM {relation}")
        found += some
    summaries = (
        Summary(attribute.name, 1 - present / rows, _steady(mean), _steady(deviation))
        for attribute, present, mean, deviation in zip(columns, found[::3], found[1::3], found[2::3], strict=True)
    )
    return rows, tuple(summaries) if rows else ()


def _steady(figure: float | None) -> float | None:
    """Without the last digits, which vary with the order of adding."""
    return None if figure is None else float(f"{figure:.6g}")
