"""Selects the labelled rows of a source, and counts a model on them.

To count a model is to run its SQL on the rows and record, for each rule, leaf or line, the statistics of the target in
the rows that it takes. These counts give the confidences and estimates that a model shows.
"""

from typing import TypeVar

from inductdb.binding.columns import Binding, bind, notice_unseen
from inductdb.binding.context import Context
from inductdb.binding.horizon_checks import notice_short_durations
from inductdb.binding.outcome_codes import require_outcomes_without_codes
from inductdb.binding.role_columns import check_role_columns
from inductdb.binding.shift_notices import notice_shifts
from inductdb.binding.sources import Relation
from inductdb.binding.tasks import require_same_spelling
from inductdb.errors import Error
from inductdb.models import Predictor, Stored
from inductdb.sql_text import identifier, literal, quoted
from inductdb.storage.column_batches import Selection
from inductdb.storage.profile import count_missing
from inductdb.wording import how_many, listed

_MAX_CLASSES_SHOWN = 3
# A column counts as broken if this share of it is missing now, and less than that share was in training.
_BROKEN_MISSING_SHARE = 0.9
_MAX_TRAINING_MISSING_SHARE = 0.5

P = TypeVar("P", bound=Predictor)


def recount(model: P, labelled: str, context: Context) -> P:
    """Return the model with its counts on some labelled rows."""
    context.work.begin("counting")
    return model.with_statistics(context.engine.run(model.statistics_query(labelled)))


def rows_to_count(model: Predictor, stored: Stored[Predictor], source: Relation, context: Context) -> str:
    """Return SQL for the labelled rows of a source, to count a stored model or a new version of it on.

    The rows are checked, unless they come from the source that the stored model records.
    """
    binding = _bind_with_target(model, stored, source, context)
    rows = binding.labelled(model.target)
    if not source.is_recorded:
        check_role_columns(model.target.role_columns, source, context, binding.column)
        require_sound_rows(model, stored, rows, source, context)
    return rows


def rows_to_count_if_usable(stored: Stored[Predictor], source: Relation, context: Context) -> str | None:
    """Return `rows_to_count`, or None if the source no longer has any rows that the model can use."""
    try:
        rows = rows_to_count(stored.model, stored, source, context)
    except Error:
        return None
    return rows if context.engine.run(f"SELECT 1 FROM {rows} LIMIT 1") else None


def _bind_with_target(model: Predictor, stored: Stored[Predictor], source: Relation, context: Context) -> Binding:
    return bind(model, [*model.inputs.values(), model.target], source, stored.name, context, stored.seen)


def require_sound_rows(
    model: Predictor, stored: Stored[Predictor], rows: str, source: Relation, context: Context
) -> None:
    """Refuse labelled rows that would ruin a new version: no rows, a misspelt class, or an input gone missing."""
    input_values = [attribute.read(quoted(name)) for name, attribute in model.inputs.items()]
    n_rows, *missing_counts = count_missing(
        context.engine, Selection(rows), ["NULL", *input_values]
    )  # NULL is missing in every row
    if not n_rows:
        raise Error(
            f"{source.title} has no rows with {model.target.required_value}, so there is nothing to count", source.at
        )
    require_same_spelling(model.target, quoted(model.target.name), rows, context)
    missing_before = {summary.attribute: summary.missing for summary in stored.summaries}
    for name, count in zip(model.inputs, missing_counts, strict=True):
        share, share_before = count / n_rows, missing_before.get(name, 0.0)
        has_become_empty = share == 1 and share_before < 1
        is_broken = share >= _BROKEN_MISSING_SHARE and share_before < _MAX_TRAINING_MISSING_SHARE
        if has_become_empty or is_broken:
            extent = "at all" if share == 1 else f"for {count:,} of {n_rows:,} rows"
            raise Error(
                f"{source.title} has no value {extent} in {identifier(name)}, which {stored} tests; mend the rows, "
                "or remove those tests with ALTER MODEL",
                source.at,
            )


def rows_to_test(stored: Stored[Predictor], source: Relation, context: Context) -> str:
    """Return SQL for the labelled rows to test a model on, and give notices of anything odd about them."""
    return bind_rows_to_test(stored, source, context).labelled(stored.model.target, embedded=True)


def bind_rows_to_test(stored: Stored[Predictor], source: Relation, context: Context) -> Binding:
    model, target = stored.model, stored.model.target
    binding = _bind_with_target(model, stored, source, context)
    source = binding.source
    context.work.begin(f"testing {stored.name}")
    check_role_columns(target.role_columns, source, context, binding.column)
    name, value = identifier(target.name), target.read(binding.column(target.name))
    [(n_rows, n_labelled)] = context.engine.run(f"SELECT count(*), count({value}) FROM {source.sql}")
    if not n_labelled and not context.scope.runs_later:  # a view's source may be filled later
        raise Error(
            f"{source.title} has no rows with {target.required_value} in {name}, so there is nothing to test", source.at
        )
    if n_labelled < n_rows:
        lacking = target.required_value.removeprefix("a ")
        context.notice(f"left out {how_many(n_rows - n_labelled, 'row')} with no {lacking} in {name}")
    if n_labelled and target.values:
        require_same_spelling(target, binding.column(target.name), source.sql, context)
        _notice_unknown_classes(stored, value, source, context)
    if target.predicts_number and (is_unanswered := model.unanswered(binding.column)):
        query = f"SELECT count(*) FROM {source.sql} WHERE {target.is_usable(binding.column)} AND {is_unanswered}"
        if n_unanswered := context.engine.run(query)[0][0]:
            fallback = "rate" if target.values else "mean"  # a risk names its value, and a quantity has none
            context.notice(
                f"{stored.name} has no answer for {how_many(n_unanswered, 'row')}; "
                f"the training {fallback} is measured in its place"
            )
    if stored.spec.finds_codes:
        require_outcomes_without_codes(target, binding.labelled(target), source, context)
    notice_short_durations(stored, binding.labelled(target), source, context)
    notice_unseen(stored, binding, context)
    notice_shifts(stored, binding, context)
    return binding


def _notice_unknown_classes(stored: Stored[Predictor], value: str, source: Relation, context: Context) -> None:
    """Tell the user of classes that the model has never seen. `value` is SQL for a row's class."""
    target = stored.model.target
    classes = ", ".join(map(literal, target.values))
    is_unknown = f"label NOT IN ({classes})"
    if target.predicts_number:
        # A risk knows only its own value, so other values are suspect only if that one never occurs.
        is_unknown += f' AND {classes} NOT IN (SELECT label FROM "the groups" WHERE label IS NOT NULL)'
    [(n_rows, unknown_classes)] = context.engine.run(f"""
        WITH "the groups" AS (SELECT {value} AS label, count(*) AS n FROM {source.sql} GROUP BY 1)
        SELECT sum(n), min(CAST(label AS VARCHAR), {_MAX_CLASSES_SHOWN}) FROM "the groups" WHERE {is_unknown}
    """)
    if n_rows and target.predicts_number:
        context.notice(
            f"no row has {classes} in {identifier(target.name)}; it has {listed(map(literal, unknown_classes))}"
        )
    elif n_rows:
        context.notice(
            f"{identifier(target.name)} has a class that {stored.name} does not know in {how_many(n_rows, 'row')}, "
            f"such as {listed(map(literal, unknown_classes))}; it knows {listed(map(literal, target.values))}"
        )
