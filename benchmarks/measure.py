"""What the benchmarks share."""

import argparse
import re
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.datasets import FoldedDataset
from inductdb.arrays import Floats
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import predict
from inductdb.learners.registry import Learner
from inductdb.work import Work


class Figures(NamedTuple):
    error: float  # percent; unknown counts as wrong
    size: float
    conditions: float
    cpu: float  # seconds of fitting

    def __str__(self) -> str:
        return f"{self.error:.2f} / {self.size:.1f} / {self.conditions:.1f}"


Fit = Callable[[Dataset, Dataset], Figures]  # trains on the first rows, and tests on the second


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with the data sets, laid out as docs/benchmarks.md says")
    return Path(parser.parse_args().data)


def ours(learner: Learner) -> Fit:
    is_loaded = False

    def fit(training: Dataset, test: Dataset) -> Figures:
        nonlocal is_loaded
        if not is_loaded:  # the kernels, which are compiled once for a machine
            is_loaded = bool(learner.fit(training.sample(np.arange(len(training)), 100, 0), Work()))
        started = time.process_time()
        model = learner.fit(training, Work())
        cpu = time.process_time() - started
        return Figures(100 * (predict(model, test) != test.labels).mean(), model.size, model.conditions, cpu)

    return fit


def seeded(learner: Learner) -> list[Fit]:
    return [ours(learner.with_seed_offset(seed)) for seed in range(3)]


def cross_validated(data: FoldedDataset, fits: Sequence[Fit]) -> Figures:
    """Means over the folds, but the sum of their times; all averaged over some fits, such as one for each seed."""
    splits = data.splits()
    return mean(overall([fit(*split) for split in splits]) for fit in fits)


def mean(figures: Iterable[Figures]) -> Figures:
    return Figures(*np.mean(list(figures), axis=0))


def overall(figures: Sequence[Figures]) -> Figures:
    return mean(figures)._replace(cpu=sum(each.cpu for each in figures))


def one_hot(dataset: Dataset) -> Floats:
    columns = []
    for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
        columns += [values == code for code in range(len(attribute.values))] if attribute.nominal else [values]
    return np.array(columns, dtype=np.float32).T


def cart(training: Dataset, test: Dataset) -> Figures:
    """scikit-learn's default tree."""
    from sklearn.tree import DecisionTreeClassifier

    rows = one_hot(training)
    started = time.process_time()
    model = DecisionTreeClassifier(random_state=0).fit(rows, training.labels)
    cpu = time.process_time() - started
    tree = model.tree_
    owners = [each.name for each in training.attributes for _ in (each.values if each.nominal else [None])]

    def conditions(node: int, tested: frozenset[str]) -> int:
        if tree.children_left[node] < 0:
            return len(tested)
        tested |= {owners[tree.feature[node]]}
        return conditions(tree.children_left[node], tested) + conditions(tree.children_right[node], tested)

    error = 100 * (model.predict(one_hot(test)) != test.labels).mean()
    return Figures(error, tree.n_leaves, conditions(0, frozenset()), cpu)


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def peak_gigabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def apart(job: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|---{'|---:' * (len(header) - 1)}|")
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def print_comparison(data_sets: Sequence[FoldedDataset], learners: dict[str, Sequence[Fit]]) -> dict[str, Figures]:
    """Error, size and conditions on each data set, and then overall, which is returned."""
    table = [[cross_validated(data, fits) for fits in learners.values()] for data in data_sets]
    totals = [overall(column) for column in zip(*table, strict=True)]
    rows = [[data.name, *row] for data, row in zip(data_sets, table, strict=True)]
    means = [["**mean**", *totals]] * (len(rows) > 1)
    print_table(["data set", *learners], [*rows, *means, ["CPU seconds", *(each.cpu for each in totals)]])
    return dict(zip(learners, totals, strict=True))
