"""Cross-validation. A fit needs only arrays, so it can run in a thread or on another machine."""

from collections.abc import Sequence
from threading import Lock
from time import perf_counter
from typing import NamedTuple

import numpy as np

from inductdb.ees.evaluate import answers
from inductdb.ees.examples import Examples, Ints
from inductdb.learners.registry import Learner
from inductdb.models import FirstMatch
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


def cross_validated(
    learners: Sequence[Learner[FirstMatch]], examples: Examples, deals: Sequence[Ints], folds: int, work: Work
) -> list[list[Trial]]:
    """Each learner's trials. A deal gives each row's fold in one repeat."""
    places = [(repeat, fold) for repeat in range(len(deals)) for fold in range(folds)]
    jobs = [(each, examples, deals[repeat], repeat, fold) for each in learners for repeat, fold in places]
    trials = work.map(run_trial, jobs)
    return [trials[start : start + len(places)] for start in range(0, len(trials), len(places))]


def run_trial(
    learner: Learner[FirstMatch], examples: Examples, deal: Ints, repeat: int, fold: int, work: Work
) -> Trial:
    learner = learner.reseeded(repeat)
    _warm_up(learner, examples, work)
    held_out = deal == fold
    training = examples.sample(np.flatnonzero(~held_out), learner.most_rows(len(examples.attributes)), learner.seed)
    started = perf_counter()
    model = learner.fit(training, work)
    seconds = perf_counter() - started
    test = examples.take(held_out)
    figures = examples.target.judge(answers(model, test), test.actual)
    return Trial(repeat, fold, (*figures, model.size, model.conditions), seconds)


def _warm_up(learner: Learner[FirstMatch], examples: Examples, work: Work) -> None:
    """Load the kernels before any clock runs, or the first learner would be charged for it."""
    methods = tuple(each.method.name for each in learner.chain())
    with _warming:
        if methods not in _warm:
            learner.fit(examples.sample(np.arange(len(examples)), _WARM_UP_ROWS, 0), work)
            _warm.add(methods)
