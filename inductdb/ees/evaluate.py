"""Models run on encoded examples. Tests hold this equal to the generated SQL."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from inductdb.ees.examples import Examples, Floats, Ints, Mask
from inductdb.models import Condition, FirstMatch, Node, Term, Test

UNKNOWN = -1
C = TypeVar("C", bound=FirstMatch)


def term_values(term: Term, examples: Examples, rows: Ints | slice = slice(None)) -> Floats:
    columns: list[Floats] = [examples.values[examples.attribute_index[column]][rows] for column in term.columns]
    first, *others = columns
    if not term.weights:
        return first
    with np.errstate(all="ignore"):  # infinities may add up to NaN, which is missing
        total: Floats = term.weights[0] * first
        for weight, column in zip(term.weights[1:], others, strict=True):
            total += weight * column
    return total


def passes(test: Test, examples: Examples, rows: Ints | slice = slice(None)) -> Mask:
    values = term_values(test.term, examples, rows)
    missing = np.isnan(values)
    attribute = examples.attributes[examples.attribute_index[test.term.columns[0]]]
    if attribute.nominal and not test.term.weights:
        listed = set(test.operands)
        negated = test.operator in ("<>", "NOT IN", "IS NOT NULL")
        verdicts = np.array([*((value in listed) != negated for value in attribute.values), test.accepts_missing])
        return verdicts[np.where(missing, -1, values).astype(np.intp)]
    return np.where(missing, test.accepts_missing, test.accepts(values, tuple(map(attribute.position, test.operands))))


def matches(condition: Condition, examples: Examples, rows: Ints | None = None) -> Mask:
    """Which of some rows, or of all, pass a condition."""
    matching = np.ones(len(examples if rows is None else rows), dtype=np.bool_)
    for test in condition:
        matching &= passes(test, examples, slice(None) if rows is None else rows)
    return matching


def stops(model: FirstMatch, examples: Examples) -> Iterator[tuple[Node, Ints]]:
    """Each node that some rows reach, with those that go no further."""

    def below(node: Node, rows: Ints) -> Iterator[tuple[Node, Ints]]:
        for child in node.children:
            if not len(rows):
                return
            taken = matches(child.condition, examples, rows)
            yield from below(child, rows[taken])
            rows = rows[~taken]
        yield node, rows

    return below(model.root, np.arange(len(examples)))


def predict(model: FirstMatch, examples: Examples) -> Ints:
    """Each row's class, as an index into the examples' classes, or UNKNOWN."""
    predictions = np.full(len(examples), UNKNOWN)
    for node, rows in stops(model, examples):
        if node.decides and node.label in examples.target.values:
            predictions[rows] = examples.target.values.index(node.label)
    return predictions


def with_counts(model: C, examples: Examples) -> C:
    """The model with the examples of each class that reach each node."""
    counts = {}
    for node, rows in stops(model, examples):
        for label, count in zip(examples.target.values, np.bincount(examples.labels[rows]).tolist(), strict=False):
            counts[node.number, label] = count
    return model.with_tally((stop, label, rows) for (stop, label), rows in counts.items())
