"""COMPARE: cross-validation of several learners on the same folds."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np

from inductdb import limits
from inductdb.arrays import Ints
from inductdb.binding.calls import check_fitness, learner_of
from inductdb.binding.context import Context, Outcome
from inductdb.binding.literals import whole_number
from inductdb.binding.problems import Problem, problem_of
from inductdb.binding.recorded_sources import holds_training_rows
from inductdb.binding.roles import Roles, roles_of
from inductdb.binding.sources import Relation, open_training_source
from inductdb.binding.tasks import for_an_estimate, question_of
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import canonical_order, stratified_folds
from inductdb.errors import Error
from inductdb.evaluation.cross_validation import Classes, Trial, cross_validated
from inductdb.language import nodes
from inductdb.learners.recording import restored
from inductdb.learners.registry import Learner
from inductdb.models import Attribute, Predictor, Task, Value, identifier, literal, plain
from inductdb.statements.declaration import Statement
from inductdb.storage.encoding import dataset_of, load_columns
from inductdb.storage.engine import Row
from inductdb.storage.profile import profile, with_legal_values
from inductdb.wording import how_many, listed

_FOLDS = 10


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
    learners = [learner_of(call, Predictor, context) for call in node.methods]
    if node.folds and node.folds_by:
        raise Error("give FOLDS n or FOLDS BY a column, not both", node.folds.at)
    rows: list[Row] = []
    nouns = set()
    for source in node.sources:
        problem, names, trials = _trials_on(source, node, learners, context)
        nouns.add(problem.target.noun)
        if len(nouns) > 1:
            raise Error("the sources ask different questions; compare them apart", source.at)
        for call, own in zip(node.methods, trials, strict=True):
            rows += [
                (problem.source.text, call.text, *row)
                for row in (_by_fold(own, names) if node.by_fold else [_means(own)])
            ]
    main, *others = problem.target.trial_figures
    columns = {"source": "VARCHAR", "learner": "VARCHAR"}
    if node.by_fold:
        are_numbers = all(type(row[3]) is int and abs(row[3]) < 2**31 for row in rows)
        columns |= {"repeat": "INTEGER", "fold": "INTEGER" if are_numbers else "VARCHAR", main: "DOUBLE"}
    else:
        columns |= {main: "DOUBLE", f"{main}_sd": "DOUBLE"}
    return context.table(columns | dict.fromkeys((*others, "size", "conditions", "seconds"), "DOUBLE"), rows)


def _by_fold(trials: list[Trial], names: Sequence[Value]) -> list[Row]:
    spelt = [name if type(name) is int else plain(name) for name in names]
    return [(trial.repeat, spelt[trial.fold], *trial.figures, trial.seconds) for trial in trials]


def _means(trials: list[Trial]) -> Row:
    """A fold may lack a figure: AUC needs rows of both kinds."""
    main, *others = (
        [each for each in figure if each is not None] for figure in zip(*(t.figures for t in trials), strict=True)
    )
    spread = fmean(main) if main else None, stdev(main) if len(main) > 1 else None
    return *spread, *map(fmean, others), sum(trial.seconds for trial in trials)


def _trials_on(
    source: nodes.Source, node: Compare, learners: list[Learner[Predictor]], context: Context
) -> tuple[Problem, Sequence[Value], list[list[Trial]]]:
    """What a source asks, the names of its folds, and each learner's trials."""
    repeats = whole_number(node.repeat, "REPEAT", 1, limits.REPEATS, 1)
    seed = whole_number(node.seed, "SEED", 0, limits.SEED)
    folds = whole_number(node.folds, "FOLDS", 2, limits.FOLDS, _FOLDS)
    relation = open_training_source(source, node, context)
    fold_column = [relation.require(node.folds_by)] if node.folds_by else []
    roles = roles_of(node, relation, context, fold_column)
    learners = [_with_fair_cuts(learner, relation, context) for learner in learners]
    if not all(each.method.makes.gives_classes for each in learners):
        roles = for_an_estimate(roles, context)
    problem = problem_of(roles, context, may_estimate=not any(each.class_learner for each in learners))
    classes = _classes(roles, learners, context)
    for learner in learners:
        check_fitness(learner, classes if classes and learner.class_learner else problem.target, problem.attributes)
    given = [_fold_attribute(name, problem, context) for name in fold_column]
    dataset, extra = _load(problem, [*given, *([classes] if classes else [])], context)
    if given:
        names, deals = given[0].values, [extra[0]] * repeats
    else:
        names = tuple(range(_fitting_count(folds, problem, context)))
        deals = [stratified_folds(dataset.labels, len(names), seed + each).astype(np.int16) for each in range(repeats)]
    context.work.begin(f"comparing on {relation.title}")
    stand_in = Classes(classes, extra[-1]) if classes else None
    return problem, names, cross_validated(learners, dataset, deals, len(names), context.work, stand_in)


