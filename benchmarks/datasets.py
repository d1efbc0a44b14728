"""The benchmark data sets as encoded examples, with their given folds."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inductdb.arrays import Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import canonical_order
from inductdb.models import Attribute, Classification

HIDER_PAPER = [
    *("bupa", "breast_cancer", "cleveland", "german", "glass", "heart", "hepatitis", "horse_colic", "iris"),
    *("lenses", "mushroom", "pima", "sonar", "tic_tac_toe", "vehicle", "vote", "wine", "zoo"),
]
MONKS = ["monks1", "monks2", "monks3"]
HELD_OUT = ["cars", "hayes_roth", "led7", "soybean", *MONKS]  # no default of anneal was tuned on these


@dataclass(frozen=True)
class FoldedDataset:
    name: str
    dataset: Dataset
    parts: list[Ints]  # the test rows of each fold

    def splits(self) -> list[tuple[Dataset, Dataset]]:
        """The training and the test rows of each fold."""
        everything = np.arange(len(self.dataset))
        return [(self.dataset.take(np.setdiff1d(everything, part)), self.dataset.take(part)) for part in self.parts]


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def load(folder: Path, name: str) -> FoldedDataset:
    """A data set with its ten folds, or with its usual single split: letter's, and the MONK problems'."""
    rows = read_table(folder / f"{name}.csv")
    if "part" in rows[0]:
        folds = np.array([0 if row.pop("part") == "test" else -1 for row in rows])
    elif name == "letter":
        folds = np.where(np.arange(len(rows)) < 16_000, -1, 0)
    else:
        folds = np.loadtxt(folder / "folds" / f"{name}.txt", dtype=int)
    *attributes, classes = (_attribute(column, [row[column] for row in rows]) for column in rows[0])
    values = np.array([[_number(attribute, row[attribute.name]) for row in rows] for attribute in attributes])
    labels = np.array([classes.values.index(row[classes.name]) for row in rows], dtype=np.int32)
    counts = tuple(np.bincount(labels).tolist())
    target = Classification(classes.name, classes.type, True, classes.values, counts, (1.0,) * len(counts))
    order = canonical_order(values, labels)
    dataset = Dataset.of_classes(tuple(attributes), target, values.take(order, axis=1), labels[order])
    return FoldedDataset(name, dataset, [np.flatnonzero(folds[order] == fold) for fold in range(folds.max() + 1)])


def _attribute(name: str, cells: list[str]) -> Attribute:
    for convert, sql_type in ((int, "BIGINT"), (float, "DOUBLE")):
        try:
            [convert(cell) for cell in cells if cell]
        except ValueError:
            continue
        return Attribute(name, sql_type)
    return Attribute(name, "VARCHAR", True, tuple(sorted(set(cells) - {""})))


def _number(attribute: Attribute, cell: str) -> float:
    if not cell:
        return np.nan
    return attribute.values.index(cell) if attribute.nominal else float(cell)
