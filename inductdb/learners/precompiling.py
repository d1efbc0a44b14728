"""Compiles a learner's kernels in the background while the user types, by fitting it to a small synthetic data set."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import LifoQueue
from threading import Event, Thread

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import random_keys
from inductdb.errors import Cancelled
from inductdb.learners.registry import METHODS, Learner
from inductdb.models import Attribute, Classification, Predictor, Risk
from inductdb.work import PRECOMPILER_THREAD, Work

_N_ROWS = 400


class Precompiler:
    """A background thread that compiles the requested learners, starting with the latest request."""

    def __init__(self) -> None:
        self._requests: LifoQueue[str] = LifoQueue()
        self._compiled: set[str] = set()
        self._may_run, self._stop = Event(), Event()
        self._may_run.set()
        Thread(target=self._serve, name=PRECOMPILER_THREAD, daemon=True).start()

    def request(self, name: str) -> None:
        """Ask for a learner to be compiled."""
        if issubclass(METHODS[name].model_type, Predictor):  # discretizers have no kernels
            self._requests.put(name)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold the thread back while a statement runs.

        numba compiles one kernel at a time, so the statement would otherwise wait for kernels that it does not need.
        """
        self._may_run.clear()
        self._stop.set()
        try:
            yield
        finally:
            self._may_run.set()

    def _serve(self) -> None:
        while True:
            self._may_run.wait()
            name = self._requests.get()
            self._stop.clear()
            try:
                if not self._may_run.is_set():  # a pause began while this thread waited for a request
                    raise Cancelled
                if name not in self._compiled:
                    precompile(name, Work(stop=self._stop))
                    self._compiled.add(name)
            except Cancelled:
                self._requests.put(name)


def precompile(name: str, work: Work) -> None:
    """Compile a learner's kernels, by fitting it to a classification and, if it can learn one, to a risk."""
    # The class says whether a row's sum is above the median, so that the search has something to find.
    attributes = tuple(Attribute(column, "DOUBLE") for column in "abc")
    X = (random_keys(len(attributes) * _N_ROWS, 0) % 100).astype(np.float64).reshape(len(attributes), _N_ROWS)
    X = X.take(np.argsort(X.sum(axis=0), kind="stable"), axis=1)
    class_size = _N_ROWS // 2
    labels = np.repeat(np.array([0, 1], dtype=np.int32), class_size)
    target = Attribute("y", "INTEGER")

    method = METHODS[name]
    settings = {"rules": Learner.of("anneal")} if "rules" in method.options else {}
    learner = Learner.of(name, **settings)
    if method.model_type.gives_classes:
        classification = Classification.of(target, {0: class_size, 1: class_size})
        learner.fit(Dataset.of_classes(attributes, classification, X, labels), work)
    if method.predicts_numbers:
        risk = Risk.of(target, 1, _N_ROWS, class_size)
        learner.fit(Dataset(attributes, risk, X, labels, labels.astype(np.float64)), work)
