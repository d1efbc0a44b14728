"""COMPARE: cross-validation of several learners on the same folds."""

from collections.abc import Iterator
from itertools import product
from statistics import fmean, stdev

import numpy as np

from inductdb import limits
from inductdb.ees.examples import Examples, Ints, canonical_order, stratified_folds
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.registry import Learner
from inductdb.learners.trials import Trial, run_trial
from inductdb.models import Attribute, Value, identifier, literal, plain
from inductdb.operators.calls import check_weights, learner_of
from inductdb.operators.context import Context, whole
from inductdb.operators.roles import Problem, problem_of, roles_of
from inductdb.operators.sources import open_source
from inductdb.storage.encoding import load_columns
from inductdb.storage.engine import Row
from inductdb.storage.profile import profile, with_legal_values
from inductdb.storage.tables import holding
from inductdb.wording import counted, listed

_FIGURES = ("unknown", "size", "conditions", "seconds")


def compare(node: nodes.Compare, context: Context) -> str:
    learners = [learner_of(call, ("rules", "tree"), context) for call in node.methods]
    if node.folds and node.folds_by:
        raise Error("give FOLDS n or FOLDS BY a column, not both", node.folds.at)
    for stored in dict.fromkeys(str(each.stored_cuts) for each in learners if each.stored_cuts):
        context.notice(f"{stored} was not fitted inside the folds; name its method in cuts for a fair estimate")
    rows = [row for source in node.sources for row in _compare_on(source, node, learners, context)]
    columns = {"source": "VARCHAR", "learner": "VARCHAR"}
    if node.by_fold:
        fold_type = "INTEGER" if all(type(row[3]) is int and abs(row[3]) < 2**31 for row in rows) else "VARCHAR"
        columns |= {"repeat": "INTEGER", "fold": fold_type, "error": "DOUBLE"}
    else:
        columns |= {"error": "DOUBLE", "error_sd": "DOUBLE"}
    return holding(context.engine, columns | dict.fromkeys(_FIGURES, "DOUBLE"), rows)


def _compare_on(source: nodes.Source, node: nodes.Compare, learners: list[Learner], context: Context) -> Iterator[Row]:
    repeats = range(whole(node.repeat, "REPEAT", 1, limits.REPEATS, 1))
    seed = whole(node.seed, "SEED", 0, limits.SEED)
    count = whole(node.folds, "FOLDS", 2, limits.FOLDS, 10)
    relation = open_source(source, context, steady=True)
    fold_column = [relation.require(node.folds_by)] if node.folds_by else []
    problem = problem_of(roles_of(node, relation, context, fold_column), context)
    for learner in learners:
        check_weights(learner, problem.target)
    given = [_fold_attribute(name, problem, context) for name in fold_column]
    examples, given_folds = _load(problem, given, context)
    names: tuple[Value, ...] = given[0].values if given else tuple(range(_fitting_count(count, problem, context)))
    deals = [given_folds[0] if given else stratified_folds(examples.labels, len(names), seed + i) for i in repeats]
    deals = [deal.astype(np.int16) for deal in deals]

    context.work.begin(f"comparing on {relation.title}")
    places = list(product(repeats, range(len(names))))
    jobs = [(learner.reseeded(i), examples, deals[i], fold) for learner in learners for i, fold in places]
    results = iter(context.work.map(run_trial, jobs))
    for call in node.methods:
        trials: list[Trial] = [next(results) for _ in places]
        title = relation.text, call.text
        if node.by_fold:
            for (repeat, fold), trial in zip(places, trials, strict=True):
                yield *title, repeat, names[fold] if type(names[fold]) is int else plain(names[fold]), *trial
        else:
            errors, *means, seconds = zip(*trials, strict=True)
            yield *title, fmean(errors), stdev(errors), *map(fmean, means), sum(seconds)


def _fold_attribute(name: str, problem: Problem, context: Context) -> Attribute:
    attribute = Attribute(name, problem.source.columns[name], nominal=True)
    [found] = profile(context.engine, problem.labelled, [attribute])
    if found.present < found.rows:
        raise Error(f"{identifier(name)} gives no fold for {counted(found.rows - found.present, 'row')}")
    if not 2 <= (found.distinct or 0) <= limits.FOLDS:
        raise Error(f"FOLDS BY needs 2 to {limits.FOLDS:,} values, and {identifier(name)} has {found.distinct:,}")
    return with_legal_values(context.engine, problem.labelled, [attribute])[0]


def _load(problem: Problem, extra: list[Attribute], context: Context) -> tuple[Examples, Ints]:
    """All the rows, and their codes in some extra columns."""
    inputs = len(problem.attributes)
    columns = load_columns(context.engine, problem.labelled, [*problem.attributes, *extra, problem.target])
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
    if few := [f"{literal(label)} ({counted(count, 'row')})" for label, count in rare if count < folds]:
        context.notice(f"some of the {folds} folds lack {listed(few)}")
    return folds
