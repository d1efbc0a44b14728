"""Cross-validation. Each fit needs only arrays, so it can run in a thread or on another machine."""

from collections.abc import Sequence
from dataclasses import replace
from threading import Lock
from time import perf_counter
from typing import NamedTuple, cast

import numpy as np

from inductdb.arrays import Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import answers, with_counts
from inductdb.learners.registry import Learner
from inductdb.learners.term_selection import with_chosen_terms_only
from inductdb.models import FirstMatch, Predictor, Task
from inductdb.models.related.terms import RelatedTerm
from inductdb.sql_text import Value
from inductdb.work import Work

_WARM_UP_ROWS = 30
_warm_up_lock = Lock()
_warmed_up: set[tuple[str, ...]] = set()


class Trial(NamedTuple):
    """The result of fitting a learner to all folds but one, and measuring it on that one."""

    repeat: int
    fold: int
    figures: tuple[float | None, ...]  # the task's `metric_names`, then the model's size and its number of conditions
    seconds: float


class RiskClasses(NamedTuple):
    """The target of a risk as a classification, with the class of each row.

    It lets a learner that knows only classes be compared on a risk: it learns the classes, and its rules are then
    ranked by their risk.
    """

    target: Task
    labels: Ints


def cross_validate(
    learners: Sequence[Learner[Predictor]],
    dataset: Dataset,
    fold_assignments: Sequence[Ints],
    n_folds: int,
    work: Work,
    classes: RiskClasses | None = None,
    candidates: Sequence[RelatedTerm] = (),
) -> list[list[Trial]]:
    """Return the trials of each learner. `fold_assignments` has an array for each repeat, with the fold of each row.

    Of the attributes that are `candidates`, a learner gets only those that are chosen without the test fold.
    """
    for_other_learners = (dataset, fold_assignments, None)
    for_class_learners = _as_classification(dataset, fold_assignments, classes) if classes else for_other_learners
    splits = [(repeat, fold) for repeat in range(len(fold_assignments)) for fold in range(n_folds)]
    jobs = []
    for learner in learners:
        rows, assignments, risk_value = for_class_learners if learner.class_learner else for_other_learners
        jobs += [(learner, rows, assignments[repeat], repeat, fold, risk_value, candidates) for repeat, fold in splits]
    trials = work.map(run_trial, jobs)
    return [trials[start : start + len(splits)] for start in range(0, len(trials), len(splits))]


def _as_classification(
    dataset: Dataset, fold_assignments: Sequence[Ints], classes: RiskClasses
) -> tuple[Dataset, Sequence[Ints], Value | None]:
    """Return the same rows and folds sorted by class, as a data set must be, and the value whose risk is asked."""
    order = classes.labels.argsort(kind="stable")
    labels = classes.labels[order].astype(np.int32)
    return (
        replace(dataset.take(order), target=classes.target, labels=labels, y=labels.astype(np.float64)),
        [fold_of_row[order] for fold_of_row in fold_assignments],
        dataset.target.values[0],
    )


def run_trial(
    learner: Learner[Predictor],
    dataset: Dataset,
    fold_of_row: Ints,
    repeat: int,
    fold: int,
    risk_value: Value | None,
    candidates: Sequence[RelatedTerm],
    work: Work,
) -> Trial:
    """Fit a learner without one fold, and measure it there.

    With a `risk_value`, its classes are turned into that risk.
    """
    learner = learner.with_seed_offset(repeat)
    _warm_up(learner, dataset, work)
    held_out = fold_of_row == fold
    training = dataset.sample(np.flatnonzero(~held_out), learner.max_rows(len(dataset.attributes)), learner.seed)
    started = perf_counter()
    training = with_chosen_terms_only(training, candidates, work)
    model = learner.fit(training, work)
    seconds = perf_counter() - started
    test = dataset.take(held_out)
    observed = test.observations  # Their weights must come from the test rows' own task, and not from the model's.
    if risk_value is not None:
        model = with_counts(cast(FirstMatch, model), training).for_risk(risk_value)
        has_value = test.labels == test.target.values.index(risk_value)
        test = replace(test, target=model.target, labels=has_value.astype(np.int32), y=has_value.astype(np.float64))
    figures = model.target.compute_metrics(answers(model, test), observed._replace(actual=test.y))
    return Trial(repeat, fold, (*figures, model.size, model.conditions), seconds)


def _warm_up(learner: Learner[Predictor], dataset: Dataset, work: Work) -> None:
    """Fit a few rows to load the compiled kernels, so that the first trial's time does not include that."""
    methods = (dataset.target.noun, *(step.method.name for step in learner.chain()))
    with _warm_up_lock:
        if methods not in _warmed_up:
            learner.fit(dataset.sample(np.arange(len(dataset)), _WARM_UP_ROWS, 0), work)
            _warmed_up.add(methods)
