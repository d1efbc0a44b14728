"""COMPARE: cross-validation of several learners on the same folds."""

from collections.abc import Sequence
from statistics import fmean, stdev

import numpy as np

from inductdb import limits
from inductdb.binding.calls import check_weights, learner_of
from inductdb.binding.context import Context, Outcome
from inductdb.binding.literals import whole_number
from inductdb.binding.roles import Problem, problem_of, roles_of
from inductdb.binding.sources import open_source
from inductdb.ees.examples import Examples, Ints, canonical_order, stratified_folds
from inductdb.errors import Error
from inductdb.evaluation.cross_validation import Trial, cross_validated
from inductdb.language import nodes
from inductdb.learners.registry import Learner
from inductdb.models import Attribute, FirstMatch, Value, identifier, literal, plain
from inductdb.statements.declaration import Statement
from inductdb.storage.encoding import load_columns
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
    learners = [learner_of(call, FirstMatch, context) for call in node.methods]
    if node.folds and node.folds_by:
        raise Error("give FOLDS n or FOLDS BY a column, not both", node.folds.at)
    for stored in dict.fromkeys(str(each.stored_cuts) for each in learners if each.stored_cuts):
        context.notice(f"{stored} was not fitted inside the folds; name its method in cuts for a fair estimate")
    rows: list[Row] = []
    for source in node.sources:
        problem, names, trials = _trials_on(source, node, learners, context)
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
    main, *others = zip(*(trial.figures for trial in trials), strict=True)
    return fmean(main), stdev(main), *map(fmean, others), sum(trial.seconds for trial in trials)


def _trials_on(
    source: nodes.Source, node: Compare, learners: list[Learner[FirstMatch]], context: Context
) -> tuple[Problem, Sequence[Value], list[list[Trial]]]:
    """What a source asks, the names of its folds, and each learner's trials."""
    repeats = whole_number(node.repeat, "REPEAT", 1, limits.REPEATS, 1)
    seed = whole_number(node.seed, "SEED", 0, limits.SEED)
    folds = whole_number(node.folds, "FOLDS", 2, limits.FOLDS, _FOLDS)
    relation = open_source(source, context, steady=True)
    fold_column = [relation.require(node.folds_by)] if node.folds_by else []
    problem = problem_of(roles_of(node, relation, context, fold_column), context)
    for learner in learners:
        check_weights(learner, problem.target)
    given = [_fold_attribute(name, problem, context) for name in fold_column]
    examples, given_folds = _load(problem, given, context)
    if given:
        names, deals = given[0].values, [given_folds[0]] * repeats
    else:
        names = tuple(range(_fitting_count(folds, problem, context)))
        deals = [stratified_folds(examples.labels, len(names), seed + each).astype(np.int16) for each in range(repeats)]
    context.work.begin(f"comparing on {relation.title}")
    return problem, names, cross_validated(learners, examples, deals, len(names), context.work)


def _fold_attribute(name: str, problem: Problem, context: Context) -> Attribute:
    attribute = Attribute(name, problem.source.columns[name], nominal=True)
    [found] = profile(context.engine, problem.labelled, [attribute])
    if found.present < found.rows:
        raise Error(f"{identifier(name)} gives no fold for {how_many(found.rows - found.present, 'row')}")
    if not 2 <= (found.distinct or 0) <= limits.FOLDS:
        raise Error(f"FOLDS BY needs 2 to {limits.FOLDS:,} values, and {identifier(name)} has {found.distinct:,}")
    return with_legal_values(context.engine, problem.labelled, [attribute])[0]


def _load(problem: Problem, extra: list[Attribute], context: Context) -> tuple[Examples, Ints]:
    """All the rows, and their codes in some extra columns."""
    inputs = len(problem.attributes)
    columns = load_columns(context.engine, problem.labelled, [*problem.attributes, *extra], problem.target)
    labels = columns[-1].astype(np.int32)
    order = canonical_order(columns[:inputs], labels)
    for column in columns:
        column[:] = column[order]
    examples = Examples(problem.attributes, problem.target, columns[:inputs], labels[order])
    return examples, columns[inputs:-1].astype(np.int16)


def _fitting_count(folds: int, problem: Problem, context: Context) -> int:
    target, rows = problem.target, sum(problem.target.rows)
    if rows < folds:
        context.notice(f"{problem.source.title} has only {rows} rows, so there are {rows} folds")
        return rows
    rare = zip(target.values, target.rows, strict=True)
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
