"""Compiling learners ahead of need, by fitting them to a few made-up rows in the background."""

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
from inductdb.work import AHEAD, Work

_ROWS = 400


class Precompiler:
    """The learner that was wanted last comes first."""

    def __init__(self) -> None:
        self._queue: LifoQueue[str] = LifoQueue()
        self._done: set[str] = set()
        self._free, self._stop = Event(), Event()
        self._free.set()
        Thread(target=self._serve, name=AHEAD, daemon=True).start()

    def want(self, name: str) -> None:
        if issubclass(METHODS[name].makes, Predictor):  # the others have no kernels
            self._queue.put(name)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """numba compiles one kernel at a time, so a statement must not queue behind those that it does not need."""
        self._free.clear()
        self._stop.set()
        try:
            yield
        finally:
            self._free.set()

    def _serve(self) -> None:
        while self._free.wait() and (name := self._queue.get()):
            self._stop.clear()
            try:
                if not self._free.is_set():
                    raise Cancelled
                if name not in self._done:
                    rehearse(name, Work(stop=self._stop))
                    self._done.add(name)
            except Cancelled:
                self._queue.put(name)


def rehearse(name: str, work: Work) -> None:
    """Compile the kernels with which a learner answers its questions."""
    values = (random_keys(3 * _ROWS, 0) % 100).astype(np.float64).reshape(3, _ROWS)
    values = values.take(np.argsort(values.sum(axis=0), kind="stable"), axis=1)
    labels = (2 * np.arange(_ROWS) // _ROWS).astype(np.int32)
    attributes, column = tuple(Attribute(each, "DOUBLE") for each in "abc"), Attribute("y", "INTEGER")
    method, half = METHODS[name], _ROWS // 2
    learner = Learner.of(name, **({"rules": Learner.of("anneal")} if "rules" in method.options else {}))
    if method.makes.gives_classes:
        learner.fit(Dataset.of_classes(attributes, Classification.of(column, {0: half, 1: half}), values, labels), work)
    if method.estimates:
        risk = Risk.of(column, 1, _ROWS, half)
        learner.fit(Dataset(attributes, risk, values, labels, labels.astype(np.float64)), work)
