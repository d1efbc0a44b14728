"""COMPARE cross-validates several learners on the same folds."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np

from inductdb import limits
from inductdb.arrays import Ints
from inductdb.binding.calls import bind_learner, require_supported
from inductdb.binding.context import Context, Outcome
from inductdb.binding.literals import bind_whole_number
from inductdb.binding.problems import Problem, bind_problem
from inductdb.binding.recorded_sources import holds_training_rows
from inductdb.binding.related.search import with_candidate_terms
from inductdb.binding.roles import Roles, bind_roles
from inductdb.binding.sources import Relation, open_training_source
from inductdb.binding.special_codes import with_plain_codes
from inductdb.binding.tasks import as_risk_or_quantity, bind_task
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import canonical_order
from inductdb.errors import Error
from inductdb.evaluation.cross_validation import RiskClasses, Trial, cross_validate
from inductdb.language import nodes
from inductdb.learners.recording import restore_learner
from inductdb.learners.registry import Learner
from inductdb.models import Attribute, Predictor, Task
from inductdb.sql_text import Value, identifier, literal, plain
from inductdb.statements.declaration import Statement
from inductdb.storage.column_batches import Selection
from inductdb.storage.encoding import load_columns, make_dataset, stable_content
from inductdb.storage.engine import Row
from inductdb.storage.profile import profile, with_legal_values
from inductdb.storage.tables import count_keys
from inductdb.wording import how_many, listed

_DEFAULT_FOLDS = 10


@nodes.node
class Compare(nodes.Queryable, nodes.Roles):
    methods: tuple[nodes.Call, ...]
    sources: tuple[nodes.Source, ...]
    folds: nodes.Literal | None = None
    folds_by: nodes.Name | None = None
    repeat: nodes.Literal | None = None
    seed: nodes.Literal | None = None
    by_fold: bool = False


def compare(node: Compare, context: Context) -> Outcome:
    learners = [bind_learner(call, Predictor, context, is_related=bool(node.related)) for call in node.methods]
    if node.folds and node.folds_by:
        raise Error("give FOLDS n or FOLDS BY a column, not both", node.folds.at)
    rows: list[Row] = []
    task_kinds = set()
    for source in node.sources:
        problem, fold_names, trials_by_learner = _run_trials(source, node, learners, context)
        task_kinds.add(problem.target.noun)
        if len(task_kinds) > 1:
            raise Error("the sources ask different questions; compare them apart", source.at)
        for call, trials in zip(node.methods, trials_by_learner, strict=True):
            results = _rows_by_fold(trials, fold_names) if node.by_fold else [_summary_row(trials)]
            rows += [(problem.source.text, call.text, *result) for result in results]

    main_metric, *other_metrics = problem.target.metric_names
    columns = {"source": "VARCHAR", "learner": "VARCHAR"}
    if node.by_fold:
        are_integers = all(type(fold) is int and abs(fold) < 2**31 for _, _, _, fold, *_ in rows)
        columns |= {"repeat": "INTEGER", "fold": "INTEGER" if are_integers else "VARCHAR", main_metric: "DOUBLE"}
    else:
        columns |= {main_metric: "DOUBLE", f"{main_metric}_sd": "DOUBLE"}
    columns |= dict.fromkeys((*other_metrics, "size", "conditions", "seconds"), "DOUBLE")
    return context.table(columns, rows)


def _rows_by_fold(trials: list[Trial], fold_names: Sequence[Value]) -> list[Row]:
    shown_names = [name if type(name) is int else plain(name) for name in fold_names]
    return [(trial.repeat, shown_names[trial.fold], *trial.figures, trial.seconds) for trial in trials]


def _summary_row(trials: list[Trial]) -> Row:
    """Return the mean of each metric, with the standard deviation of the first, and the total seconds."""
    by_metric = zip(*(trial.figures for trial in trials), strict=True)
    # A fold may lack a metric, since AUC needs both positive and negative rows.
    main, *others = ([value for value in values if value is not None] for values in by_metric)
    mean = fmean(main) if main else None
    deviation = stdev(main) if len(main) > 1 else None
    return mean, deviation, *map(fmean, others), sum(trial.seconds for trial in trials)


def _run_trials(
    source: nodes.Source, node: Compare, learners: list[Learner[Predictor]], context: Context
) -> tuple[Problem, Sequence[Value], list[list[Trial]]]:
    """Cross-validate on one source. Return its problem, the names of its folds, and each learner's trials."""
    n_repeats = bind_whole_number(node.repeat, "REPEAT", 1, limits.REPEATS, 1)
    seed = bind_whole_number(node.seed, "SEED", 0, limits.SEED)
    n_folds = bind_whole_number(node.folds, "FOLDS", 2, limits.FOLDS, _DEFAULT_FOLDS)
    relation = open_training_source(source, node, context)
    fold_columns = [relation.require(node.folds_by)] if node.folds_by else []
    roles = bind_roles(node, relation, context, fold_columns)
    learners = [_refit_cuts_in_folds(learner, relation, context) for learner in learners]
    if not all(learner.method.model_type.gives_classes for learner in learners):
        roles = as_risk_or_quantity(roles, context)
    roles = with_candidate_terms(roles, context)  # each fold chooses its own, or it would have seen its test rows
    problem = bind_problem(roles, context, allow_quantity=not any(learner.class_learner for learner in learners))
    class_task = _classification_for_risk(roles, learners, context)
    for learner in learners:
        task = class_task if class_task and learner.class_learner else problem.target
        require_supported(learner, task, problem.attributes)

    extra_attributes = [_fold_attribute(name, problem, context) for name in fold_columns]
    if class_task:
        extra_attributes.append(class_task)
    dataset, extra_columns = _load_dataset(problem, extra_attributes, context)
    if not all(learner.class_learner for learner in learners):
        dataset = with_plain_codes(dataset, problem, context)
    if fold_columns:
        fold_names = extra_attributes[0].values
        fold_assignments = [extra_columns[0]] * n_repeats
    else:
        n_folds = _usable_fold_count(n_folds, problem, context)
        fold_names = tuple(range(n_folds))
        fold_assignments = [dataset.folds(n_folds, seed + repeat).astype(np.int16) for repeat in range(n_repeats)]

    context.work.begin(f"comparing on {relation.title}")
    classes = RiskClasses(class_task, extra_columns[-1]) if class_task else None
    trials = cross_validate(
        learners, dataset, fold_assignments, len(fold_names), context.work, classes, roles.candidates
    )
    return problem, fold_names, trials


