"""Weka's learners, run live at their default settings. They need Java."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.measure import Figures, Fit
from inductdb.ees.dataset import Dataset

_CLASSES = {"J48": "trees.J48", "JRip": "rules.JRip", "PART": "rules.PART"}


@contextmanager
def weka_learners() -> Iterator[dict[str, list[Fit]]]:
    """Each has a JVM of its own. In a shared one, Java's compiler serves none well, and JRip takes twice as long."""
    with ExitStack() as stack:
        context = get_context("spawn")
        pools = {name: stack.enter_context(ProcessPoolExecutor(1, context, _start_java)) for name in _CLASSES}
        yield {name: [partial(_fit_in, pool, name)] for name, pool in pools.items()}


def _start_java() -> None:
    from weka.core import jvm

    jvm.start(logging_level=40, packages=False)


def _fit_in(pool: Executor, name: str, training: Dataset, test: Dataset) -> Figures:
    return pool.submit(_fit, name, training, test).result()


def _fit(name: str, training: Dataset, test: Dataset) -> Figures:
    from weka.classifiers import Classifier, Evaluation

    rows, model = _instances(training), Classifier(classname=f"weka.classifiers.{_CLASSES[name]}")
    started = time.process_time()
    model.build_classifier(rows)
    cpu = time.process_time() - started
    evaluation = Evaluation(rows)
    evaluation.test_model(model, _instances(test))
    rules = list(_paths(str(model))) if name == "J48" else re.findall(r"(?s)(.*?)c\d+ \([\d./]+\)", str(model))
    conditions = sum(len(set(re.findall(r"\ba\d+\b", rule))) for rule in rules)
    return Figures(100 - evaluation.percent_correct, len(rules), conditions, cpu)


def _paths(tree: str) -> Iterator[str]:
    path: list[str] = []
    for line in tree.splitlines():
        path[line.count("|") :] = [line]
        if re.search(r": c\d+ \(", line):
            yield " ".join(path)


def _instances(dataset: Dataset) -> Any:
    """The rows in a fixed random order, under names that make a printed model easy to count."""
    from weka.core.converters import Loader

    def listed(prefix: str, count: int) -> str:
        return "{" + ",".join(f"{prefix}{code}" for code in range(count)) + "}"

    lines = ["@relation rows"]
    for place, each in enumerate(dataset.attributes):
        lines.append(f"@attribute a{place} {listed('v', len(each.values)) if each.nominal else 'numeric'}")
    lines += [f"@attribute class {listed('c', len(dataset.target.values))}", "@data"]
    for row in np.random.default_rng(0).permutation(len(dataset)):
        cells = zip(dataset.attributes, dataset.X[:, row].tolist(), strict=True)
        spelt = ("?" if value != value else f"v{value:.0f}" if each.nominal else repr(value) for each, value in cells)
        lines.append(f"{','.join(spelt)},c{dataset.labels[row]}")
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.arff")
        path.write_text("\n".join(lines))
        return Loader("weka.core.converters.ArffLoader").load_file(str(path), class_index="last")
