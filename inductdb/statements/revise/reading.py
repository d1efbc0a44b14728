"""A source's rows in the roles that a stored model was made under."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from inductdb import limits
from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import recounted
from inductdb.binding.problems import Problem
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.models import Attribute, Predictor, Quantity, Question, Stored, identifier, literal, quoted
from inductdb.statements.revise.inheritance import trends_of
from inductdb.storage.profile import profile, with_legal_values
from inductdb.wording import how_many, listed

_MOST_COLUMNS_IN_PLACE = 500  # more are copied, since each of the many queries that profile them would bind all


def problem_for(
    stored: Stored[Predictor], source: Relation, options: Mapping[str, Any], context: Context, *, learning: bool
) -> Problem:
    """Only the model's own attributes enter. Only `learning` reads those that it does not test."""
    model = stored.model
    spare = [each for each in model.attributes if each.name not in model.used] if learning else []
    absent = [each for each in spare if source.column(each.name) is None]
    own = [each for each in model.attributes if each.name in model.used or (each in spare and each not in absent)]
    labelled = bind(model, [*own, model.target], source, stored.name, context).labelled(model.target)
    if absent:
        context.notice(f"{source.title} lacks {listed(identifier(each.name) for each in absent)}; no test is put there")
    if len(own) > _MOST_COLUMNS_IN_PLACE:
        labelled = context.engine.temporary(f"FROM {labelled}")
    target = _target(model, labelled, options, context)
    _require_enough(target, source, options.get("min_rows", 0), learning=learning)
    if new := target.values[len(model.target.values) :]:
        context.notice(
            f"{identifier(target.name)} has classes that {stored} does not know: {listed(map(literal, new))}"
        )
    context.work.begin(f"reading {source.title}")
    trends = trends_of(options)
    bare = [_in_its_role(each, each.name in options.get("ordered", ()), trends.get(each.name, 0)) for each in own]
    profiles = profile(context.engine, labelled, bare)
    for each in profiles:
        if each.attribute.lists_values and (each.distinct or 0) > limits.NOMINAL_VALUES:
            name = identifier(each.attribute.name)
            raise Error(f"{name} has {each.distinct:,} values; the limit is {limits.NOMINAL_VALUES:,}", source.at)
    found = with_legal_values(context.engine, labelled, bare)
    attributes = tuple(
        replace(now, values=tuple(sorted({*then.values, *now.values}))) if now.nominal else now
        for then, now in zip(own, found, strict=True)
    )
    flags = frozenset(each.attribute.name for each in profiles if each.is_flag)
    return Problem(source, labelled, target, attributes, flags, {})


def _in_its_role(attribute: Attribute, is_ordered: bool, trend: int) -> Attribute:
    """An ORDERED ENUM is stored as nominal."""
    return Attribute(attribute.name, attribute.type, attribute.nominal and not is_ordered, trend=trend)


def _target(model: Predictor, labelled: str, options: Mapping[str, Any], context: Context) -> Question:
    """The model's question, posed by these rows."""
    target = recounted(model, labelled, context).target
    if len(target.values) > limits.CLASSES:
        raise Error(f"{identifier(target.name)} has {len(target.values):,} classes; the limit is {limits.CLASSES:,}")
    if isinstance(target, Quantity):
        [(deviation,)] = context.engine.run(f"SELECT stddev_pop({target.read(quoted(target.name))}) FROM {labelled}")
        return Quantity.of(target, sum(target.rows), target.mean, deviation or 0.0)
    if options.get("weights") == "balanced" and any(target.rows):
        mean = sum(target.rows) / sum(map(bool, target.rows))
        return replace(target, weights=tuple(mean / rows if rows else 1.0 for rows in target.rows))
    return target


def _require_enough(target: Question, source: Relation, min_rows: int, *, learning: bool) -> None:
    rows = sum(target.rows)
    if not rows:
        raise Error(f"{source.title} has no rows with {target.known}, so there is nothing to revise on", source.at)
    is_constant = not target.deviation if isinstance(target, Quantity) else rows in target.rows
    if is_constant and (learning or target.is_estimated):
        raise Error(
            f"{identifier(target.name)} is alike in all {how_many(rows, 'row')} of {source.title}, "
            "which would undo the model; revise on the earlier rows too",
            source.at,
        )
    if learning and min_rows > rows:
        raise Error(f"min_rows is {min_rows:,}, and there are only {rows:,} rows", source.at)
