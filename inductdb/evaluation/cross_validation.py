"""Cross-validation. A fit needs only arrays, so it can run in a thread or on another machine."""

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
from inductdb.models import FirstMatch, Predictor, Task, Value
from inductdb.work import Work

_WARM_UP_ROWS = 30
_warming = Lock()
_warm: set[tuple[str, ...]] = set()


class Trial(NamedTuple):
    """A learner fitted to all folds but one, and judged on that."""

    repeat: int
    fold: int
    figures: tuple[float | None, ...]  # the question's, then the model's size and conditions
    seconds: float


class Classes(NamedTuple):
    """The target of a risk as classes, for a learner that knows no other question."""

    target: Task
    labels: Ints


def cross_validated(
    learners: Sequence[Learner[Predictor]],
    dataset: Dataset,
    deals: Sequence[Ints],
    folds: int,
    work: Work,
    classes: Classes | None = None,
) -> list[list[Trial]]:
    """Each learner's trials. A deal gives each row's fold in one repeat."""
    usual = (dataset, deals, None)
    classed = _classed(dataset, deals, classes) if classes else usual
    places = [(repeat, fold) for repeat in range(len(deals)) for fold in range(folds)]
    jobs = []
    for learner in learners:
        rows, own_deals, risk = classed if learner.class_learner else usual
        jobs += [(learner, rows, own_deals[repeat], repeat, fold, risk) for repeat, fold in places]
    trials = work.map(run_trial, jobs)
    return [trials[start : start + len(places)] for start in range(0, len(trials), len(places))]


def _classed(dataset: Dataset, deals: Sequence[Ints], classes: Classes) -> tuple[Dataset, Sequence[Ints], Value | None]:
    """The same rows in the same folds, in the order of their classes; and the value whose risk is asked."""
    order = classes.labels.argsort(kind="stable")
    values, labels = dataset.X.take(order, axis=1), classes.labels[order].astype(np.int32)
    return (
        Dataset.of_classes(dataset.attributes, classes.target, values, labels),
        [deal[order] for deal in deals],
        dataset.target.values[0],
    )


def run_trial(
    learner: Learner[Predictor], dataset: Dataset, deal: Ints, repeat: int, fold: int, risk: Value | None, work: Work
) -> Trial:
    learner = learner.reseeded(repeat)
    _warm_up(learner, dataset, work)
    held_out = deal == fold
    training = dataset.sample(np.flatnonzero(~held_out), learner.max_rows(len(dataset.attributes)), learner.seed)
    started = perf_counter()
    model = learner.fit(training, work)
    seconds = perf_counter() - started
    test = dataset.take(held_out)
    if risk is not None:
        model = with_counts(cast(FirstMatch, model), training).for_risk(risk)
        has_value = test.labels == test.target.values.index(risk)
        test = replace(test, target=model.target, labels=has_value.astype(np.int32), y=has_value.astype(np.float64))
    figures = model.target.judge(answers(model, test), test.y)
    return Trial(repeat, fold, (*figures, model.size, model.conditions), seconds)


def _warm_up(learner: Learner[Predictor], dataset: Dataset, work: Work) -> None:
    """Load the kernels before any clock runs, or the first learner would be charged for it."""
    methods = (dataset.target.noun, *(each.method.name for each in learner.chain()))
    with _warming:
        if methods not in _warm:
            learner.fit(dataset.sample(np.arange(len(dataset)), _WARM_UP_ROWS, 0), work)
            _warm.add(methods)