def _refit_cuts_in_folds(learner: Learner[Predictor], source: Relation, context: Context) -> Learner[Predictor]:
    """Return the learner with a discretizer in place of stored cuts that were fitted to these rows' classes.

    Such cuts have seen every test fold, and would make the learner look better than it is.
    """
    stored = learner.stored_cuts
    if stored is None or stored.spec.learner is None:
        return learner
    discretizer = restore_learner(stored.spec.learner, {})
    if not discretizer.method.needs_target:
        return learner
    if not holds_training_rows(source, stored, context):
        context.notice(f"the cuts of {stored} are used as they are, since they were fitted to other rows")
        return learner
    context.notice(f"{stored} was fitted to these rows, so {discretizer.method.name} cuts again inside each fold")
    return learner.with_setting("cuts", discretizer)


def _classification_for_risk(roles: Roles, learners: list[Learner[Predictor]], context: Context) -> Task | None:
    """Return the target as a classification, if the task is a risk and some learner knows only classes."""
    if not roles.risk or roles.role_columns or not any(learner.class_learner for learner in learners):
        return None
    return bind_task(replace(roles, risk=None), context, allow_quantity=False)[1]


def _load_dataset(problem: Problem, extra: list[Attribute], context: Context) -> tuple[Dataset, Ints]:
    """Load all the rows. Also return each row's value index for some extra attributes, shape (len(extra), n_rows)."""
    # The columns are the attributes, the extra ones, and then those of the task, of which the labels are last.
    columns = load_columns(context.engine, problem.labelled, [*problem.attributes, *extra], problem.target, problem.key)
    extra_start = len(problem.attributes)
    extra_end = extra_start + len(extra)
    # The extra columns only break ties, so that they do not change which rows share a fold.
    content = [*stable_content(problem.attributes, columns), *columns[extra_end:-1]]
    order = canonical_order(content, columns[-1].astype(np.int32), columns[extra_start:extra_end])
    # This sorts all the columns in place.
    dataset = make_dataset(problem.attributes, problem.target, columns, order, has_groups=bool(problem.key))
    return dataset, columns[extra_start:extra_end].astype(np.int16)


def _fold_attribute(name: str, problem: Problem, context: Context) -> Attribute:
    """Return the column of FOLDS BY as a nominal attribute, whose values name the folds."""
    attribute = Attribute(name, problem.source.columns[name], nominal=True)
    [column] = profile(context.engine, Selection(problem.labelled), [attribute])
    if column.present < column.rows:
        raise Error(f"{identifier(name)} gives no fold for {how_many(column.rows - column.present, 'row')}")
    if not 2 <= (column.distinct or 0) <= limits.FOLDS:
        raise Error(f"FOLDS BY needs 2 to {limits.FOLDS:,} values, and {identifier(name)} has {column.distinct:,}")
    return with_legal_values(context.engine, Selection(problem.labelled), [attribute])[0]


def _usable_fold_count(n_folds: int, problem: Problem, context: Context) -> int:
    """Return the number of folds, reduced to the number of rows if need be. Warn of classes too rare for every fold."""
    target, n_rows = problem.target, sum(problem.target.rows)
    n_units, noun = (
        (count_keys(context.engine, problem.labelled, problem.key), "key") if problem.key else (n_rows, "row")
    )
    if n_units < 2:
        raise Error(f"all the rows of {problem.source.title} have one KEY, so they cannot be put in different folds")
    if n_units < n_folds:
        context.notice(f"{problem.source.title} has only {how_many(n_units, noun)}, so there are {n_units} folds")
        return n_units
    # A risk has one value, whose rows are counted last. A quantity has no values.
    class_rows = zip(target.values, target.rows[-len(target.values) :], strict=False)
    if rare := [f"{literal(label)} ({how_many(count, 'row')})" for label, count in class_rows if count < n_folds]:
        context.notice(f"some of the {n_folds} folds lack {listed(rare)}")
    return n_folds


STATEMENT = Statement(
    name="COMPARE",
    node=Compare,
    run=compare,
    summary="cross-validate learners on the same folds",
    syntax="""\
        COMPARE learner, ... ON source, ... roles [FOLDS n | FOLDS BY column]
          [REPEAT n] [SEED n] [BY FOLD] [INTO table [REPLACE]]""",
    example="COMPARE hider, c45, aqdt(rules = aq) ON robots FOLDS 5",
)
