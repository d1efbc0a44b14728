"""DQ against HIDER and C4.5, on turned shapes and on the all-numeric data sets."""

from collections.abc import Iterator

import numpy as np

from benchmarks.datasets import DataSet, load
from benchmarks.measure import data_folder, ours, print_comparison, seeded
from inductdb.ees.examples import Examples, stratified_folds
from inductdb.learners.registry import Learner
from inductdb.models import Attribute, Classification

SHAPES = {
    "bar": lambda p, q: (abs(p) < 0.4) & (abs(q) < 0.12),
    "squares": lambda p, q: np.digitize(np.maximum(abs(p), abs(q)), [0.15, 0.3]),
    "bands": lambda p, q: np.floor(p / 0.3) % 2,
}


def shapes() -> Iterator[DataSet]:
    """1,000 uniform points each, at several angles and with one axis stretched."""
    draw = np.random.default_rng(1)
    for name, shape in SHAPES.items():
        for degrees, stretch in [(10, 1), (30, 1000), (45, 0.01), (115, 30)]:
            x, y = draw.random((2, 1000)) - 0.5
            cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
            labels = shape(x * cos + y * sin, y * cos - x * sin).astype(np.int32)
            order, counts = labels.argsort(kind="stable"), tuple(np.bincount(labels).tolist())
            target = Classification("c", "INTEGER", True, tuple(range(len(counts))), counts, (1.0,) * len(counts))
            attributes = Attribute("x", "DOUBLE"), Attribute("y", "DOUBLE")
            examples = Examples(attributes, target, np.array([x[order] * stretch, y[order]]), labels[order])
            folds = stratified_folds(examples.labels, 10, 0)
            yield DataSet(
                f"{name}, {degrees}°, x {stretch}", examples, [np.flatnonzero(folds == at) for at in range(10)]
            )


def main() -> None:
    folder = data_folder(__doc__)
    learners = {name: seeded(Learner.of(name)) for name in ("dq", "hider")} | {"c45": [ours(Learner.of("c45"))]}
    print_comparison(list(shapes()), learners)
    for names in (["iris", "wine", "breast_cancer", "pima", "bupa", "glass"], ["sonar", "vehicle"]):
        print_comparison([load(folder, name) for name in names], learners)


if __name__ == "__main__":
    main()
