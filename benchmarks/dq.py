"""DQ, tuned and as published, against HIDER and C4.5: on turned shapes, with noise too, and on numeric data sets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.datasets import FoldedDataset, load
from benchmarks.measure import data_folder, ours, print_comparison, seeded
from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import stratified_folds
from inductdb.learners.registry import Learner
from inductdb.models import Attribute, Classification

SHAPES = {
    "bar": lambda p, q: (abs(p) < 0.4) & (abs(q) < 0.12),
    "squares": lambda p, q: np.digitize(np.maximum(abs(p), abs(q)), [0.15, 0.3]),
    "bands": lambda p, q: np.floor(p / 0.3) % 2,
}
FLIPPED_SHARE = 0.02


@dataclass(frozen=True)
class Flipped(FoldedDataset):
    """In each fold some training rows get another class, while the test rows keep the true one."""

    def splits(self) -> list[tuple[Dataset, Dataset]]:
        draw = np.random.default_rng(list(self.name.encode()))
        return [(_flipped(training, draw), test) for training, test in super().splits()]


def _flipped(dataset: Dataset, draw: np.random.Generator) -> Dataset:
    labels, classes = dataset.labels.copy(), len(dataset.target.values)
    rows = draw.choice(len(labels), round(FLIPPED_SHARE * len(labels)), replace=False)
    labels[rows] = (labels[rows] + draw.integers(1, classes, len(rows))) % classes
    return _examples(dataset.X, labels)


def _examples(points: Floats, labels: Ints) -> Dataset:
    order, counts = labels.argsort(kind="stable"), tuple(np.bincount(labels).tolist())
    target = Classification("c", "INTEGER", True, tuple(range(len(counts))), counts, (1.0,) * len(counts))
    attributes = Attribute("x", "DOUBLE"), Attribute("y", "DOUBLE")
    return Dataset.of_classes(attributes, target, points.take(order, axis=1), labels[order].astype(np.int32))


def shapes() -> Iterator[FoldedDataset]:
    """1,000 uniform points each, at several angles and with one axis stretched."""
    draw = np.random.default_rng(1)
    for name, shape in SHAPES.items():
        for degrees, stretch in [(10, 1), (30, 1000), (45, 0.01), (115, 30)]:
            x, y = draw.random((2, 1000)) - 0.5
            cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
            labels = shape(x * cos + y * sin, y * cos - x * sin).astype(np.int32)
            dataset = _examples(np.array([x * stretch, y]), labels)
            folds = stratified_folds(dataset.labels, 10, 0)
            yield FoldedDataset(
                f"{name}, {degrees}°, x {stretch}", dataset, [np.flatnonzero(folds == at) for at in range(10)]
            )


def main() -> None:
    folder = data_folder(__doc__)
    learners = {
        "dq": seeded(Learner.of("dq")),
        "published dq": [ours(Learner.of("dq", variant="published"))],
        "hider": seeded(Learner.of("hider")),
        "c45": [ours(Learner.of("c45"))],
    }
    clean = list(shapes())
    print_comparison(clean, learners)
    print_comparison([Flipped(f"{each.name}, flipped", each.dataset, each.parts) for each in clean], learners)
    for names in (["iris", "wine", "breast_cancer", "pima", "bupa", "glass"], ["sonar", "vehicle"]):
        print_comparison([load(folder, name) for name in names], learners)


if __name__ == "__main__":
    main()
