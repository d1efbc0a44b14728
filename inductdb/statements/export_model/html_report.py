"""Gathers what a model's HTML page shows: how it does on training and test rows, and the checks of VALIDATE."""

from collections.abc import Sequence
from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.binding.counting import rows_to_count_if_usable
from inductdb.binding.sources import Relation, open_source
from inductdb.binding.testing import bind_groups
from inductdb.errors import Error
from inductdb.exporters.html import page
from inductdb.exporters.html.evidence import Evidence, Sample, TestSet
from inductdb.exporters.html.kinds import sample_from_counts
from inductdb.language import nodes
from inductdb.models import Discretization, FirstMatch, Model, Predictor, Stored
from inductdb.statements.export_model.history import load_history
from inductdb.statements.export_model.measurements import (
    measure_discretization,
    measure_on_test_rows,
    measure_on_training_rows,
)
from inductdb.statements.export_model.sharing import shareable_source
from inductdb.statements.validate.checks import run_checks
from inductdb.statements.validate.overlap import check_overlap
from inductdb.statements.validate.training import find_training


def predictor_page(
    shared: Stored[Predictor], test_table: nodes.Table | None, by: Sequence[nodes.Name], context: Context
) -> str:
    """Return the page of a model, which is given in its shareable form.

    Without a test table, the model is checked on its own source. If that has changed, it serves as the test table.
    """
    # Only the stored version can find its rows again. Nothing but measurements of it reaches the page.
    stored = context.knowledge.load(shared.name, shared.version).as_kind(Predictor)
    trainings = find_training(stored, context)
    _, source, is_unchanged = trainings[0]
    if not stored.model.target.is_observed:
        if by:
            raise Error(f"{stored.name} has groups and no target, so the option by has nothing to measure", by[0].at)
        return _groups_page(shared, stored.as_kind(FirstMatch), source if is_unchanged else None, test_table, context)
    on_source = None
    if source and (is_unchanged or not test_table):
        on_source = measure_on_training_rows(stored, source, context)
    evidence = Evidence(on_source if on_source and is_unchanged else sample_from_counts(stored))

    checked = source if on_source else None
    if test_table:
        checked = _open(test_table, stored, context)
        sample = measure_on_test_rows(stored, checked, context)
        evidence = evidence._replace(test=_test_set(checked, checked.text, sample, context))
    elif source and on_source and not is_unchanged:
        evidence = evidence._replace(test=_test_set(source, shared.provenance.source, on_source, context))
    if checked:
        quiet = replace(context, work=context.work.silent())  # measuring has given the notices already
        checks = run_checks(stored, stored.model, checked, trainings, bind_groups(by, checked), quiet)
        evidence = evidence._replace(checks=checks)
    elif by:
        raise Error(f"by needs rows, and those of {stored} cannot be read; name a table with test", by[0].at)
    return _render(shared, stored, evidence, context)


def _groups_page(
    shared: Stored[Predictor],
    stored: Stored[FirstMatch],
    training: Relation | None,
    test_table: nodes.Table | None,
    context: Context,
) -> str:
    from inductdb.statements.export_model.group_measurements import measure_groups  # it loads numba

    is_readable = training and rows_to_count_if_usable(stored, training, context)  # a related table may be gone
    evidence = Evidence(
        measure_groups(stored, training, context) if training and is_readable else sample_from_counts(stored)
    )
    if test_table:
        rows = _open(test_table, stored, context)
        evidence = evidence._replace(test=_test_set(rows, rows.text, measure_groups(stored, rows, context), context))
    return _render(shared, stored, evidence, context)


def discretization_page(shared: Stored[Model], test_table: nodes.Table | None, context: Context) -> str:
    stored = context.knowledge.load(shared.name, shared.version).as_kind(Discretization)
    evidence = Evidence(sample_from_counts(stored))
    if test_table:
        rows = _open(test_table, stored, context)
        test = _test_set(rows, rows.text, measure_discretization(stored, rows, context), context)
        overlap = check_overlap(stored, rows, find_training(stored, context), context)
        evidence = evidence._replace(test=test, checks=[overlap])
    return _render(shared, stored, evidence, context)


def _open(table: nodes.Table, stored: Stored[Model], context: Context) -> Relation:
    return open_source(table, context, materialize=True, text=stored.model.text_columns)


def _test_set(source: Relation, text: str | None, sample: Sample, context: Context) -> TestSet:
    [(n_rows,)] = context.engine.run(f"SELECT count(*) FROM {source.sql}")
    title = shareable_source(text, context)
    return TestSet(title if title and not title.startswith("(") else "its query", n_rows, sample)


def _render(shared: Stored[Model], stored: Stored[Model], evidence: Evidence, context: Context) -> str:
    history = load_history(stored, context, with_statements=bool(shared.provenance.statement))
    return page(shared, evidence, history)
