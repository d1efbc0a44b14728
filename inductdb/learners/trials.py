"""One fit of a cross-validation. It needs only arrays, so it can run in a thread or on another machine."""

from threading import Lock
from time import perf_counter
from typing import NamedTuple

import numpy as np

from inductdb.ees.evaluate import UNKNOWN, predict
from inductdb.ees.examples import Examples, Ints
from inductdb.learners.registry import Learner
from inductdb.models import Classifier
from inductdb.work import Work

_WARM_UP_ROWS = 30
_warming = Lock()
_warm: set[tuple[str, ...]] = set()


class Trial(NamedTuple):
    error: float
    unknown: float
    size: int
    conditions: int
    seconds: float


def run_trial(learner: Learner, examples: Examples, folds: Ints, fold: int, work: Work) -> Trial:
    _warm_up(learner, examples, work)
    held_out = folds == fold
    training = examples.sample(np.flatnonzero(~held_out), learner.most_rows(len(examples.attributes)), learner.seed)
    return trial(learner, training, examples.take(held_out), work)


def trial(learner: Learner, training: Examples, test: Examples, work: Work) -> Trial:
    started = perf_counter()
    model = learner.fit(training, work)
    seconds = perf_counter() - started
    assert isinstance(model, Classifier)
    predictions = predict(model, test)
    error, unknown = float((predictions != test.labels).mean()), float((predictions == UNKNOWN).mean())
    return Trial(error, unknown, model.size, model.conditions, seconds)


def _warm_up(learner: Learner, examples: Examples, work: Work) -> None:
    """Load the kernels before any clock runs, or the first learner would be charged for it."""
    methods = tuple(each.method.name for each in learner.chain())
    with _warming:
        if methods not in _warm:
            learner.fit(examples.sample(np.arange(len(examples)), _WARM_UP_ROWS, 0), work)
            _warm.add(methods)
