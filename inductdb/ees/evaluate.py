"""Running a model on a data set, with NumPy. Tests hold the results equal to those of the model's SQL."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.models import Attribute, Condition, FirstMatch, Node, Predictor, Term, Test

UNKNOWN = -1  # the class of a row that gets no answer
C = TypeVar("C", bound=FirstMatch)


def term_attribute(term: Term, dataset: Dataset) -> Attribute:
    """Return the attribute that describes a term's values."""
    return term.attribute(dataset.attributes_by_name)


def term_values(term: Term, dataset: Dataset, rows: Ints | slice = slice(None)) -> Floats:
    columns: list[Floats] = [dataset.X[dataset.attribute_index[column]][rows] for column in term.columns]
    first, *others = columns
    if not term.weights:
        return first
    with np.errstate(all="ignore"):  # infinities may add up to NaN, which is missing
        total: Floats = term.weights[0] * first
        for weight, column in zip(term.weights[1:], others, strict=True):
            total += weight * column
    return total


def passes(test: Test, dataset: Dataset, rows: Ints | slice = slice(None)) -> Mask:
    """Return which of some rows, or of all, pass a test."""
    values = term_values(test.term, dataset, rows)
    missing = np.isnan(values)
    attribute = term_attribute(test.term, dataset)
    if attribute.nominal:
        listed = set(test.operands)
        negated = test.operator in ("<>", "NOT IN", "IS NOT NULL")
        by_value = np.array([*((value in listed) != negated for value in attribute.values), test.accepts_missing])
        return by_value[np.where(missing, -1, values).astype(np.intp)]
    return np.where(missing, test.accepts_missing, test.accepts(values, tuple(map(attribute.position, test.operands))))


def matches(condition: Condition, dataset: Dataset, rows: Ints | None = None) -> Mask:
    """Return which of some rows, or of all, pass a condition."""
    matching = np.ones(len(dataset if rows is None else rows), dtype=np.bool_)
    for test in condition:
        matching &= passes(test, dataset, slice(None) if rows is None else rows)
    return matching


def stops(model: FirstMatch, dataset: Dataset) -> Iterator[tuple[Node, Ints]]:
    """Yield each node that some rows reach, with the rows that go no further."""

    def descend(node: Node, rows: Ints) -> Iterator[tuple[Node, Ints]]:
        for child in node.children:
            if not len(rows):
                return
            taken = matches(child.condition, dataset, rows)
            yield from descend(child, rows[taken])
            rows = rows[~taken]
        yield node, rows

    return descend(model.root, np.flatnonzero(matches(model.requirement, dataset)))


def predict(model: FirstMatch, dataset: Dataset) -> Ints:
    """Return each row's class, as an index into the data set's classes, or UNKNOWN."""
    predictions = np.full(len(dataset), UNKNOWN)
    for node, rows in stops(model, dataset):
        if node.decides and node.label in dataset.target.values:
            predictions[rows] = dataset.target.values.index(node.label)
    return predictions


@dataclass(frozen=True)
class _DatasetRows:
    """A data set in the form that `Predictor.estimates` reads."""

    dataset: Dataset

    def __len__(self) -> int:
        return len(self.dataset)

    def matching(self, condition: Condition) -> Mask:
        return matches(condition, self.dataset)

    def values(self, column: str) -> Floats:
        return term_values(Term.of(column), self.dataset)


def answers(model: Predictor, dataset: Dataset) -> Floats | Ints:
    """Return each row's prediction in the terms of `dataset.y`. An unknown number is NaN."""
    if not dataset.target.predicts_number:
        return predict(cast(FirstMatch, model), dataset)  # only rules and trees predict classes
    estimates: Floats = model.estimates(_DatasetRows(dataset))
    return estimates


def with_counts(model: C, dataset: Dataset) -> C:
    """Return the model with the statistics of the rows that reach each node."""
    tally: list[tuple[Any, ...]] = []
    for node, rows in stops(model, dataset):
        if len(rows):
            tally += dataset.target.tally(node.number, dataset.observations.take(rows), dataset.source_rows[rows])
    return model.with_statistics(tally)
