"""Builds REVISE's learning problem from new rows, with the attributes and roles of the stored model."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import recount, require_sound_rows
from inductdb.binding.horizon_checks import require_rows_for_horizon
from inductdb.binding.orders import require_known_order
from inductdb.binding.outcome_codes import require_outcomes_without_codes
from inductdb.binding.problems import Problem, require_few_values
from inductdb.binding.related.computing import with_terms
from inductdb.binding.related.times import require_dated_rows
from inductdb.binding.role_columns import check_role_columns
from inductdb.binding.shift_notices import notice_changed_scales
from inductdb.binding.sources import Relation
from inductdb.binding.tasks import with_deviation_on
from inductdb.ees.dataset import Dataset
from inductdb.errors import Error
from inductdb.evaluation.attribute_strength import leak_reason, strength
from inductdb.learners.recording import inherited_options
from inductdb.learners.registry import with_balanced_costs
from inductdb.models import Predictor, Stored, Task
from inductdb.models.related.terms import terms_among
from inductdb.models.sql_writer import SqlWriter
from inductdb.sql_text import identifier, literal, quoted
from inductdb.storage.column_batches import Selection
from inductdb.storage.profile import profile, with_legal_values
from inductdb.wording import how_many, listed


def bind_revision_problem(stored: Stored[Predictor], source: Relation, context: Context, *, learning: bool) -> Problem:
    """Return the problem of revising a model on a source. No column is used that the model was not made with.

    Without `learning` the conditions will not change, so only the columns that the model already tests are read.
    """
    model, spec = stored.model, stored.spec
    if spec.as_of and source.column(spec.as_of.name):
        require_dated_rows(spec.as_of, source, context, source.at)
    options = inherited_options(spec.learner)
    wanted = [
        attribute
        for attribute in model.attributes
        if attribute.name in model.inputs or (learning and attribute.name not in spec.without)
    ]
    source = with_terms(source, terms_among(attribute.name for attribute in wanted), context)
    # An untested column may be absent. For a tested one, `bind` raises an error.
    absent = [
        attribute.name
        for attribute in wanted
        if attribute.name not in model.inputs and source.column(attribute.name) is None
    ]
    stored_attributes = [attribute for attribute in wanted if attribute.name not in absent]
    binding = bind(model, [*stored_attributes, model.target], source, stored.name, context, stored.seen)
    check_role_columns(model.target.role_columns, source, context, binding.column)
    key = {name: quoted(found) for name in spec.key if (found := source.column(name))}
    if len(key) < len(spec.key):
        raise Error(f"{source.title} lacks a column of KEY ({', '.join(map(identifier, spec.key))})", source.at)
    labelled = replace(binding, expressions=binding.expressions | key).labelled(model.target)
    if absent:
        context.notice(f"{source.title} lacks {listed(map(identifier, absent))}; no test is put there")
    require_sound_rows(model, stored, labelled, source, context)
    if spec.finds_codes:
        require_outcomes_without_codes(model.target, labelled, source, context)
    labelled = _rows_meeting_requires(stored, labelled, source, context)
    require_rows_for_horizon(stored, labelled, source, context)
    notice_changed_scales(stored, labelled, context)

    target = _task_on_rows(model, labelled, context, is_balanced=options.get("weights") == "balanced")
    _require_enough_rows(target, source, options.get("min_rows", 0), learning=learning)
    if new_classes := target.values[len(model.target.values) :]:
        context.notice(
            f"{identifier(target.name)} has classes that {stored} does not know: {listed(map(literal, new_classes))}"
        )

    context.work.begin(f"reading {source.title}")
    to_profile = list(map(spec.for_learning, stored_attributes))
    has_values = SqlWriter(model.inputs, column=binding.column).condition(model.requirement)
    rows = Selection(
        binding.source.sql, f"{model.target.is_usable(binding.column)} AND {has_values}", binding.expressions
    )
    profiles = profile(context.engine, rows, to_profile)
    for column in profiles:
        require_few_values(column, source.at)
    current_attributes = with_legal_values(context.engine, rows, to_profile, profiles)
    for attribute in current_attributes:
        if attribute.is_ranked:
            require_known_order(attribute, labelled, context)
    # A nominal attribute keeps its old values too, since a stored rule may name one that these rows lack.
    attributes = tuple(
        replace(now, values=tuple(sorted({*before.values, *now.values}))) if now.nominal else now
        for before, now in zip(stored_attributes, current_attributes, strict=True)
    )
    complete = frozenset(column.attribute.name for column in profiles if column.present == column.rows)
    return Problem(source, labelled, target, attributes, complete, {}, key=spec.key)


def drop_leaking_columns(dataset: Dataset, model: Predictor, context: Context) -> Dataset:
    """Return the data set without the untested columns that leak the target, which could enter the model unnoticed."""
    kept = []
    for index, attribute in enumerate(dataset.attributes):
        context.work.check()
        if attribute.name not in model.inputs and (reason := leak_reason(dataset, index, strength(dataset, index))):
            context.notice(f"left out {identifier(attribute.name)}, which may leak the target: {reason}")
        else:
            kept.append(attribute.name)
    return dataset.with_attributes(kept)


def _rows_meeting_requires(stored: Stored[Predictor], labelled: str, source: Relation, context: Context) -> str:
    """Return SQL for the labelled rows that have a value in every column under the model's REQUIRES."""
    if not stored.model.required:
        return labelled
    has_values = SqlWriter(stored.model.inputs).condition(stored.model.requirement)
    [(n_rows, n_left_out)] = context.engine.run(
        f"SELECT count(*), count(*) FILTER (NOT ({has_values})) FROM {labelled}"
    )
    if not n_left_out:
        return labelled
    if n_left_out == n_rows:
        raise Error(
            f"every row of {source.title} with {stored.model.target.required_value} lacks a value in a column that "
            f"{stored} REQUIRES ({', '.join(map(identifier, stored.model.required))}), "
            "so there is nothing to revise on",
            source.at,
        )
    context.notice(f"left out {how_many(n_left_out, 'row')} with no value in a column that {stored} REQUIRES")
    return f"(FROM {labelled} WHERE {has_values})"


def _task_on_rows(model: Predictor, labelled: str, context: Context, *, is_balanced: bool) -> Task:
    """Return the model's task with the statistics of these rows. With `is_balanced`, every class weighs the same."""
    target = recount(model, labelled, context).target
    if len(target.values) > limits.CLASSES:
        raise Error(f"{identifier(target.name)} has {len(target.values):,} classes; the limit is {limits.CLASSES:,}")
    return (
        with_balanced_costs(target)
        if is_balanced and any(target.rows)
        else with_deviation_on(target, labelled, context)
    )


def _require_enough_rows(target: Task, source: Relation, min_rows: int, *, learning: bool) -> None:
    n_rows = sum(target.rows)
    if target.is_constant and (learning or target.predicts_number):
        raise Error(
            f"{identifier(target.name)} has the same value in all {how_many(n_rows, 'row')} of {source.title}, "
            "which would undo the model; revise on the earlier rows too",
            source.at,
        )
    if learning and min_rows > n_rows:
        raise Error(f"min_rows is {min_rows:,}, and there are only {n_rows:,} rows", source.at)