def _with_fair_cuts(learner: Learner[Predictor], source: Relation, context: Context) -> Learner[Predictor]:
    """Cuts that were fitted to the classes of these very rows have seen every test fold, so each fold refits them."""
    stored = learner.stored_cuts
    if stored is None or stored.spec.learner is None:
        return learner
    discretizer = restored(stored.spec.learner, {})
    if not discretizer.method.needs_target:
        return learner
    if not holds_training_rows(source, stored, context):
        context.notice(f"the cuts of {stored} are used as they are, since they were fitted to other rows")
        return learner
    context.notice(f"{stored} was fitted to these rows, so {discretizer.method.name} cuts again inside each fold")
    return learner.with_setting("cuts", discretizer)


def _classes(roles: Roles, learners: list[Learner[Predictor]], context: Context) -> Task | None:
    """What a learner of classes is asked in place of a risk, if one takes part."""
    if not roles.risk or not any(each.class_learner for each in learners):
        return None
    return question_of(replace(roles, risk=None), context, may_estimate=False)[1]


def _load(problem: Problem, extra: list[Attribute], context: Context) -> tuple[Dataset, Ints]:
    """All the rows, and their codes in some extra columns."""
    inputs, width = len(problem.attributes), len(problem.attributes) + len(extra)
    columns = load_columns(context.engine, problem.labelled, [*problem.attributes, *extra], problem.target)
    content = [*columns[:inputs], *columns[width:-1]]
    order = canonical_order(content, columns[-1].astype(np.int32), columns[inputs:width])
    dataset = dataset_of(problem.attributes, problem.target, columns, order)
    return dataset, columns[inputs:width].astype(np.int16)


def _fold_attribute(name: str, problem: Problem, context: Context) -> Attribute:
    attribute = Attribute(name, problem.source.columns[name], nominal=True)
    [found] = profile(context.engine, problem.labelled, [attribute])
    if found.present < found.rows:
        raise Error(f"{identifier(name)} gives no fold for {how_many(found.rows - found.present, 'row')}")
    if not 2 <= (found.distinct or 0) <= limits.FOLDS:
        raise Error(f"FOLDS BY needs 2 to {limits.FOLDS:,} values, and {identifier(name)} has {found.distinct:,}")
    return with_legal_values(context.engine, problem.labelled, [attribute])[0]


def _fitting_count(folds: int, problem: Problem, context: Context) -> int:
    target, rows = problem.target, sum(problem.target.rows)
    if rows < folds:
        context.notice(f"{problem.source.title} has only {rows} rows, so there are {rows} folds")
        return rows
    # A risk's one value is its last stratum, and a quantity has none.
    rare = zip(target.values, target.rows[-len(target.values) :], strict=False)
    if few := [f"{literal(label)} ({how_many(count, 'row')})" for label, count in rare if count < folds]:
        context.notice(f"some of the {folds} folds lack {listed(few)}")
    return folds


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
